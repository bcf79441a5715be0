// Package redis is the real [quota.Server].
//
// Each algorithm is one Lua script, so that reading a count, deciding, writing
// it and setting its expiry are one step that no other caller can come between.
package redis

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	// linger is how long a command may go on after its caller's deadline.
	linger = 500 * time.Millisecond
	// longest bounds every command, with or without a deadline.
	longest = 10 * time.Second

	cachePrefix = "faultshop:cache:"
)

// go-redis has one logger for the process, and writes to it of connections that
// fail. Callers get those errors anyway.
var silenceLibrary = sync.OnceFunc(logging.Disable)

// A Client is a [quota.Server] on a Redis server. Every call returns as soon as
// its context ends, and none is retried: a script whose reply was lost may
// have taken its permit.
type Client struct {
	redis          *goredis.Client
	bucket, window *goredis.Script
}

// NewClient returns a client for the server at host:port, which need not be up yet.
func NewClient(address string) *Client {
	silenceLibrary()
	return &Client{
		redis: goredis.NewClient(&goredis.Options{
			Addr:                  address,
			Dialer:                dial,
			PoolSize:              128,
			MaxRetries:            -1,
			DialTimeout:           time.Second,
			ReadTimeout:           longest,
			ContextTimeoutEnabled: true, // or sockets ignore the context's deadline
			// Each of these would add a round trip to a new connection.
			DisableIdentity:          true,
			MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		}),
		bucket: goredis.NewScript(clockLua + bucketLua),
		window: goredis.NewScript(clockLua + windowLua),
	}
}

// dial never fails, but gives a connection whose first write does. Once go-redis
// has seen as many dials fail as its pool has places, it tries only one a second,
// and so would make an outage up to a second longer than it was.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		nowhere, _ := net.Pipe()
		return failedDial{nowhere, err}, nil
	}
	return conn, nil
}

type failedDial struct {
	net.Conn
	err error
}

func (f failedDial) Write([]byte) (int, error) { return 0, f.err }

// Close ends the connections.
func (c *Client) Close() error { return c.redis.Close() }

// Get implements [quota.Cache].
func (c *Client) Get(ctx context.Context, key string) ([]byte, bool, error) {
	value, err := call(ctx, func(ctx context.Context) ([]byte, error) { return c.redis.Get(ctx, cachePrefix+key).Bytes() })
	if errors.Is(err, goredis.Nil) {
		return nil, false, nil
	}
	return value, err == nil, err
}

// Set implements [quota.Cache].
func (c *Client) Set(ctx context.Context, key string, value []byte, ttl time.Duration) error {
	text := string(value) // The command may outlive this call.
	ttl = max(ttl+time.Millisecond-1, time.Millisecond).Truncate(time.Millisecond)
	_, err := call(ctx, func(ctx context.Context) (string, error) {
		return c.redis.Set(ctx, cachePrefix+key, text, ttl).Result()
	})
	return err
}

// call runs a command, and waits for it no longer than ctx lasts.
//
// The command has a goroutine and a later deadline of its own, for two reasons.
// Cancelling a context does not interrupt a read. And a connection that times
// out is thrown away, while a new one needs a second round trip to say hello:
// on a link that is slow but usable, no call would ever finish again.
func call[T any](ctx context.Context, command func(context.Context) (T, error)) (T, error) {
	var none T
	if err := ctx.Err(); err != nil {
		return none, err
	}
	timeout := longest
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)+linger)
	}
	var (
		reply T
		done  = make(chan error, 1)
	)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
		defer cancel()
		var err error
		reply, err = command(ctx)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		if err != nil {
			return none, fmt.Errorf("redis: %w", err)
		}
		return reply, nil
	}
}
