package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/punctual"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// The paths of the admin listener.
const (
	HealthPath  = "/healthz"
	MetricsPath = "/metrics"
	ControlPath = "/control"
	InspectPath = "/inspect"
)

// Streams are a process's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// A server is one running node.
type server struct {
	Config
	streams Streams
	log     *slog.Logger
	metrics *prometheus.Registry
	admin   *http.ServeMux
	// fail ends the node with an error, which is then the cause of failed.
	fail   context.CancelCauseFunc
	failed context.Context
	// supervised ends when the harness has gone.
	supervised context.Context
}

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, config Config, streams Streams) error {
	failed, fail := context.WithCancelCause(context.Background())
	defer fail(nil)
	logs := slog.NewTextHandler(streams.Err, &slog.HandlerOptions{Level: config.LogLevel})
	s := &server{
		Config: config, streams: streams, log: slog.New(logs).With("node", config.Spec.Name),
		metrics: prometheus.NewRegistry(), admin: http.NewServeMux(), fail: fail, failed: failed,
	}
	s.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	s.admin.Handle("GET "+MetricsPath, promhttp.HandlerFor(s.metrics, promhttp.HandlerOpts{}))
	s.admin.HandleFunc("GET "+HealthPath, func(w http.ResponseWriter, _ *http.Request) {
		if ctx.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	supervised, abandon := context.WithCancel(context.Background())
	defer abandon()
	s.supervised = supervised
	if config.Supervised {
		go func() {
			defer abandon()
			_, _ = io.Copy(io.Discard, streams.In)
			fail(errors.New("the harness has gone"))
		}()
	}

	// The admin listener opens last, so whoever finds it finds the node serving.
	serve := func() error {
		if failed.Err() != nil {
			return context.Cause(failed)
		}
		admin, err := s.listen(config.Admin, s.admin)
		if err != nil {
			return err
		}
		context.AfterFunc(failed, func() { admin.Close() })
		s.log.Info("serving", "listen", s.Listen, "admin", admin.Addr)
		select {
		case <-ctx.Done():
			s.log.Info("draining")
			return nil
		case <-failed.Done():
			return context.Cause(failed)
		}
	}
	if config.Agent != nil {
		return s.runAgent(ctx, serve)
	}
	switch config.Spec.Kind {
	case Toxiproxy:
		return s.runToxiproxy(serve)
	case topology.Etcd:
		return s.runEtcd(ctx, serve)
	}
	return s.runNode(serve)
}

// listen serves HTTP in the background.
//
// It sets no timeouts. A server that closes an idle connection loses any request
// that is just then on its way, and slow clients are nginx's to keep out.
func (s *server) listen(address string, handler http.Handler) (*http.Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	h := &http.Server{
		Addr: listener.Addr().String(), Handler: handler, MaxHeaderBytes: protocol.MaxRequestHeader,
		BaseContext: func(net.Listener) context.Context { return punctual.Context(context.Background()) },
		ErrorLog:    slog.NewLogLogger(s.log.Handler(), slog.LevelError),
	}
	go func() {
		if err := h.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.fail(err)
		}
	}()
	return h, nil
}
