package localstack

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// FunctionLog returns all that a Lambda has printed.
func (in *Instance) FunctionLog(ctx context.Context, function string) ([]byte, error) {
	return in.get(ctx, "/_sluice/logs/"+url.PathEscape(function))
}

// Logs returns the last of LocalStack's log and of each function's, without metrics, to explain a failure.
func (in *Instance) Logs() string {
	if in.Dir == "" {
		return "The logs are with whoever started " + in.URL
	}
	const tailBytes = 3000
	files, _ := filepath.Glob(filepath.Join(in.Dir, "logs/*/*.log"))
	var out strings.Builder
	for _, file := range append(files, filepath.Join(in.Dir, "localstack.log")) {
		text, _ := os.ReadFile(file)
		if text = metricLines.ReplaceAll(text, nil); len(text) > 0 {
			fmt.Fprintf(&out, "--- %s\n%s\n", strings.TrimPrefix(file, in.Dir+"/"), text[max(0, len(text)-tailBytes):])
		}
	}
	return out.String()
}

var metricLines = regexp.MustCompile(`(?m)^.*"CloudWatchMetrics".*\n`)
