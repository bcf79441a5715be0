package local

import (
	"context"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/runtimes"
	"github.com/faultshop/faultshop/internal/runtimes/wired"
	"github.com/faultshop/faultshop/internal/serve"
)

// WithProduct returns the runtime with the user's own program as each instance of product.
func WithProduct(program serve.Program) runtimes.Runtime {
	return runtimes.Runtime{Name: Name, OwnProduct: true, Launch: func(ctx context.Context, plan runtimes.Plan) (runtimes.Stack, error) {
		h, err := hostFor(ctx, plan)
		if err != nil {
			return nil, err
		}
		return wired.Launch(ctx, ownHost{h, program}, plan)
	}}
}

type ownHost struct {
	wired.Host
	program serve.Program
}

func (h ownHost) Start(ctx context.Context, c wired.Command) (wired.Process, error) {
	if c.Spec.Role == protocol.Product {
		c.Program = &h.program
	}
	return h.Host.Start(ctx, c)
}
