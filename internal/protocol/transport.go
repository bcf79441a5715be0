package protocol

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"
)

// MaxReplyBody is the largest answer that a node reads from another.
const MaxReplyBody = 1 << 20

var errTooLarge = fmt.Errorf("the response is larger than the limit of %d KiB", MaxReplyBody>>10)

// HTTPTransport sends requests over HTTP, with the instance's name as the host.
type HTTPTransport struct{ http.RoundTripper }

// Send implements [Transport]. If the answer breaks off after its headers, the error comes with its status.
func (t HTTPTransport) Send(ctx context.Context, instance string, r *Request) (Reply, error) {
	if r.Patience == 0 {
		return t.exchange(ctx, r.HTTP(instance), func() {})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(r.Patience, func() { cancel(ErrSilent) })
	defer silence.Stop()
	reply, err := t.exchange(ctx, r.HTTP(instance), func() { silence.Reset(r.Patience) })
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

// exchange calls heard as each piece of the answer comes.
func (t HTTPTransport) exchange(ctx context.Context, out *http.Request, heard func()) (Reply, error) {
	answer, err := t.RoundTrip(out.WithContext(ctx))
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return Reply{}, fmt.Errorf("%w: %w", ErrUnsent, err)
	} else if err != nil {
		return Reply{}, err
	}
	defer answer.Body.Close()
	body, err := io.ReadAll(io.LimitReader(watched{answer.Body, heard}, MaxReplyBody+1))
	if len(body) > MaxReplyBody {
		err = errTooLarge
	}
	if deadline, ok := ctx.Deadline(); ok && time.Now().After(deadline) {
		<-ctx.Done() // the answer is late, although the deadline's timer has yet to go off
		err = ctx.Err()
	}
	if err != nil {
		return Reply{Status: answer.StatusCode}, err
	}
	return Reply{Status: answer.StatusCode, Body: &Raw{answer.Header, body}}.Tagged(Get(answer.Header, Degraded)), nil
}

type watched struct {
	io.Reader
	heard func()
}

func (w watched) Read(p []byte) (int, error) {
	w.heard()
	return w.Reader.Read(p)
}
