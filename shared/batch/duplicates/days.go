package duplicates

import (
	"cmp"
	"time"
)

// maxShift is how far a date may have moved in a file that was exported again, since many programs write
// the day of the export. A week's shift is the next run.
const maxShift = 5

const secondsADay = 24 * 60 * 60

// dayNumber counts days from 1970. It is 0 for no date.
func dayNumber(date string) int64 {
	if date == "" {
		return 0
	}
	day, _ := time.Parse(time.DateOnly, date) // the reader has checked it
	return day.Unix() / secondsADay
}

// days spans the execution dates of a file. It is zero if the file has none.
type days struct {
	First int64 `msgpack:"f"`
	Last  int64 `msgpack:"l"`
}

func (d days) with(day int64) days {
	if day == 0 {
		return d
	}
	return days{min(cmp.Or(d.First, day), day), max(cmp.Or(d.Last, day), day)}
}

// shiftsTo lists 0 and then, nearest first, the shifts that could turn one of these days into one of the others.
func (d days) shiftsTo(others days) []int64 {
	shifts := []int64{0}
	for distance := int64(1); distance <= maxShift; distance++ {
		for _, shift := range []int64{distance, -distance} {
			if d.First+shift <= others.Last && d.Last+shift >= others.First {
				shifts = append(shifts, shift)
			}
		}
	}
	return shifts
}
