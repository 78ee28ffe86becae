package replay

import (
	"context"
	"sync/atomic"
	"testing"
)

func TestEachCallsEveryNumberOnceBetweenRuns(t *testing.T) {
	setProcs(t, 4)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		b := layeredPass(16, 4, 2, 4)
		r := b.runner(t, Config{Schedule: s})
		c := newChecker(b, r)
		for _, n := range []int{0, 1, 1000} {
			calls := make([]atomic.Int32, n)
			err := r.Each(context.Background(), bodyFunc(func(_, i int) error {
				calls[i].Add(1)
				return nil
			}), n)
			for i := range calls {
				if err != nil || calls[i].Load() != 1 {
					t.Fatalf("%d of %d was called %d times (%v)", i, n, calls[i].Load(), err)
				}
			}
			c.complete(t, r, nil)
		}
	})
}
