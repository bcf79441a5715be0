//go:build !unix

package local

import (
	"context"

	"github.com/faultshop/faultshop/internal/runtimes/wired"
)

const supported = false

func newHost(context.Context) (wired.Host, error) { return nil, errUnsupported }
