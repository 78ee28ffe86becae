package replay

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fmmplan/fmm/plan"
)

// bytesPerNanosecond is the rate assumed for reading what another worker wrote.
const bytesPerNanosecond = 16

// dynamic follows StarPU's dmdas. A task that becomes ready joins the queue of
// the worker predicted to finish it first, counting that worker's backlog and
// the input that it would fetch from the others. Queues are served by priority.
// Beyond dmdas, a worker whose queue is empty serves another's, so that a wrong
// prediction leaves no core idle.
type dynamic struct {
	dataflow
	graph  *plan.Graph
	ranOn  []int32 // the worker of each task that has ended
	queues []queue
}

type queue struct {
	lock    sync.Mutex
	heap    []entry
	size    atomic.Int32 // len(heap), for a look without the lock
	backlog atomic.Int64 // predicted nanoseconds of the tasks queued and running
	_       pad
	local   []int64 // the owner's scratch: bytes of input that each worker wrote
	_       pad
}

type entry struct {
	rank int64
	task int32
}

func (e entry) before(f entry) bool { return e.rank > f.rank || e.rank == f.rank && e.task < f.task }

func newDynamic(slots []plan.Slot, graph *plan.Graph, workers int) *dynamic {
	d := &dynamic{graph: graph, ranOn: make([]int32, len(slots)), queues: make([]queue, workers)}
	d.init(slots, graph)
	for i := range d.queues {
		d.queues[i].heap = make([]entry, 0, len(slots))
		d.queues[i].local = make([]int64, workers, workers+int(gap))
	}
	return d
}

func (d *dynamic) reset() {
	for i := range d.queues {
		q := &d.queues[i]
		q.heap = q.heap[:0]
		q.size.Store(0)
		q.backlog.Store(0)
	}
	d.restart(len(d.queues), d.assign)
}

func (d *dynamic) assign(worker int, task int32) {
	q := &d.queues[worker]
	q.backlog.Add(d.duration[task])
	q.push(entry{d.rank[task], task})
}

func (d *dynamic) take(worker int, _ time.Duration) int {
	for i := range d.queues {
		q := &d.queues[(worker+i)%len(d.queues)]
		if task := q.pop(); task >= 0 {
			if i > 0 {
				q.backlog.Add(-d.duration[task])
				d.queues[worker].backlog.Add(d.duration[task])
			}
			return task
		}
	}
	return d.nothing()
}

func (d *dynamic) finish(worker, task int) {
	d.ranOn[task] = int32(worker)
	d.queues[worker].backlog.Add(-d.duration[task])
	d.release(task, func(ready int32) { d.assign(d.earliest(worker, ready), ready) })
}

// earliest is the worker predicted to finish a task first. Ties go to the
// worker that asks.
func (d *dynamic) earliest(asker int, task int32) int {
	if len(d.queues) == 1 {
		return asker
	}
	local := d.queues[asker].local
	clear(local)
	for e := d.graph.First[task]; e < d.graph.First[task+1]; e++ {
		local[d.ranOn[d.graph.Pred[e]]] += d.graph.Bytes[e]
	}
	best, soonest := asker, int64(math.MaxInt64)
	for i := range d.queues {
		w := (asker + i) % len(d.queues)
		if end := d.queues[w].backlog.Load() - local[w]/bytesPerNanosecond; end < soonest {
			best, soonest = w, end
		}
	}
	return best
}

// push and pop keep a binary heap themselves, as container/heap allocates.
func (q *queue) push(e entry) {
	q.lock.Lock()
	defer q.lock.Unlock()
	i := len(q.heap)
	q.heap = q.heap[:i+1]
	for ; i > 0 && e.before(q.heap[(i-1)/2]); i = (i - 1) / 2 {
		q.heap[i] = q.heap[(i-1)/2]
	}
	q.heap[i] = e
	q.size.Add(1)
}

func (q *queue) pop() int {
	if q.size.Load() == 0 {
		return blocked
	}
	q.lock.Lock()
	defer q.lock.Unlock()
	n := len(q.heap) - 1
	if n < 0 {
		return blocked
	}
	first, last := q.heap[0], q.heap[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && q.heap[child+1].before(q.heap[child]) {
			child++
		}
		if !q.heap[child].before(last) {
			break
		}
		q.heap[i], i = q.heap[child], child
	}
	q.heap[i] = last
	q.heap = q.heap[:n]
	q.size.Add(-1)
	return int(first.task)
}
