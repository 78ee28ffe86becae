package replay

import (
	"context"
	"sync/atomic"
	"time"
)

// Each has the crew call body once for each number below n, in any order. It is for
// short work before a run, and ends and allocates as [Runner.Run] does.
func (r *Runner) Each(ctx context.Context, body Body, n int) error {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.loose.n = int64(n)
	return r.run(ctx, &r.loose, body, nil)
}

// counter is the policy for tasks that depend on nothing.
type counter struct {
	n    int64
	_    pad
	next atomic.Int64
	_    pad
}

func (c *counter) reset() { c.next.Store(0) }

func (c *counter) take(int, time.Duration) int {
	if task := c.next.Add(1) - 1; task < c.n {
		return int(task)
	}
	return exhausted
}

func (c *counter) finish(int, int) {}
