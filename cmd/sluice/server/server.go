// Package server runs all of Sluice in one process: the handlers on the embedded platform, behind an HTTP listener.
package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"sluice/functions"
	"sluice/functions/api"
	"sluice/functions/sweeper"
	"sluice/shared/access"
	"sluice/shared/platform/embedded"
	"sluice/shared/port"
	"sluice/shared/store"
	"sluice/shared/topology"
)

const (
	// drainFor is how long a stop waits for transfers in flight. The rest go on at the next start.
	drainFor = 5 * time.Second
	// repliesFor is how long a stop waits for requests before it cuts their waits short.
	repliesFor = 2 * time.Second
)

// Options configures Start.
type Options struct {
	embedded.Options
	Listen       string // default: a free port on loopback
	SanctionsDir string
}

// Server is a running Sluice.
type Server struct {
	URL         string
	Store       *store.Store
	Engine      *embedded.Engine
	Credentials access.Credentials

	options  Options
	http     *http.Server
	endWaits context.CancelFunc
	served   chan error
}

// Start opens the data folder and serves. When it returns, the server is ready.
func Start(ctx context.Context, options Options) (*Server, error) {
	engine, err := embedded.Open(options.Options)
	if err != nil {
		return nil, err
	}
	s := &Server{Store: store.New(engine.Platform), Engine: engine, options: options, served: make(chan error, 1)}
	var listener net.Listener
	if err = errors.Join(s.loadSanctions(ctx), s.issueCredentials(ctx)); err == nil {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(options.Listen, "127.0.0.1:0"))
	}
	if err != nil {
		return nil, errors.Join(err, engine.Close())
	}
	engine.Run(handlers(s.Store))
	s.serve(listener)
	return s, nil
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
	requests, endWaits := context.WithCancel(context.Background())
	routes := api.New(s.Store)
	s.URL, s.endWaits = "http://"+listener.Addr().String(), endWaits
	s.http = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/healthz" {
				if err := s.Engine.Health(); err != nil {
					http.Error(w, err.Error(), http.StatusServiceUnavailable)
					return
				}
			}
			routes.ServeHTTP(w, r)
		}),
		BaseContext:       func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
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
	return errors.Join(err, s.Engine.Close())
}
