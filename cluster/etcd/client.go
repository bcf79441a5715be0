// Package etcd is the real [kv.Store]: a client, and a server to embed.
package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/faultshop/faultshop/cluster/kv"
)

// A Client is a [kv.Store] on an etcd server. While the server is unreachable,
// a call waits until its context ends, so give each a deadline.
type Client struct{ etcd *clientv3.Client }

// NewClient returns a client for the server at host:port, which need not be up
// yet. It never asks the server for other addresses, so a proxy stays in the way.
func NewClient(address string) (*Client, error) {
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{address},
		Logger:    zap.NewNop(),
		// Pings find a connection that has died without a word. gRPC allows
		// none more often than this.
		DialKeepAliveTime:    10 * time.Second,
		DialKeepAliveTimeout: kv.CallTimeout,
		DialOptions: []grpc.DialOption{
			grpc.WithNoProxy(),
			// gRPC's own backoff grows to two minutes, which a node would sit
			// out after the server is back.
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: kv.RetryPause / 4, Multiplier: 2, Jitter: 0.2, MaxDelay: kv.RetryPause},
				MinConnectTimeout: kv.CallTimeout,
			}),
		},
	})
	if err != nil {
		return nil, fmt.Errorf("etcd at %s: %w", address, err)
	}
	return &Client{client}, nil
}

// Close ends the connection.
func (c *Client) Close() error { return c.etcd.Close() }

// Get implements [kv.Store].
func (c *Client) Get(ctx context.Context, key string) ([]byte, error) {
	reply, err := c.etcd.Get(ctx, key)
	if err != nil {
		return nil, translate(err)
	}
	if len(reply.Kvs) == 0 {
		return nil, kv.ErrNotFound
	}
	return reply.Kvs[0].Value, nil
}

// List implements [kv.Store].
func (c *Client) List(ctx context.Context, prefix string) ([]kv.Entry, int64, error) {
	return c.list(ctx, prefix, clientv3.WithPrefix())
}

// Keys implements [kv.Store].
func (c *Client) Keys(ctx context.Context, prefix string, after int64) ([]kv.Entry, int64, error) {
	return c.list(ctx, prefix, clientv3.WithPrefix(), clientv3.WithKeysOnly(), clientv3.WithMinModRev(after+1))
}

func (c *Client) list(ctx context.Context, prefix string, options ...clientv3.OpOption) ([]kv.Entry, int64, error) {
	reply, err := c.etcd.Get(ctx, prefix, options...)
	if err != nil {
		return nil, 0, translate(err)
	}
	var entries []kv.Entry
	for _, e := range reply.Kvs {
		entries = append(entries, kv.Entry{Key: string(e.Key), Value: e.Value, Revision: e.ModRevision})
	}
	return entries, reply.Header.Revision, nil
}

// Wait implements [kv.Store].
func (c *Client) Wait(ctx context.Context, prefix string, after int64) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for reply := range c.etcd.Watch(ctx, prefix, clientv3.WithPrefix(), clientv3.WithRev(after+1)) {
		if err := reply.Err(); err != nil || len(reply.Events) > 0 {
			return translate(err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return errors.New("etcd: the watch was closed")
}

// Create implements [kv.Store].
func (c *Client) Create(ctx context.Context, key string, value []byte) error {
	absent := clientv3.Compare(clientv3.CreateRevision(key), "=", 0)
	reply, err := c.etcd.Txn(ctx).If(absent).Then(clientv3.OpPut(key, string(value))).Commit()
	if err == nil && !reply.Succeeded {
		return kv.ErrExists
	}
	return translate(err)
}

// Put implements [kv.Store].
func (c *Client) Put(ctx context.Context, key string, value []byte, lease kv.Lease) error {
	_, err := c.etcd.Put(ctx, key, string(value), clientv3.WithLease(clientv3.LeaseID(lease)))
	return translate(err)
}

// Grant implements [kv.Store].
func (c *Client) Grant(ctx context.Context, ttl time.Duration) (kv.Lease, error) {
	reply, err := c.etcd.Grant(ctx, int64(ttl/time.Second))
	if err != nil {
		return kv.NoLease, translate(err)
	}
	return kv.Lease(reply.ID), nil
}

// Renew implements [kv.Store].
func (c *Client) Renew(ctx context.Context, lease kv.Lease) error {
	_, err := c.etcd.KeepAliveOnce(ctx, clientv3.LeaseID(lease))
	return translate(err)
}

// Revoke implements [kv.Store].
func (c *Client) Revoke(ctx context.Context, lease kv.Lease) error {
	_, err := c.etcd.Revoke(ctx, clientv3.LeaseID(lease))
	return translate(err)
}

func translate(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, rpctypes.ErrLeaseNotFound):
		return kv.ErrLeaseLost
	case errors.Is(err, rpctypes.ErrCompacted):
		return kv.ErrCompacted
	}
	return fmt.Errorf("etcd: %w", err)
}
