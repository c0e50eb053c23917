// Package server runs all of Sluice in one process: the handlers on the embedded platform, behind an HTTP listener.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"sluice/functions"
	"sluice/functions/api"
	"sluice/functions/sweeper"
	"sluice/shared/access"
	"sluice/shared/audit"
	"sluice/shared/lifecycle"
	"sluice/shared/platform/embedded"
	"sluice/shared/platform/otlp"
	"sluice/shared/platform/prom"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/tenant"
	"sluice/shared/topology"
	"sluice/tenants"
)

const (
	// drainFor is how long a stop waits for transfers in flight. The rest go on at the next start.
	drainFor = 5 * time.Second
	// repliesFor is how long a stop waits for requests before it cuts their waits short.
	repliesFor = 2 * time.Second
	// readFor bounds the arrival of a request whose route sets no limit of its own. It does not cut a wait short.
	readFor = time.Minute
)

// Options configures Start.
type Options struct {
	embedded.Options
	Listen       string // default: a free port on loopback
	TenantsDir   string // in place of Tenants: a folder that is reloaded when it changes
	SanctionsDir string
	Poll         time.Duration // how often the two folders are looked at; default: twice a second

	TLSCert, TLSKey string // PEM files
	BehindProxy     bool   // a proxy ends TLS, so plain HTTP may leave loopback
}

// Server is a running Sluice.
type Server struct {
	URL         string
	Store       *store.Store
	Engine      *embedded.Engine
	Credentials access.Credentials // as at the start

	options    Options
	http       *http.Server
	endWaits   context.CancelFunc
	served     chan error
	metrics    *prom.Metrics
	stopTraces func()

	tenants, sanctions *folder
	watcher            sync.WaitGroup
	stopWatching       context.CancelFunc
}

// Start opens the data folder and serves. When it returns, the server is ready.
func Start(ctx context.Context, options Options) (*Server, error) {
	secure, err := options.transport()
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, served: make(chan error, 1)}
	s.tenants, s.sanctions = newFolder(options.TenantsDir, tenantFile), newFolder(options.SanctionsDir, visible)
	if options.TenantsDir != "" {
		if options.Tenants, err = tenants.LoadDir(options.TenantsDir); err != nil {
			return nil, err
		}
	}
	listener, err := s.listen(ctx, secure) // first, so that a port in use leaves no data folder behind
	if err != nil {
		return nil, err
	}
	s.metrics = prom.New()
	options.Metrics = s.metrics
	if s.Engine, err = embedded.Open(options.Options); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.metrics.MustRegister(s.Engine)
	s.Store = store.New(s.Engine.Platform)
	if err := s.run(ctx, options.Tenants); err != nil {
		return nil, errors.Join(err, listener.Close(), s.Engine.Close())
	}
	s.serve(listener)
	watching, stopWatching := context.WithCancel(context.Background())
	s.stopWatching = stopWatching
	s.watcher.Go(func() { s.watch(watching) })
	return s, nil
}

// run checks the settings against the data, and starts the handlers.
func (s *Server) run(ctx context.Context, all []*tenant.Settings) (err error) {
	for _, settings := range all {
		if err := s.Store.Enrol(ctx, settings); err != nil {
			return err
		}
	}
	if err := s.loadFirstSanctions(ctx); err != nil {
		return err
	}
	s.stopTraces = otlp.Attach(&s.Store.Platform)
	s.Engine.Run(handlers(s.Store))
	// This comes after Run, which brings the list of accounts up to date after a crash.
	if err := lifecycle.Check(ctx, s.Store, all); err != nil {
		return err
	}
	s.Credentials, err = s.issueCredentials(ctx)
	return err
}

func handlers(s *store.Store) embedded.Handlers {
	return embedded.Handlers{
		Streams: build(s, functions.Streams), Queues: build(s, functions.Queues), Jobs: build(s, functions.Jobs),
		Every:    map[string]time.Duration{topology.Sweeper: sweeper.LocalInterval},
		SetAside: s.Quarantine,
	}
}

func build[H port.StreamHandler | port.QueueHandler | port.Job](s *store.Store, makers map[string]func(*store.Store) H) map[string]H {
	built := make(map[string]H, len(makers))
	for name, maker := range makers {
		built[name] = maker(s)
	}
	return built
}

func (s *Server) serve(listener net.Listener) {
	requests, endWaits := context.WithCancel(context.Background()) //nolint:gosec // Stop calls it
	s.endWaits = endWaits
	s.http = &http.Server{
		Handler:           s.monitored(api.New(s.Store)),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: readFor, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ErrorLog: slog.NewLogLogger(s.Store.Logger.Handler(), slog.LevelWarn),
	}
	go func() { s.served <- s.http.Serve(listener) }()
}

// Wait returns nil when ctx ends, or an error if the listener fails first.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case err := <-s.served:
		return err
	}
}

// Stop takes no more requests, lets work in flight finish for a few seconds, and closes the folder.
func (s *Server) Stop() error {
	s.stopWatching()
	s.watcher.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), drainFor)
	defer cancel()
	defer time.AfterFunc(repliesFor, s.endWaits).Stop()
	var err error
	if s.http.Shutdown(ctx) != nil {
		err = s.http.Close()
	}
	if s.Engine.Drain(ctx) != nil {
		s.Store.Logger.Info("stopping with work in hand, which goes on at the next start")
	}
	defer s.stopTraces()
	if err := s.signTrails(); err != nil {
		s.Store.Logger.Error("the audit trails were not checkpointed", "error", err)
	}
	return errors.Join(err, s.Engine.Close())
}

func (s *Server) signTrails() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainFor)
	defer cancel()
	now := s.Store.Now()
	if err := s.Engine.CatchUp(ctx, topology.Archiver); err != nil {
		return err
	}
	return audit.SignAll(ctx, s.Store, now)
}
