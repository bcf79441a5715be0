// Package cluster holds what the instances of the shop share, and the few
// things that its subpackages have in common.
//
//   - kv is a small key-value store with leases, and etcd is the real one.
//   - discovery registers instances in that store and balances across them.
//   - rulestore keeps every version of the rules there.
//   - quota is a rate limit for the whole cluster, and redis is the real one.
//
// Apart from etcd and redis, all of it runs in a testing/synctest bubble and
// behaves the same way on every run.
package cluster

import "context"

// A Link stands for the network between a client and an in-memory server.
//
// It calls serve if the request gets through, and returns nil only if serve
// has returned and the reply got back. It may delay either direction, hang
// until ctx ends, fail at once, or cancel the context it gave to serve. It
// must return when ctx ends.
type Link func(ctx context.Context, serve func(context.Context)) error

// Call makes one request across link. As on a real network, an error does not
// mean that the request had no effect.
func Call[T any](ctx context.Context, link Link, request func(context.Context) (T, error)) (T, error) {
	var (
		reply, none T
		replyErr    error
	)
	if err := ctx.Err(); err != nil {
		return none, err
	}
	if err := link(ctx, func(ctx context.Context) { reply, replyErr = request(ctx) }); err != nil {
		return none, err
	}
	return reply, replyErr
}

// Do is [Call] for a request that returns no value.
func (link Link) Do(ctx context.Context, request func(context.Context) error) error {
	_, err := Call(ctx, link, func(ctx context.Context) (struct{}, error) { return struct{}{}, request(ctx) })
	return err
}
