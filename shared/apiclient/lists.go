package apiclient

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"sluice/shared/port"
)

// List is a page of any list.
type List[T any] struct {
	Data       []T     `json:"data"`
	NextCursor *string `json:"next_cursor"`
}

// Each visits a whole list, holding one page at a time. It waits out the throttle, which a long list is sure to meet.
func Each[T any](ctx context.Context, c *Client, path string, filters url.Values, visit func(T) error) error {
	query := given(filters)
	for {
		var page List[T]
		err := c.Get(ctx, path+"?"+query.Encode(), &page)
		if StatusOf(err) == http.StatusTooManyRequests {
			if err = (port.SystemClock{}).Sleep(ctx, time.Second); err == nil {
				continue
			}
		}
		for i := 0; err == nil && i < len(page.Data); i++ {
			err = visit(page.Data[i])
		}
		if err != nil || page.NextCursor == nil {
			return err
		}
		query.Set("cursor", *page.NextCursor)
	}
}

var errEnough = errors.New("enough items")

// All collects a list, up to most items if that is above zero.
func All[T any](ctx context.Context, c *Client, path string, filters url.Values, most int) ([]T, error) {
	all := []T{}
	err := Each(ctx, c, path, filters, func(item T) error {
		if all = append(all, item); len(all) == most {
			return errEnough
		}
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return all, nil
}

// given copies the parameters that have a value.
func given(parameters url.Values) url.Values {
	query := url.Values{}
	for name := range parameters {
		if value := parameters.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	return query
}
