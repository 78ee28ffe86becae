package replay

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// spinTime is how long a waiter polls before it parks. Waking a parked
	// goroutine on another core takes about half as long.
	spinTime = 200 * time.Microsecond
	// yieldTime is how often a poller lets other goroutines have its core.
	yieldTime = 20 * time.Microsecond
)

// pad keeps its neighbours on different cache lines, and out of the pair of
// lines that processors fetch together.
type pad [128]byte

var origin = time.Now()

// now reads the monotonic clock.
func now() time.Duration { return time.Since(origin) }

// A lot is where workers wait for a condition on atomic variables.
//
// No wake-up is lost. A waiter (1) announces itself in its seat and in the
// count, (2) checks the condition again, and only then (3) parks. A waker
// (a) changes the variables, then (b) reads the count and the seats. Go's
// atomics are sequentially consistent, so either (1) precedes (b) and the
// waker sees the waiter, or (a) precedes (2) and the waiter sees the change.
//
// Whoever clears a seat's flag answers for that announcement: a waker by
// sending one token, the waiter by not parking. A waiter that finds its flag
// already cleared takes the token. So a bell holds one token at most, sending
// never blocks, and no token is left over for a later wait.
type lot struct {
	_     pad
	count atomic.Int32
	_     pad
	seats []seat
}

type seat struct {
	announced atomic.Bool
	bell      chan struct{}
}

func (l *lot) init(workers int) {
	l.seats = make([]seat, workers)
	for i := range l.seats {
		l.seats[i].bell = make(chan struct{}, 1)
	}
}

// wait returns once try has returned true. try is told how long the worker has
// waited, and is not called again after it succeeds.
func (l *lot) wait(worker int, try func(waited time.Duration) bool) {
	s := &l.seats[worker]
	for begin := now(); !spin(begin, try); {
		s.announced.Store(true)
		l.count.Add(1)
		ok := try(now() - begin)
		if ok && s.announced.Swap(false) {
			l.count.Add(-1)
		} else {
			<-s.bell
		}
		if ok {
			return
		}
	}
}

// spin polls try for spinTime and reports whether it succeeded.
func spin(begin time.Duration, try func(waited time.Duration) bool) bool {
	t := now()
	for end, yield := t+spinTime, t+yieldTime; t < end; t = now() {
		if try(t - begin) {
			return true
		}
		if t > yield {
			runtime.Gosched()
			yield = now() + yieldTime
		}
	}
	return false
}

// wake makes the waiters among the first n workers check their conditions.
// While nobody is parked it costs one read of a line that nobody writes.
func (l *lot) wake(n int) {
	if l.count.Load() != 0 {
		l.ring(n)
	}
}

func (l *lot) ring(n int) {
	for i := range l.seats[:n] {
		if s := &l.seats[i]; s.announced.Load() && s.announced.Swap(false) {
			l.count.Add(-1)
			s.bell <- struct{}{}
		}
	}
}
