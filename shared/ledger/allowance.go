package ledger

import (
	"iter"
	"slices"
	"time"

	"sluice/shared/saga"
	"sluice/shared/tenant"
)

// Day is a date in the tenant's time zone, as YYYYMMDD.
type Day int32

// DayOf is the tenant's date at a moment.
func DayOf(moment time.Time, settings *tenant.Settings) Day {
	year, month, day := moment.In(settings.Zone()).Date()
	return Day(year*10_000 + int(month)*100 + day)
}

func (d Day) month() Day { return d / 100 }

// Usage is what one channel and rail have used of the current day and month.
// It is kept whether or not a limit names them, so a limit added at noon counts the morning.
type Usage struct {
	Channel, Rail string
	Day, Month    int64
}

// use takes allowance from the transfer's day and month, or gives it back. A period that is over is left alone.
func (p *Position) use(t *saga.Transfer, amount int64) {
	day := Day(t.Day)
	if day.month() > p.Day.month() {
		p.Usage = nil
	}
	if day > p.Day {
		for i := range p.Usage {
			p.Usage[i].Day = 0
		}
		p.Day = day
	}
	if day.month() < p.Day.month() {
		return
	}
	i := slices.IndexFunc(p.Usage, func(u Usage) bool { return u.Channel == t.Channel && u.Rail == t.Rail })
	if i < 0 {
		i, p.Usage = len(p.Usage), append(p.Usage, Usage{Channel: t.Channel, Rail: t.Rail})
	}
	p.Usage[i].Month += amount
	if day == p.Day {
		p.Usage[i].Day += amount
	}
}

// Used is how much of a limit the given day and its month have used.
func (p *Position) Used(limit tenant.Limit, today Day) (day, month int64) {
	for _, u := range p.Usage {
		if matches(limit, u.Channel, u.Rail) && today.month() <= p.Day.month() {
			month += u.Month
			if today <= p.Day {
				day += u.Day
			}
		}
	}
	return day, month
}

func matches(limit tenant.Limit, channel, rail string) bool {
	return (limit.Channel == "" || limit.Channel == channel) && (limit.Rail == "" || limit.Rail == rail)
}

// LimitsIn yields the tenant's and the account's limits in a currency. The account may be nil.
// There are none where the tenant's own service replaces the limits check.
func LimitsIn(currency string, settings *tenant.Settings, account *Account) iter.Seq[tenant.Limit] {
	return func(yield func(tenant.Limit) bool) {
		if settings.Checks[saga.Limits.String()].Instead {
			return
		}
		lists := [2][]tenant.Limit{settings.Limits}
		if account != nil {
			lists[1] = account.Limits
		}
		for _, list := range lists {
			for _, limit := range list {
				if limit.Currency == currency && !yield(limit) {
					return
				}
			}
		}
	}
}

// LimitsOn yields the limits that apply to a transfer.
func LimitsOn(t *saga.Transfer, settings *tenant.Settings, account *Account) iter.Seq[tenant.Limit] {
	return func(yield func(tenant.Limit) bool) {
		for limit := range LimitsIn(t.Currency, settings, account) {
			if matches(limit, t.Channel, t.Rail) && !yield(limit) {
				return
			}
		}
	}
}
