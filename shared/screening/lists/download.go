package lists

import (
	"context"
	"fmt"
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

// download fetches and reads every source. If one fails it returns no entries, so that the last good lists stay.
func download(ctx context.Context, client *http.Client, sources []Source) ([]screening.Entry, error) {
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
