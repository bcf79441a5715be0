package task

import "context"

// A fork is one call of Each.
type fork struct {
	f       func(i int)
	next, n int
	// helping counts the other tasks that have yet to finish. The last wakes the waiter.
	helping int
	waiter  *task
	help    func(context.Context)
}

// Each implements [clock.Virtual].
func (c *Context) Each(n, atOnce int, f func(i int)) {
	k := c.s.spareForks.Get()
	if k.help == nil {
		k.help = k.runAsHelper
	}
	k.f, k.next, k.n, k.helping = f, 0, n, max(min(n, atOnce)-1, 0)
	for range k.helping {
		c.s.start(c, k.help)
	}
	k.run()
	if k.helping > 0 {
		k.waiter = c.s.running
		c.process.forever.Park(never)
	}
	k.f, k.waiter = nil, nil
	c.s.spareForks.Put(k)
}

func (k *fork) run() {
	for k.next < k.n {
		k.next++
		k.f(k.next - 1)
	}
}

func (k *fork) runAsHelper(context.Context) {
	k.run()
	if k.helping--; k.helping == 0 && k.waiter != nil {
		k.waiter.Wake()
	}
}
