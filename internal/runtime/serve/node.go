package serve

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path/filepath"

	"github.com/faultshop/faultshop/cluster/etcd"
	"github.com/faultshop/faultshop/cluster/redis"
	"github.com/faultshop/faultshop/cluster/rulestore"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/punctual"
	"github.com/faultshop/faultshop/internal/runtime/node"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// nowhere refuses every connection. It stands for a link that the stack lacks.
const nowhere = "127.0.0.1:1"

// proxyFor returns where the node must connect to reach an instance.
func (c Config) proxyFor(instance string) string {
	if address, ok := c.Links[instance]; ok {
		return address
	}
	return nowhere
}

// store returns the name of faultshop's own etcd or Redis, which a service may have forced to take another.
func (c Config) store(kind topology.Kind) string {
	if found := c.Spec.Nodes.OfKind(kind); len(found) > 0 {
		return found[0].Name
	}
	return string(kind)
}

// runNode runs a service, or nginx.
func (s *server) runNode(serve func() error) error {
	store, err := etcd.NewClient(s.proxyFor(s.store(topology.Etcd)))
	if err != nil {
		return err
	}
	defer store.Close()
	quota := redis.NewClient(s.proxyFor(s.store(topology.Redis)))
	defer quota.Close()
	env := node.Env{
		Transport: NewTransport(func(instance string) string { return s.Links[instance] }, s.Programs), Store: store, Redis: quota,
		Disk: rulestore.FileCache(filepath.Join(s.Dir, "rules")), Sink: s.sink(), Logger: s.log, Parser: new(node.Parser),
	}
	life, end := context.WithCancel(context.Background())
	defer end()
	if s.Spec.Kind == topology.Nginx {
		e := s.newEdge()
		defer e.agent.Close()
		go func() { s.fail(e.follow(life)) }()
		go func() {
			<-e.agent.Done()
			s.fail(errors.Join(errors.New("nginx is no longer running"), e.agent.Close()))
		}()
		env.Edge = e
	}
	n, err := node.New(punctual.Context(life), s.Spec, env)
	if err != nil {
		return err
	}
	if s.Supervised {
		go watchStalls(life, env.Sink)
		s.admin.Handle("POST "+ControlPath, control(n, s.Spec.Secret))
		s.admin.Handle("POST "+InspectPath, inspect(n.Inspect, s.Spec.Secret))
	}
	if n.Handler == nil {
		return serve()
	}

	handler := n.Handler
	if s.ForeignCalls {
		handler = s.admitForeign(handler)
	}
	shop, err := s.listen(s.Listen, protocol.OverHTTP(handler))
	if err != nil {
		return err
	}
	defer shop.Close()
	s.Listen = shop.Addr // port 0 has become a real one
	n.Join()
	if err := serve(); err != nil {
		return err
	}
	n.Drain()
	ctx, cancel := context.WithTimeout(life, node.DrainTimeout)
	defer cancel()
	return shop.Shutdown(ctx)
}

// control takes a node.Control.
func control(n *node.Node, secret string) http.HandlerFunc {
	return fromHarness(secret, func(_ context.Context, c node.Control) (any, error) { return nil, n.Control(c) })
}

// inspect answers a node.Query.
func inspect(answer func(context.Context, node.Query) node.Status, secret string) http.HandlerFunc {
	return fromHarness(secret, func(ctx context.Context, q node.Query) (any, error) { return answer(ctx, q), nil })
}

// fromHarness takes JSON from whoever has the stack's secret, and answers in JSON.
func fromHarness[T any](secret string, handle func(context.Context, T) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		given := r.Header.Get(protocol.EdgeSecret)
		if given == "" || subtle.ConstantTimeCompare([]byte(given), []byte(secret)) != 1 {
			http.Error(w, "this needs the stack's secret", http.StatusForbidden)
			return
		}
		var asked T
		var answer any
		// Only once the whole body is read does net/http notice a caller that leaves.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxConfig))
		if err == nil {
			err = json.Unmarshal(body, &asked)
		}
		if err == nil {
			answer, err = handle(r.Context(), asked)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(answer) // only a caller that has left can make this fail
	}
}
