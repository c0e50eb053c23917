package lists

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"sluice/shared/screening"
)

// Source is where one list is published.
type Source struct {
	List string // the list that the file must hold
	URL  string
}

// DefaultSources are the publishers' own addresses. XML is chosen where it is read, since a cut shows in it.
func DefaultSources() []Source {
	const ofac = "https://sanctionslistservice.ofac.treas.gov/api/PublicationPreview/exports/"
	return []Source{
		{OFACSDN, ofac + "SDN.XML"},
		{OFACConsolidated, ofac + "CONSOLIDATED.XML"},
		{UN, "https://scsanctions.un.org/resources/xml/en/consolidated.xml"},
		// The token is the Commission's public one, the same for everybody.
		{EU, "https://webgate.ec.europa.eu/fsd/fsf/public/files/xmlFullSanctionsList_1_1/content?token=dG9rZW4tMjAxNw"},
		{UK, "https://sanctionslist.fcdo.gov.uk/docs/UK-Sanctions-List.csv"},
	}
}

// Download fetches and reads every source. If one fails it returns no entries, so that the last good lists stay.
// The context bounds its time.
func Download(ctx context.Context, client *http.Client, sources []Source) ([]screening.Entry, error) {
	c := newCollection()
	for _, source := range sources {
		if err := c.fetch(ctx, client, source); err != nil {
			return nil, fmt.Errorf("download the %s list: %w", source.List, err)
		}
	}
	entries, err := c.finish()
	if err != nil {
		return nil, fmt.Errorf("downloaded lists: %w", err)
	}
	for _, source := range sources {
		if !slices.ContainsFunc(entries, func(e screening.Entry) bool { return e.List == source.List }) {
			return nil, fmt.Errorf("the download of the %s list holds no %[1]s entries", source.List)
		}
	}
	return entries, nil
}

func (c *collection) fetch(ctx context.Context, client *http.Client, source Source) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source.URL, http.NoBody)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "Sluice sanctions refresh")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return c.read(request.URL.Path, response.Body, 0)
}

// maxShrinkPercent is how much of a list may go in one refresh. Publishers remove a few entries at a time.
const maxShrinkPercent = 10

// ErrShrunk marks lists that Accept refused.
var ErrShrunk = errors.New("a sanctions list is much smaller than the last good one")

// Accept says whether lists with the next counts may replace those with the previous counts, both from Index.Counts.
// With no previous lists, pass nil.
func Accept(previous, next map[string]int) error {
	if len(next) == 0 {
		return fmt.Errorf("%w: there are no entries", ErrShrunk)
	}
	for _, list := range slices.Sorted(maps.Keys(previous)) {
		if next[list]*100 < previous[list]*(100-maxShrinkPercent) {
			return fmt.Errorf("%w: %s went from %d entries to %d, and at most %d%% may go",
				ErrShrunk, list, previous[list], next[list], maxShrinkPercent)
		}
	}
	return nil
}

// Refresh downloads the sources and builds their index, unless Accept refuses it.
func Refresh(ctx context.Context, client *http.Client, sources []Source, previous map[string]int) (*screening.Index, error) {
	entries, err := Download(ctx, client, sources)
	if err != nil {
		return nil, err
	}
	ix := screening.Build(entries)
	if err := Accept(previous, ix.Counts()); err != nil {
		return nil, err
	}
	return ix, nil
}
