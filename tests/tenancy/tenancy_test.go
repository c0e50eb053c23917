// Package tenancy tests, on the embedded platform, what keeps tenants apart and their data private.
package tenancy

import (
	"bytes"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"sluice/cmd/sluice/server"
	"sluice/functions/api"
	"sluice/shared/access"
	"sluice/shared/apiclient"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/tests/e2e"
	"sluice/tests/harness"
)

// sandbox is a tenant's file with no fraud rules, so that repeated payments pass.
func sandbox(id string, lines ...string) string {
	return "id: " + id + "\nmode: sandbox\nfraud: {rules: []}\n" + strings.Join(lines, "\n") + "\n"
}

// logs keeps what a server logs.
type logs struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logs) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logs) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *logs) await(s *e2e.Session, text string) {
	s.Helper()
	s.Eventually("the log says "+text, func() bool { return strings.Contains(l.String(), text) })
}

// watched describes a server that reloads its tenants' files, which are 0.yaml, 1.yaml and so on.
func watched(t *testing.T, files ...string) (server.Options, *logs) {
	t.Helper()
	log := &logs{}
	options := server.Options{TenantsDir: harness.TenantsDir(t, files...), Poll: 10 * time.Millisecond}
	options.Dir, options.Logger = t.TempDir(), slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	return options, log
}

func operatorOf(s *e2e.Session, tenant string) *e2e.Session {
	operator := s.WithKey(s.Credentials.Operator)
	operator.Tenant = tenant
	return operator
}

func post[T any](s *e2e.Session, path string, body any) (out T) {
	s.Helper()
	s.Must(s.Post(s.Context(), path, e2e.Unique("key"), body, &out))
	return out
}

func get[T any](s *e2e.Session, path string) (out T) {
	s.Helper()
	s.Must(s.Get(s.Context(), path, &out))
	return out
}

func list[T any](s *e2e.Session, path string) []T {
	s.Helper()
	items, err := apiclient.All[T](s.Context(), s.Client, path, nil, 0)
	s.Must(err)
	return items
}

func try(s *e2e.Session, path string, body any) error {
	return s.Post(s.Context(), path, e2e.Unique("key"), body, nil)
}

func newKey(holder string, roles ...access.Role) api.NewKey {
	return api.NewKey{KeyHolder: api.KeyHolder{Holder: holder}, Roles: roles}
}

// mint has s issue a key, and returns a session that uses it.
func mint(s *e2e.Session, holder string, roles ...access.Role) *e2e.Session {
	s.Helper()
	return s.WithKey(post[api.IssuedKey](s, "/v1/keys", newKey(holder, roles...)).Key)
}

// throughAPI sends a session's calls to a second API, on a platform that the test has altered.
func throughAPI(s *e2e.Session, platform port.Platform) *e2e.Session {
	second := httptest.NewServer(api.New(store.New(platform)))
	s.Cleanup(second.Close)
	through := s.WithKey(s.Key)
	through.Client.URL, through.Tenant = second.URL, s.Tenant
	return through
}

// onStorage opens a stopped server's folder.
func onStorage(t *testing.T, dir string, use func(*store.Store)) {
	t.Helper()
	engine, err := embedded.Open(embedded.Options{Dir: dir, MustExist: true})
	harness.Must(t, err)
	defer func() { harness.Must(t, engine.Close()) }()
	use(store.New(engine.Platform))
}

// gatedGateway answers nothing until it is opened, and counts the most calls that it has had at once.
type gatedGateway struct {
	*harness.Gateway
	Open  func()
	ended atomic.Int64 // calls that their caller gave up

	mu         sync.Mutex
	now, worst int
}

func newGatedGateway(t *testing.T) *gatedGateway {
	opened := make(chan struct{})
	g := &gatedGateway{Open: sync.OnceFunc(func() { close(opened) })}
	g.Gateway = harness.NewGateway(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		g.count(+1)
		peek(r, &struct{}{}) // until the body is read, the server cannot see the caller leave
		select {
		case <-opened:
			_ = port.SystemClock{}.Sleep(r.Context(), time.Millisecond) // so that calls overlap
		case <-r.Context().Done():
			g.ended.Add(1)
		case <-t.Context().Done():
		}
		g.count(-1)
		next.ServeHTTP(w, r)
	})
	return g
}

func (g *gatedGateway) count(change int) (now, worst int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += change
	g.worst = max(g.worst, g.now)
	return g.now, g.worst
}

func (g *gatedGateway) await(s *e2e.Session, calls int) {
	s.Helper()
	s.Eventually("the gateway is being called", func() bool { now, _ := g.count(0); return now >= calls })
}

func (g *gatedGateway) line() string { return `gateway: {url: "` + g.URL + `", timeout: 20s}` }

func sendMany(s *e2e.Session, account string, count int) (ids []string) {
	s.Helper()
	for range count {
		sent, err := s.Send(s.Context(), e2e.Request(account, 1))
		s.Must(err)
		ids = append(ids, sent.ID)
	}
	return ids
}
