package parallel

import (
	"context"
	"runtime"
	"sync/atomic"
)

// Ranges cuts [0, n) into ranges of grain indices and hands them all out. Each
// goroutine calls start once, for the body that it runs and the scratch space
// that this body closes over.
func Ranges(n, grain int, start func() func(lo, hi int)) {
	var next atomic.Int64
	claim := func() int { return int(next.Add(int64(grain))) - grain }
	_ = For(context.Background(), min(runtime.GOMAXPROCS(0), (n+grain-1)/grain), func(int) { // never cancelled
		body := start()
		for lo := claim(); lo < n; lo = claim() {
			body(lo, min(lo+grain, n))
		}
	})
}

// Split is [Ranges] for a body that needs no scratch space.
func Split(n, grain int, body func(lo, hi int)) {
	Ranges(n, grain, func() func(lo, hi int) { return body })
}
