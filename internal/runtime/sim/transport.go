package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/runtime"
	"github.com/faultshop/faultshop/internal/task"
	"github.com/faultshop/faultshop/resilience/clock"
)

// A transport is one process's way out.
type transport struct {
	caller *process
	links  []*link
	byName map[string]*link
}

func newTransport(from *host, caller *process) *transport {
	t := &transport{caller: caller, links: from.out, byName: map[string]*link{}}
	for _, l := range from.out {
		t.byName[l.to.Name] = l
	}
	return t
}

// Send implements [protocol.Transport].
func (t *transport) Send(ctx context.Context, instance string, r *protocol.Request) (reply protocol.Reply, err error) {
	l := t.to(instance)
	if l == nil {
		return protocol.Reply{}, fmt.Errorf("no link leads to %s", instance)
	}
	caller := ctx.(*task.Context)
	caller.Hop()
	switch {
	case t.caller.killed:
		err = errClosed
	case l.breakable:
		reply, err = l.send(caller, r)
	case l.to.running == nil:
		err = l.nobodyThere()
	default:
		// Nothing can come between the two, so the callee serves on the caller's task, and its answer comes in one piece.
		serving := caller.Remote(cmp.Or(r.Patience, clock.Forever))
		reply = l.to.running.handler.Serve(serving, r)
		if serving.Err() != nil {
			reply, err = protocol.Reply{}, cmp.Or(ctx.Err(), protocol.ErrSilent)
		} else if reply.Status == 0 {
			err = errClosed
		}
		serving.Release()
	}
	caller.Hop()
	return reply, err
}

// to returns the link to an instance, or nil.
func (t *transport) to(instance string) *link {
	if len(t.links) > shortList {
		return t.byName[instance]
	}
	for _, l := range t.links {
		if l.to.Name == instance {
			return l
		}
	}
	return nil
}

// shortList is as many links as are quicker to look through than to look up.
const shortList = 8

// send makes an HTTP call on a connection.
func (l *link) send(ctx *task.Context, r *protocol.Request) (protocol.Reply, error) {
	for {
		c, err := l.connect()
		if err != nil {
			return protocol.Reply{}, err
		}
		if c.call == nil {
			c.call = new(httpCall)
		}
		call := c.call
		*call, c.exchanges = httpCall{sent: *r, host: l.to.Name}, c.exchanges[:0]
		call.message, call.patience = call, r.Patience
		err = c.carry(ctx, &call.exchange)
		reused := c.reused
		l.release(c, err == nil && !r.Close)
		switch {
		case err == nil:
			r.Notes = call.sent.Notes
			return call.reply, nil
		case call.received > 0 && call.received >= call.headSize:
			return protocol.Reply{Status: call.reply.Status}, err
		case r.Replay && reused && errors.Is(err, errClosed) && !r.IsWrite():
			continue // net/http's rule for sending a request again without being asked
		}
		return protocol.Reply{}, err
	}
}

// An httpCall is a message between two services.
type httpCall struct {
	exchange
	host  string
	sent  protocol.Request
	reply protocol.Reply
	// These are 0 until a toxic asks. headSize is the answer's, without its body.
	requestSize, replySize, headSize int
}

func (c *httpCall) serve(ctx context.Context, callee *process) (answered, last bool) {
	last = c.sent.Close // the handler may change the request
	c.reply = callee.handler.Serve(ctx, &c.sent)
	return c.reply.Status != 0, last
}

// size is what net/http would put on the wire. nginx adds a few bytes of its own.
func (c *httpCall) size(stream string) int {
	if stream == runtime.Upstream {
		if c.requestSize == 0 {
			c.requestSize = requestSize(c.sent.HTTP(c.host))
		}
		return c.requestSize
	}
	if c.replySize == 0 {
		header := http.Header{"Date": {http.TimeFormat}}
		body := c.reply.Encode(&c.sent, header)
		header.Set("Content-Length", strconv.Itoa(len(body)))
		if c.sent.Close {
			header.Set("Connection", "close")
		}
		c.headSize = len("HTTP/1.1 200 \r\n") + len(http.StatusText(c.reply.Status)) + headerSize(header)
		c.replySize = c.headSize + len(body)
	}
	return c.replySize
}

func requestSize(r *http.Request) int {
	const frame = len("  HTTP/1.1\r\nHost: \r\nUser-Agent: Go-http-client/1.1\r\n")
	return frame + len(r.Method) + len(r.URL.RequestURI()) + len(r.URL.Host) + headerSize(r.Header) + int(r.ContentLength)
}

func headerSize(h http.Header) int {
	size := len("\r\n")
	for name, values := range h {
		for _, value := range values {
			size += len(name) + len(": \r\n") + len(value)
		}
	}
	return size
}
