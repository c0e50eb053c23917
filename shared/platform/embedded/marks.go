package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"sluice/shared/archive"
	"sluice/shared/topology"
)

const (
	// rebuildingFile marks a folder that a rebuild has not finished, and names its source.
	rebuildingFile = "REBUILDING"
	// archivedFile exists while the folder is closed with its whole log in the archive, and counts the archive's files.
	archivedFile = "ARCHIVED"
)

// checkWhole refuses a folder that would serve as if accepted transfers had never been.
func checkWhole(options Options) error {
	if options.salvage != nil {
		return nil
	} else if _, err := os.Stat(filepath.Join(options.Dir, rebuildingFile)); err == nil {
		return errors.New("its rebuild is unfinished: run the same sluice rebuild again")
	}
	manifests, _ := fs.Glob(os.DirFS(options.Dir), StateDir+"/MANIFEST-*") // the pattern is sound
	archived, err := Folder(filepath.Join(options.Dir, ArchiveDir)).List(context.Background(), archive.Prefix, "", 1)
	if len(manifests) == 0 && len(archived) > 0 {
		return fmt.Errorf("%s/ is gone: make a new folder with sluice rebuild --data %s --into NEWDIR", StateDir, options.Dir)
	}
	return err
}

// takeArchivedCount removes the mark, since the log is about to grow.
func takeArchivedCount(dir string) (int, error) {
	count, marked := archivedCount(dir)
	if !marked {
		return 0, nil
	}
	return count, errors.Join(os.Remove(filepath.Join(dir, archivedFile)), syncDir(dir))
}

func archivedCount(dir string) (int, bool) {
	text, _ := os.ReadFile(filepath.Join(dir, archivedFile)) // without the mark, the worst is assumed
	count, err := strconv.Atoi(strings.TrimSpace(string(text)))
	return count, err == nil
}

// markArchived follows a clean close.
func (e *Engine) markArchived() error {
	position := e.stream.checkpoints[topology.Archiver]
	for _, r := range e.stream.readers {
		if r.Name == topology.Archiver {
			position = r.position
		}
	}
	if position < e.stream.next {
		return nil
	}
	count, err := archive.Count(context.Background(), e.Platform.Archive)
	if err != nil {
		return err
	}
	// An archive never shrinks, and the higher count keeps the evidence if it did.
	return WriteFile(filepath.Join(e.dir, archivedFile), strings.NewReader(fmt.Sprintln(max(count, e.archived))))
}
