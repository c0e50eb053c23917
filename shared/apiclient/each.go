package apiclient

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"time"

	"sluice/shared/port"
)

// Each visits a whole list, holding one page at a time. It waits out the throttle, which a long list is sure to meet.
func Each[T any](ctx context.Context, c *Client, path string, filters url.Values, visit func(T) error) error {
	query := url.Values{}
	maps.Copy(query, filters)
	for {
		var page List[T]
		err := c.Get(ctx, path+"?"+query.Encode(), &page)
		if problem, ok := errors.AsType[*Problem](err); ok && problem.Status == http.StatusTooManyRequests {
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
