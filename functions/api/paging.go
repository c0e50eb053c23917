package api

import (
	"encoding/base64"
	"fmt"
	"iter"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sluice/shared/index"
	"sluice/shared/listing"
	"sluice/shared/saga"
	"sluice/shared/store"
)

// List is a page of any list.
type List[T any] struct {
	Data       []T     `json:"data" nullable:"false"`
	NextCursor *string `json:"next_cursor" doc:"Pass it as cursor, with the same filters, for more. Null at the end."`
}

func whole[T any](data []T) *reply[List[T]] {
	return &reply[List[T]]{List[T]{Data: append([]T{}, data...)}}
}

// Paging is embedded in the input of a list that runs newest first.
type Paging struct {
	Cursor string `query:"cursor" maxLength:"256"`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
	From   string `query:"from" doc:"The first day (in the tenant's time zone), or an RFC 3339 time."`
	To     string `query:"to" doc:"The last day, which is included, or an RFC 3339 time, which is not."`
}

// cursorScope ties a cursor to its tenant and filters, so that one used elsewhere is refused rather than misread.
func cursorScope(c *caller, filters any) string {
	return strconv.FormatUint(uint64(store.Hash(fmt.Sprint(c.tenant(), " ", filters))), 36)
}

func (p *Paging) window(c *caller, filters any) (w listing.Window, err error) {
	w.Limit = p.Limit
	if w.Since, err = moment(c, "from", p.From, 0); err != nil {
		return w, err
	}
	if w.After.At, err = moment(c, "to", p.To, 1); err != nil || p.Cursor == "" {
		return w, err
	}
	text, _ := base64.RawURLEncoding.DecodeString(p.Cursor)
	if parts := strings.SplitN(string(text), " ", 3); len(parts) == 3 && parts[0] == cursorScope(c, filters) {
		if at, err := strconv.ParseInt(parts[1], 36, 64); err == nil && at > 0 {
			w.After = index.Entry{At: saga.Time(at), ID: parts[2]}
			return w, nil
		}
	}
	return w, fieldProblem(http.StatusUnprocessableEntity, "query.cursor", "not a next_cursor of this list with these filters")
}

// moment reads a time, or a day and then the start of the day that many days later.
func moment(c *caller, name, text string, daysOn int) (saga.Time, error) {
	if text == "" {
		return 0, nil
	}
	at, err := time.ParseInLocation(time.DateOnly, text, c.settings.Zone())
	at = at.AddDate(0, 0, daysOn)
	if err != nil {
		// A plus sign that was not escaped arrives as a space.
		if at, err = time.Parse(time.RFC3339, strings.Replace(text, " ", "+", 1)); err != nil {
			return 0, fieldProblem(http.StatusUnprocessableEntity, "query."+name, "write a day as 2027-01-31, or a time as 2027-01-31T09:00:00Z")
		}
	}
	return min(max(1, saga.At(at)), 1<<55), nil
}

// paged shows each of a page's items.
func paged[T, V any](c *caller, filters any, page listing.Page[T], show func(T) (V, error)) (*reply[List[V]], error) {
	list := List[V]{Data: make([]V, len(page.Items))}
	for i, item := range page.Items {
		var err error
		if list.Data[i], err = show(item); err != nil {
			return nil, err
		}
	}
	if page.Next.At != 0 {
		text := cursorScope(c, filters) + " " + strconv.FormatInt(int64(page.Next.At), 36) + " " + page.Next.ID
		list.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(text)))
	}
	return &reply[List[V]]{list}, nil
}

// Onward is embedded in the input of a list that runs in the order of its ids.
type Onward struct {
	Cursor string `query:"cursor" pattern:"^[a-z0-9-]{0,64}$" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

// onward fills a page from items, each of which show turns into a view and its cursor.
func onward[T, V any](limit int, items iter.Seq2[T, error], show func(T) (V, string)) (*reply[List[V]], error) {
	page, cursor := whole[V](nil), ""
	for item, err := range items {
		if err != nil {
			return nil, err
		} else if len(page.Body.Data) == limit {
			page.Body.NextCursor = &cursor
			break
		}
		var view V
		view, cursor = show(item)
		page.Body.Data = append(page.Body.Data, view)
	}
	return page, nil
}
