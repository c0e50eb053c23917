//go:build browser

// Package browser drives the console in a real Chromium.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// patience bounds each wait, generously, for a busy machine.
const patience = time.Minute

var chromium context.Context

func TestMain(m *testing.M) { os.Exit(withChromium(m)) }

func withChromium(m *testing.M) int {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.WindowSize(1400, 1200), chromedp.StartTimeout(patience), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", "en-US"),
		chromedp.Env("LANGUAGE=en_US"))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	defer stop()
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		fmt.Fprintln(os.Stderr, "Chromium did not start; scripts/install-tools browser installs it:", err)
		return 1
	}
	return m.Run()
}

// tab is a browser tab. Any error, warning or policy violation on its console fails the test.
type tab struct {
	testing.TB
	ctx     context.Context
	url     string
	allowed []string
}

func newTab(t testing.TB, url string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(chromium)
	p := &tab{TB: t, ctx: ctx, url: url}
	messages := chromedp.Console(ctx)
	var said []string
	var listening sync.WaitGroup
	listening.Go(func() {
		for m, err := range messages {
			if err == nil && m.Type != chromedp.ConsoleDebug {
				said = append(said, m.Text+" at "+m.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
		for _, text := range said {
			if !slices.ContainsFunc(p.allowed, func(part string) bool { return strings.Contains(text, part) }) {
				t.Error("the browser's console says:", text)
			}
		}
	})
	return p
}

// expectStatus allows the line that Chromium logs for a refused request.
func (p *tab) expectStatus(status int) {
	p.allowed = append(p.allowed, fmt.Sprint("status of ", status))
}

func (p *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.Fatal(err)
	}
}

// call runs a JavaScript function in the page.
func call[T any](p *tab, function string, args ...any) T {
	p.Helper()
	encoded, _ := json.Marshal(append([]any{}, args...)) // strings and numbers
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, encoded), chromedp.EvalAwaitPromise))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

func (p *tab) text() string { return call[string](p, `() => document.body.innerText`) }

func (p *tab) until(what, function string, args ...any) {
	p.Helper()
	for deadline := time.Now().Add(patience); !call[bool](p, `async (...args) => Boolean(await (`+function+`)(...args))`, args...); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("gave up waiting for %s. The page says:\n%s", what, p.text())
		}
	}
}

func (p *tab) sees(texts ...string) {
	p.Helper()
	for _, text := range texts {
		p.until(text, `(text) => document.body.innerText.includes(text)`, text)
	}
}

func (p *tab) hasStatus(status string) {
	p.Helper()
	p.until("the status "+status, `(status) => document.querySelector('h1 .badge')?.textContent === status`, status)
}

// open follows an address, and waits until the new page has loaded all its parts.
func (p *tab) open(address string) {
	p.Helper()
	call[bool](p, `(address) => {
		window.lastPage = document.querySelector('main');
		location.hash === address ? dispatchEvent(new Event('hashchange')) : location.hash = address;
		return true;
	}`, address)
	p.loaded()
}

func (p *tab) loaded() {
	p.Helper()
	p.until("the page", `() => !window.lastPage?.isConnected && document.querySelector('main') && !document.querySelector('[aria-busy]')`)
}

// within is where a person can act: the top dialog, or else the page.
const within = `([...document.querySelectorAll('dialog[open]')].at(-1) ?? document)`

// press finds and clicks in one turn of the page, since a live page may redraw between two.
func (p *tab) press(label string) { p.Helper(); p.pressTimes(label, 1) }

func (p *tab) pressTimes(label string, times int) {
	p.Helper()
	p.until("the button "+label, `(label, times) => {
		const found = [...`+within+`.querySelectorAll('button, a')].find((e) => e.textContent === label && !e.closest('form[aria-busy]'));
		for (let i = 0; i < times; i++) found?.click();
		return found;
	}`, label, times)
}

// confirm presses a dialog's button, and waits for the dialog to go.
func (p *tab) confirm(label string) {
	p.Helper()
	p.until("a dialog", `() => document.querySelector('dialog[open]')`)
	p.press(label)
	p.until("the dialog to close", `() => !document.querySelector('dialog')`)
}

// enter replaces a field's text, as a paste does.
func (p *tab) enter(name, text string) {
	p.Helper()
	p.until("the field "+name, `(name, text) => {
		const field = `+within+`.querySelector('[name=' + name + ']');
		field?.focus();
		field?.select();
		return field && document.execCommand('insertText', false, text);
	}`, name, text)
}

// key presses a key as a keyboard does. chromedp's own would type it even where the page prevents that.
func (p *tab) key(key string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}); err != nil {
		p.Fatal(err)
	}
}

// signIn starts from the sign-in page, whoever was signed in.
func (p *tab) signIn(key string) {
	p.Helper()
	if call[bool](p, `() => location.protocol === 'about:'`) {
		p.do(chromedp.Navigate(p.url + "/"))
	} else {
		p.press("Sign out")
	}
	p.enter("key", key)
	p.press("Sign in")
	p.sees("Sign out")
	p.loaded()
}

// texts lists the text of what a selector matches.
func (p *tab) texts(selector string) []string {
	return call[[]string](p, `(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent)`, selector)
}
