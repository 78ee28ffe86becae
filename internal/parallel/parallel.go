// Package parallel spreads set-up work over the processors.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// For calls do(i) for each i in [0, n), from as many goroutines as there are
// processors. It starts no further call once ctx ends, and returns ctx's error.
// A panic in any call is raised again in the caller, who can recover from it.
func For(ctx context.Context, n int, do func(i int)) error {
	var next atomic.Int64
	var failure atomic.Pointer[string]
	work := func() {
		defer func() {
			if value := recover(); value != nil {
				report := fmt.Sprintf("%v\n%s", value, debug.Stack())
				failure.CompareAndSwap(nil, &report)
				next.Store(int64(n))
			}
		}()
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) - 1 {
		wg.Go(work)
	}
	work()
	wg.Wait()
	if report := failure.Load(); report != nil {
		panic(*report)
	}
	return ctx.Err()
}
