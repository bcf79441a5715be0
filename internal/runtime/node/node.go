// Package node puts one instance together: its service, its
// workers, and its ties to the registry and the rules.
//
// Every runtime builds its nodes here. What differs between them is only the
// Env: tasks and models, or sockets, etcd and Redis.
package node

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/cluster/kv"
	"github.com/faultshop/faultshop/cluster/quota"
	"github.com/faultshop/faultshop/cluster/rulestore"
	"github.com/faultshop/faultshop/gateway"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/upstream"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/rules"
	"github.com/faultshop/faultshop/services/described"
	"github.com/faultshop/faultshop/services/kit"
	"github.com/faultshop/faultshop/services/shop"
	"github.com/faultshop/faultshop/services/work"
)

// An Env is a node's surroundings.
type Env struct {
	// Transport reaches other instances by the addresses that they registered, which are their names.
	Transport protocol.Transport
	Store     kv.Store
	Redis     quota.Server
	// Disk keeps the last good rules across a restart.
	Disk rulestore.Cache
	// Edge is nginx or its model, for the node of that role.
	Edge   Edge
	Sink   event.Sink
	Logger *slog.Logger
	// Parser reads the rules. Nodes in one process share one.
	Parser *Parser
}

// An Edge is what the nginx node keeps in step with the rules and the gateways.
type Edge interface {
	Apply(rules.Nginx, []discovery.Instance) error
}

// A Node is one running instance.
type Node struct {
	// Handler is nil for nginx, whose Edge serves.
	Handler protocol.Handler

	spec         Spec
	env          Env
	life         context.Context
	workers      *work.Pool
	described    *described.Instance // nil for the shop and the front
	registration *discovery.Registration

	mu sync.Mutex
	// apply puts the rules in force. It is nil for a service that has none.
	apply  func(r rules.Rules, now, origin time.Time) error
	rules  *rules.Rules // nil until the first are in force
	origin time.Time
}

// New returns a node that has its rules and is ready to serve. It lives until life ends.
func New(life context.Context, spec Spec, env Env) (*Node, error) {
	n := &Node{spec: spec, env: env, life: life, origin: spec.Control.Origin}
	n.emit(event.Event{Kind: event.Started})
	n.workers = work.NewPool(life, spec.Work, n.random())
	n.workers.SetFaults(spec.Control.Faults)
	if cold := spec.Work.Cold; cold != nil {
		n.workers.SetWarm(spec.Original() && !cold.AtStart)
	}
	if spec.Measured {
		n.workers.Measure(clock.Now(life))
	}
	var handler protocol.Handler
	var err error
	switch spec.Kind {
	case topology.Nginx:
		n.buildNginx()
	case topology.Gateway:
		handler = n.buildGateway()
	default:
		handler, err = n.buildService()
	}
	if err != nil {
		return nil, err
	}
	if handler != nil {
		n.Handler = &event.Observed{Handler: handler, Sink: env.Sink}
	}
	return n, n.loadRules()
}

// NewRegistrar returns a node with no service, which only joins and leaves the
// registry on behalf of a program that cannot.
func NewRegistrar(life context.Context, spec Spec, env Env) *Node {
	return &Node{spec: spec, env: env, life: life}
}

func (n *Node) buildNginx() {
	var gateways *discovery.Resolver
	n.mu.Lock() // until gateways is set
	defer n.mu.Unlock()
	n.apply = func(r rules.Rules, _, _ time.Time) error { return n.env.Edge.Apply(r.Nginx, gateways.Instances()) }
	gateways = n.resolver(protocol.Gateway, n.reapply)
}

func (n *Node) buildGateway() protocol.Handler {
	peers := n.resolver(protocol.Gateway, nil)
	g := gateway.New(gateway.Config{
		Name: n.spec.Name, Key: n.spec.Key, Secret: n.spec.Secret, Services: n.callees(),
		Quota: n.env.Redis, Peers: func() int { return len(peers.Instances()) }, Emit: n.env.Sink.Emit,
	})
	n.apply = func(r rules.Rules, now, origin time.Time) error { return g.Apply(r.Gateway, now, origin) }
	return &onWorkers{n.workers, work.Job{Handler: g}}
}

// onWorkers is a handler that runs one job on a pool.
type onWorkers struct {
	pool *work.Pool
	job  work.Job
}

func (w *onWorkers) Serve(ctx context.Context, r *protocol.Request) protocol.Reply {
	return w.pool.Serve(ctx, r, &w.job)
}

func (n *Node) buildService() (protocol.Handler, error) {
	service := kit.New(n.spec.Role, n.workers, n.callees()...)
	if n.env.Parser.blank(n.spec.Graph).HeldBy(n.spec.Role) {
		n.apply = func(r rules.Rules, now, origin time.Time) error {
			service.Apply(r.Of(n.spec.Role), now, origin)
			return nil
		}
	}
	if len(n.spec.System) == 0 {
		return service, shop.Serve(service, n.spec.Role, shop.Config{Key: n.spec.Key, Sessions: n.env.Store, Remote: n.env.Redis})
	}
	n.described = described.Serve(service, described.Config{
		Name: n.spec.Role, System: n.spec.System, Held: n.spec.Held, Random: n.random(), Original: n.spec.Original(), Life: n.life,
		Overflowed: func() {
			n.emit(event.Event{Kind: event.Overflowed, Detail: fmt.Sprintf("dropped calls past the limit of %d in a backlog", described.MaxBacklog)})
		},
	})
	return service, nil
}

// random depends on the role and not the instance, so a request takes as long
// whichever instance it is sent to.
func (n *Node) random() random.Source { return random.Source(n.spec.Seed).Of(n.spec.Role) }

func (n *Node) emit(e event.Event) {
	e.At = clock.Now(n.life)
	n.env.Sink.Emit(e)
}

// callees returns the ways to the services that the node calls.
func (n *Node) callees() (services []upstream.Service) {
	for _, role := range n.spec.Nodes.ServicesCalledBy(n.spec.Instance) {
		services = append(services, upstream.Service{
			Name: role, Resolver: n.resolver(role, nil), Transport: n.env.Transport, Random: n.random(), Sink: n.env.Sink,
		})
	}
	return services
}

// resolver returns what the node knows of a service's instances, and keeps it up to date.
func (n *Node) resolver(role string, changed func()) *discovery.Resolver {
	return n.spec.Resolver(n.life, n.env.Store, role, func(instances []discovery.Instance) {
		names := make([]string, len(instances))
		for i, instance := range instances {
			names[i] = instance.Name
		}
		n.emit(event.Event{Kind: event.Instances, Dependency: role, Detail: strings.Join(names, ", ")})
		if changed != nil {
			changed()
		}
	})
}

// Timings of coming and going.
const (
	joinTimeout = 500 * time.Millisecond
	// drainNotice is how long callers get to hear that an instance is leaving.
	drainNotice = 500 * time.Millisecond
	// DrainTimeout is how long requests in progress then get to finish.
	DrainTimeout = 30 * time.Second
)

// Join lists the node in the registry. Call it once the node is serving. If
// etcd does not answer in time, it goes on trying in the background.
func (n *Node) Join() {
	if n.spec.Kind == topology.Nginx {
		return
	}
	self := discovery.Instance{Name: n.spec.Name, Address: n.spec.Name, Weight: n.spec.Weight}
	n.registration = discovery.Register(n.life, n.env.Store, n.spec.Role, self)
	ctx, cancel := clock.WithTimeout(n.life, joinTimeout)
	defer cancel()
	_ = n.registration.Ready(ctx) // it serves either way
}

// Drain takes the node off the registry, and returns when callers have had time
// to notice. Then stop listening, and finish the requests in progress.
func (n *Node) Drain() {
	if n.registration == nil {
		return
	}
	ctx, cancel := clock.WithTimeout(n.life, kv.CallTimeout)
	defer cancel()
	if err := n.registration.Drain(ctx); err != nil {
		n.env.Logger.Warn("still listed until the lease runs out", "error", err)
	}
	_ = clock.Sleep(n.life, drainNotice) // a node that is killed has nothing left to wait for
}
