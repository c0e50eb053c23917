package saga

import "time"

// Time is Unix microseconds.
type Time int64

// At converts from the standard library's time.
func At(t time.Time) Time { return Time(t.UnixMicro()) }

// Add moves a time.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub is the time from earlier to t.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Microsecond }

// UTC converts to the standard library's time.
func (t Time) UTC() time.Time { return time.UnixMicro(int64(t)).UTC() }
