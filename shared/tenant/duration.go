package tenant

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is written as in Go ("5s", "24h") or in whole days ("90d").
type Duration time.Duration

// D converts to a time.Duration.
func (d Duration) D() time.Duration { return time.Duration(d) }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.D().String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	if count, ok := strings.CutSuffix(string(text), "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			*d = Duration(days) * day
			return nil
		}
	}
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a duration: write it with a unit, such as 5s, 24h or 90d", text)
	}
	*d = Duration(parsed)
	return nil
}
