package upstream

import (
	"context"
	"slices"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/resilience/balance"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/resilience/outlier"
	"github.com/faultshop/faultshop/rules"
)

// A balancer chooses instances by how their calls go. A client that only takes turns has none, and asks its resolver.
type balancer struct {
	policy   balance.Policy
	hosts    *balance.Balancer
	outliers *outlier.Detector // may be nil
}

// keepBalancer returns the balancer for a rule. It still counts the calls in progress, and keeps its ejections if their rule is the same.
func (s Service) keepBalancer(old *balancer, rule rules.Call, origin time.Time) *balancer {
	if !rule.Balances() && rule.Outliers == nil {
		return nil
	}
	next := &balancer{policy: rule.Balance, hosts: new(balance.Balancer)}
	if old != nil {
		next.hosts, next.outliers = old.hosts, old.outliers
	}
	switch {
	case rule.Outliers == nil:
		next.outliers = nil
	case next.outliers == nil || next.outliers.Config() != rule.Outliers.Config(origin):
		next.outliers = outlier.New(rule.Outliers.Config(origin), s.reportEjection)
	}
	return next
}

func (s Service) reportEjection(c outlier.Change) {
	kind := event.Returned
	if c.Ejected {
		kind = event.Ejected
	}
	s.Sink.Emit(event.Event{Kind: kind, At: c.At, Dependency: s.Name, Detail: c.Host})
}

// pick chooses among the instances that are not ejected. Those that were tried sit out, unless that leaves none.
func (b *balancer) pick(now time.Time, instances []discovery.Instance, tried []string, source random.Source) *discovery.Instance {
	usable := b.usable(now, instances)
	if len(usable) == 0 {
		return nil
	}
	untried := slices.DeleteFunc(slices.Clone(usable), func(h balance.Host) bool { return slices.Contains(tried, h.Name) })
	if len(untried) > 0 {
		usable = untried
	}
	picked := b.hosts.Pick(b.policy, usable, func() float64 {
		source = source.N(0)
		return source.Float()
	})
	return &instances[slices.IndexFunc(instances, func(i discovery.Instance) bool { return i.Name == picked.Name })]
}

func (b *balancer) usable(now time.Time, instances []discovery.Instance) []balance.Host {
	names := make([]string, len(instances))
	for i, instance := range instances {
		names[i] = instance.Name
	}
	if b.outliers != nil {
		names = b.outliers.Usable(now, names)
	}
	hosts := make([]balance.Host, 0, len(names))
	for _, instance := range instances { // both lists are in the same order
		if len(hosts) < len(names) && instance.Name == names[len(hosts)] {
			hosts = append(hosts, balance.Host{Name: instance.Name, Weight: instance.Weight})
		}
	}
	return hosts
}

// done ends an attempt that pick began. One that its caller gave up says nothing of the instance.
func (b *balancer) done(ctx context.Context, instance *discovery.Instance, reply protocol.Reply) {
	b.hosts.Done(balance.Host{Name: instance.Name})
	if b.outliers == nil || reply.Status == 0 && ctx.Err() != nil {
		return
	}
	outcome := outlier.Success
	switch kind := rules.FailureOfStatus(reply.Status); {
	case reply.Status == 0, kind.Has(rules.Status502 | rules.Status503 | rules.Status504):
		outcome = outlier.GatewayError
	case kind.Has(rules.Status5xx):
		outcome = outlier.Error
	}
	b.outliers.Record(clock.Now(ctx), instance.Name, outcome)
}
