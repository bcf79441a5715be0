package serve

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"

	"github.com/faultshop/faultshop/cluster/etcd"
	"github.com/faultshop/faultshop/cluster/kv"
	"github.com/faultshop/faultshop/internal/runtime/node"
	"github.com/faultshop/faultshop/internal/runtime/program"
	"github.com/faultshop/faultshop/internal/runtime/sidecar"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// An Agent is a node that serves nothing itself. It starts the user's program, which listens
// on the node's address, and does for it what the program knows nothing of.
type Agent struct {
	program.Program
	// Exec is the command line up to the program's Args.
	Exec []string `json:"exec"`
	// HTTPCaller names a caller that can speak only HTTP, if there is one.
	HTTPCaller string `json:"http_caller,omitempty"`
}

// runAgent keeps the program in the registry. Whatever kills or pauses one does the same to the other.
func (s *server) runAgent(ctx context.Context, serve func() error) error {
	store, err := etcd.NewClient(s.proxyFor(s.store(topology.Etcd)))
	if err != nil {
		return err
	}
	defer store.Close()
	life, end := context.WithCancel(context.Background())
	defer end()
	process, err := s.startProgram(life, store)
	if err != nil {
		return err
	}
	defer process.Kill()
	context.AfterFunc(process.Ended, func() { s.fail(context.Cause(process.Ended)) })

	n := node.NewRegistrar(life, s.Spec, node.Env{Store: store, Logger: s.log})
	// Faults and rules mean nothing to the program. The checks know that they did not land.
	s.admin.HandleFunc("POST "+ControlPath, func(http.ResponseWriter, *http.Request) {})
	s.admin.Handle("POST "+InspectPath, inspect(s.newProgramProber().inspect, s.Spec.Secret))
	started := make(chan struct{})
	go func() {
		defer close(started)
		if err := s.awaitProgram(ctx); err == nil {
			n.Join()
		} else if ctx.Err() == nil {
			s.fail(err)
		}
	}()
	// A run waits for its programs to begin with. Later, the time that one takes to start is part of the run.
	if s.Spec.Original() {
		<-started
	}
	if err := serve(); err != nil {
		return err
	}
	<-started
	n.Drain()
	process.Stop(s.supervised, node.DrainTimeout)
	return nil
}

func (s *server) startProgram(life context.Context, store kv.Store) (*sidecar.Process, error) {
	callees := map[string]string{}
	for _, role := range s.Spec.Nodes.ServicesCalledBy(s.Spec.Instance) {
		address, err := s.addressOf(life, store, role)
		if err != nil {
			return nil, err
		}
		callees[role] = address
	}
	variables := program.NewVariables(s.Listen, callees)
	line := slices.Concat(s.Agent.Exec, variables.Expand(s.Agent.Args))
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = s.Agent.Dir
	cmd.Env = append(cmd.Environ(), variables.Environ(s.Agent.Env)...)
	return sidecar.Start(cmd, s.streams.Err)
}

// addressOf returns where the program reaches a callee: its link, or a relay to the links of its instances.
func (s *server) addressOf(life context.Context, store kv.Store, role string) (string, error) {
	if instances := s.Spec.Nodes.Named(role); len(instances) == 1 {
		return s.proxyFor(instances[0].Name), nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	resolver := s.Spec.Resolver(life, store, role, nil)
	pick := func() string {
		if instance := resolver.Pick(); instance != nil {
			return s.proxyFor(instance.Address)
		}
		return nowhere
	}
	go func() { s.fail(sidecar.Relay(listener, pick)) }()
	return listener.Addr().String(), nil
}

// awaitProgram returns when the program can take calls.
func (s *server) awaitProgram(ctx context.Context) error {
	patience := cmp.Or(s.Agent.StartTimeout, program.StartTimeout)
	waiting, cancel := context.WithTimeoutCause(s.failed, patience,
		fmt.Errorf("your program has accepted no connection on %s ($LISTEN_ADDR) in %s", s.Listen, patience))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	if err := sidecar.AwaitListening(waiting, s.Listen); err != nil {
		return err
	}
	if caller := s.Agent.HTTPCaller; caller != "" && s.Spec.Original() && sidecar.RefusesHTTP(s.Listen) {
		return fmt.Errorf("your program does not answer HTTP/1.1, which is all that %s speaks; only another program can call it", caller)
	}
	return nil
}
