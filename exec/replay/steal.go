package replay

import (
	"sync/atomic"
	"time"

	"github.com/fmmplan/fmm/plan"
)

// steal is work stealing. A worker goes on with the most urgent task that its
// last one made ready, whose input is in its cache, and stacks the others. One
// that runs dry takes the oldest task of the nearest worker that has any.
type steal struct {
	dataflow
	deques []deque
}

// deque is Chase and Lev's, with room for the whole pass so that it never wraps.
type deque struct {
	top    atomic.Int32 // where thieves take
	_      pad
	bottom atomic.Int32 // where the owner pushes and pops
	tasks  []atomic.Int32
	_      pad
	kept   int // the owner's next task, which skips the deque, or blocked
	_      pad
}

func newSteal(slots []plan.Slot, graph *plan.Graph, workers int) *steal {
	s := &steal{deques: make([]deque, workers)}
	s.init(slots, graph)
	for i := range s.deques {
		s.deques[i].tasks = make([]atomic.Int32, len(slots))
	}
	return s
}

func (s *steal) reset() {
	for i := range s.deques {
		q := &s.deques[i]
		q.top.Store(0)
		q.bottom.Store(0)
		q.kept = blocked
	}
	s.restart(len(s.deques), func(worker int, task int32) { s.deques[worker].push(task) })
}

func (s *steal) take(worker int, _ time.Duration) int {
	own := &s.deques[worker]
	if task := own.kept; task >= 0 {
		own.kept = blocked
		return task
	}
	task := own.pop()
	for i := 1; task < 0 && i < len(s.deques); i++ {
		task = s.deques[(worker+i)%len(s.deques)].steal()
	}
	if task < 0 {
		return s.nothing()
	}
	return task
}

func (s *steal) finish(worker, task int) {
	own := &s.deques[worker]
	s.release(task, func(ready int32) {
		if own.kept >= 0 {
			own.push(int32(own.kept))
		}
		own.kept = int(ready)
	})
}

func (q *deque) push(task int32) {
	b := q.bottom.Load()
	q.tasks[b].Store(task)
	q.bottom.Store(b + 1)
}

func (q *deque) pop() int {
	b := q.bottom.Load() - 1
	if q.top.Load() > b {
		return blocked
	}
	q.bottom.Store(b)
	t := q.top.Load()
	if t < b {
		return int(q.tasks[b].Load())
	}
	won := t == b && q.top.CompareAndSwap(t, t+1) // the last task: race the thieves for it
	q.bottom.Store(b + 1)
	if !won {
		return blocked
	}
	return int(q.tasks[b].Load())
}

func (q *deque) steal() int {
	for {
		t := q.top.Load()
		if t >= q.bottom.Load() {
			return blocked
		}
		if task := q.tasks[t].Load(); q.top.CompareAndSwap(t, t+1) {
			return int(task)
		}
	}
}
