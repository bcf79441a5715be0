package nginx

import (
	"fmt"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/rules"
)

// settings are what both implementations make of the arguments of Apply.
type settings struct {
	rules.Nginx
	Gateways []server
}

// A server is one line of nginx's upstream block.
type server struct {
	Address string
	Weight  int
}

func newSettings(r rules.Nginx, gateways []discovery.Instance) (settings, error) {
	if err := validate(r); err != nil {
		return settings{}, fmt.Errorf("nginx rules: %w", err)
	}
	s := settings{Nginx: r}
	for _, g := range gateways {
		s.Gateways = append(s.Gateways, server{g.Address, min(max(g.Weight, 1), discovery.MaxWeight)})
	}
	return s, nil
}

// validate also covers rules that were built in Go, and so were never parsed.
func validate(r rules.Nginx) error {
	if r.Timeout <= 0 || r.FailTimeout <= 0 || r.LimitConn < 0 || r.MaxFails < 0 {
		return fmt.Errorf("timeout (%s) and fail_timeout (%s) must be positive, and limit_conn (%d) and max_fails (%d) not negative",
			r.Timeout, r.FailTimeout, r.LimitConn, r.MaxFails)
	}
	if r.Retry != nil && r.Retry.Attempts < 1 {
		return fmt.Errorf("retry needs at least 1 attempt, not %d", r.Retry.Attempts)
	}
	if l := r.LimitReq; l != nil {
		if l.Key != "address" && l.Key != "global" {
			return fmt.Errorf("the key of limit_req must be address or global, not %q", l.Key)
		}
		if l.PerMinute() < 1 || l.Burst < 0 {
			return fmt.Errorf("limit_req needs a rate of at least 1 a minute and a burst of at least 0, not %s and %d", l.Rate, l.Burst)
		}
		if err := l.Validate(); err != nil {
			return err
		}
	}
	return r.Validate()
}

// connRetryAfter is the advice after a rejection by limit_conn. Nobody knows
// when a request in progress will end, so it is the least that the header can say.
const connRetryAfter = time.Second

// HealthPath is answered by nginx itself, with 204, whatever the limits say.
const HealthPath = "/nginx-health"
