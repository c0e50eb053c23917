//go:build browser

package browser

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"sluice/tests/harness"
)

// noteDrawing runs before a page's own scripts. A task that a frame's callback queues runs once that frame is painted.
const noteDrawing = `window.drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
	if (!document.querySelector('main') || document.querySelector('[aria-busy]')) return;
	observer.disconnect();
	requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { childList: true, subtree: true, attributeFilter: ['aria-busy'] }))`

// BenchmarkDrawing loads each page that a key can open, with nothing cached, from a server that already has data.
// It times each load from its first request until the page is painted with all its data. It only reads.
//
//	SLUICE_URL=http://127.0.0.1:8080 SLUICE_KEY=sk_test_... go test -tags browser ./tests/browser -run '^$' -bench . -benchtime 10x
func BenchmarkDrawing(b *testing.B) {
	url, key := os.Getenv("SLUICE_URL"), os.Getenv("SLUICE_KEY")
	if url == "" || key == "" {
		b.Fatal("set SLUICE_URL and SLUICE_KEY")
	}
	p := newTab(b, strings.TrimSuffix(url, "/"))
	p.signIn(key)
	_, err := chromedp.Call(p.ctx, network.SetCacheDisabled, network.SetCacheDisabledParams{CacheDisabled: true})
	harness.Must(b, err)
	_, err = chromedp.Call(p.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: noteDrawing})
	harness.Must(b, err)

	for _, address := range p.addresses() {
		name, _, isDetail := strings.Cut(strings.TrimPrefix(address, "#/"), "/")
		if isDetail {
			name += "-one"
		}
		b.Run(name, func(b *testing.B) {
			p := &tab{TB: b, ctx: p.ctx}
			p.open(address)
			var times []float64
			for b.Loop() {
				p.do(chromedp.Reload())
				times = append(times, call[float64](p, `() => window.drawn`))
				if failures := p.texts(".region .banner:has(button)"); len(failures) > 0 {
					b.Fatal(failures)
				}
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2], "median-ms")
			b.ReportMetric(times[len(times)-1], "slowest-ms")
		})
	}
}

// addresses lists the menu's pages and, of what each links to, its first item, its longest period and its form.
func (p *tab) addresses() (all []string) {
	links := func(selector string) []string {
		return call[[]string](p, `(selector) => [...document.querySelectorAll(selector)].map((a) => a.getAttribute('href'))`, selector)
	}
	for _, address := range links("aside a") {
		p.open(address)
		items := links(`main a.row[href^="` + address + `/"], main a.row[href^="#/overview"]`)
		all = slices.Concat(all, []string{address}, items[:min(len(items), 1)], links(".segments a:last-child, .heading a.primary"))
	}
	return all
}
