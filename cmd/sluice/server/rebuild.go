package server

import (
	"context"
	"errors"
	"fmt"

	"sluice/functions/statistics"
	"sluice/shared/archive"
	"sluice/shared/platform/embedded"
	"sluice/shared/rebuild"
	"sluice/shared/topology"
)

// Rebuild makes a working data folder from an old one's log and keys, or goes on making it.
func Rebuild(ctx context.Context, from string, into embedded.Options, options rebuild.Options) (report rebuild.Report, err error) {
	salvage, err := embedded.OpenSalvage(ctx, from, into)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, salvage.Close(err == nil)) }()
	missing, err := salvage.MissingFiles(ctx)
	if err != nil {
		return report, err
	} else if missing > 0 && !options.SkipDamaged {
		return report, fmt.Errorf("%w: %d of its files are missing", archive.ErrDamaged, missing)
	} else if missing > 0 {
		options.Gap = fmt.Sprint(missing, " of the archive's files are missing")
	}
	options.ReadModels, options.Replace, options.ResendRecent = statistics.Rebuilding, true, salvage.QueuesLost()
	options.Tail = func(ctx context.Context, visit func([][]byte) error) error {
		err := salvage.Tail(ctx, visit)
		if errors.Is(err, embedded.ErrStateUnreadable) {
			err = fmt.Errorf("%w, which is up to %v before the server stopped: %w", rebuild.ErrTailLost, topology.Named(topology.Archiver).Window, err)
		}
		return err
	}
	return rebuild.Run(ctx, salvage.Platform, options)
}
