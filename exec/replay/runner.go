package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fmmplan/fmm/plan"
)

// Body is the work of the tasks.
type Body interface {
	// Do runs one task. Calls with the same worker never overlap.
	Do(worker, task int) error
}

// ErrClosed is the result of running a closed Runner.
var ErrClosed = errors.New("the runner is closed")

// PanicError is the result of a run in which a task panicked.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("a task panicked: %v\n%s", e.Value, e.Stack) }

// What a policy's take returns in place of a task.
const (
	blocked   = -1 // nothing to run until another task finishes
	exhausted = -2 // nothing more to run in this pass
)

// A policy hands out the tasks of one run after another. It must let any one
// worker finish the pass alone, because the others may arrive late or never.
type policy interface {
	// reset begins a run. No worker is in the previous one.
	reset()
	// take claims a task whose predecessors have finished, for a worker that
	// has been idle for the given time.
	take(worker int, idle time.Duration) int
	// finish publishes the end of a task that the worker took.
	finish(worker, task int)
}

// The gate counts the helpers that are inside a run, in its low bits. They can
// enter only while it is open, so once it is shut and empty the caller has the
// Runner to itself.
const (
	gateOpen = 1 << 23
	gateRun  = 1 << 24 // the bits from here up number the run
)

// Runner runs one pass any number of times. Its goroutines last until Close.
type Runner struct {
	pass    *plan.Pass
	graph   *plan.Graph
	cfg     Config
	workers int
	turn    sync.Mutex       // held by Run and Close
	pinErr  error            // why a helper could not be pinned
	enders  []func(task int) // for each worker, what it gives to a Poller

	// Written only while the gate is shut and empty.
	active  int // the workers that planned was made for
	planned policy
	loose   counter
	policy  policy // of the run under way: one of those two
	body    Body
	cancel  <-chan struct{}
	record  []plan.Slot
	start   time.Duration
	_       pad

	stopped atomic.Bool
	err     error // written by whoever sets stopped
	closed  atomic.Bool
	_       pad
	gate    atomic.Uint64

	resting lot // helpers between runs
	waiting lot // workers within a run
	leaving lot // the caller, until the gate is empty
}

// New prepares to run pass, whose dependencies are in graph. Neither may change
// afterwards.
func New(pass *plan.Pass, graph *plan.Graph, cfg Config) *Runner {
	cfg.CPUs = slices.Clone(cfg.CPUs)
	r := &Runner{pass: pass, graph: graph, cfg: cfg, workers: cfg.workers(pass)}
	r.resting.init(r.workers)
	r.waiting.init(r.workers)
	r.leaving.init(1)
	r.fit()
	for w := 0; w < r.workers && cfg.Pending; w++ {
		r.enders = append(r.enders, func(task int) { r.policy.finish(w, task) })
	}
	pinned := make(chan error)
	for w := 1; w < r.workers; w++ {
		go r.help(w, pinned)
		if err := <-pinned; err != nil {
			r.pinErr = err
		}
	}
	return r
}

// Workers bounds the worker numbers that a Body sees.
func (r *Runner) Workers() int { return r.workers }

// fit makes the policy for as many workers as can run at once.
func (r *Runner) fit() {
	n := r.workers
	if n > 1 {
		n = min(n, runtime.GOMAXPROCS(0))
	}
	if n == r.active {
		return
	}
	r.active = n
	slots := r.pass.Slots
	if r.cfg.Pending && r.cfg.Schedule != Static {
		slots = urgentSinks(r.pass, r.graph)
	}
	switch r.cfg.Schedule {
	case Dynamic:
		r.planned = newDynamic(slots, r.graph, n)
	case Steal:
		r.planned = newSteal(slots, r.graph, n)
	default:
		r.planned = newStatic(slots, r.graph, n, r.cfg.Pending)
	}
}

// Run does every task once, with the caller as worker 0. If record is not nil
// it has one slot for each task, and receives the worker and the measured times.
//
// The first error, panic (as a [*PanicError]) or cancellation stops the run.
// Run returns only when no task is running, keeps no reference to its
// arguments, and can then be called again. Concurrent calls take turns. It
// allocates only if GOMAXPROCS has changed the number of workers.
func (r *Runner) Run(ctx context.Context, body Body, record []plan.Slot) error {
	r.turn.Lock()
	defer r.turn.Unlock()
	return r.run(ctx, nil, body, record)
}

// run hands out tasks by a policy, or if that is nil by the pass's.
func (r *Runner) run(ctx context.Context, by policy, body Body, record []plan.Slot) (err error) {
	switch {
	case r.closed.Load():
		return ErrClosed
	case r.pinErr != nil:
		return r.pinErr
	case record != nil && len(record) != len(r.pass.Slots):
		return fmt.Errorf("the record has %d slots for %d tasks", len(record), len(r.pass.Slots))
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if len(r.cfg.CPUs) > 0 {
		var before affinity
		if err := before.pin(r.cfg.CPUs[0]); err != nil {
			return err
		}
		defer before.restore()
	}
	r.fit()
	r.policy = cmp.Or(by, r.planned)
	r.policy.reset()
	r.body, r.cancel, r.record = body, ctx.Done(), record
	if record != nil {
		r.start = now()
	}
	if r.active > 1 {
		r.gate.Add(gateRun + gateOpen)
		r.resting.wake(r.active)
	}
	defer func() { err = r.end(ctx) }()
	r.work(0)
	return nil
}

// end waits for the helpers to leave, and gives the result of the run.
func (r *Runner) end(ctx context.Context) error {
	if r.active > 1 && r.gate.Add(^uint64(gateOpen-1))%gateOpen != 0 {
		r.leaving.wait(0, func(time.Duration) bool { return r.gate.Load()%gateOpen == 0 })
	}
	r.body, r.cancel, r.record = nil, nil, nil
	if !r.stopped.Load() {
		return nil
	}
	err := r.err
	r.err = nil
	r.stopped.Store(false)
	if err == nil {
		return ctx.Err()
	}
	return err
}

// Close waits for a run in progress and dismisses the workers. It may be called
// more than once.
func (r *Runner) Close() {
	r.turn.Lock()
	defer r.turn.Unlock()
	r.closed.Store(true)
	r.resting.wake(r.workers)
}

// help is the life of every worker but the first.
func (r *Runner) help(worker int, pinned chan<- error) {
	var err error
	if cpus := r.cfg.CPUs; len(cpus) > 0 {
		// Never restored: the thread ends with the goroutine.
		err = new(affinity).pin(cpus[worker%len(cpus)])
	}
	pinned <- err
	var last uint64
	for {
		entered := false
		r.resting.wait(worker, func(time.Duration) bool {
			for g := r.gate.Load(); g&gateOpen != 0 && g/gateRun != last; g = r.gate.Load() {
				if r.gate.CompareAndSwap(g, g+1) {
					last, entered = g/gateRun, true
					return true
				}
			}
			return r.closed.Load()
		})
		if !entered {
			return
		}
		r.visit(worker)
	}
}

// visit is a helper's part in a run that it has entered.
func (r *Runner) visit(worker int) {
	defer func() {
		r.gate.Add(^uint64(0))
		r.leaving.wake(1)
	}()
	if worker < r.active {
		r.work(worker)
	}
}

// work runs tasks until none is left to take or the run is stopped.
func (r *Runner) work(worker int) {
	returned := false
	defer func() {
		if !returned {
			r.stop(&PanicError{Value: recover(), Stack: debug.Stack()})
		}
	}()
	if r.cfg.Pending && r.policy == r.planned {
		if err := r.poll(worker, r.body.(Poller)); err != nil {
			r.stop(err)
		}
		returned = true
		return
	}
	for task := r.next(worker); task >= 0; task = r.next(worker) {
		if err := r.do(worker, task); err != nil || r.cancelled() {
			r.stop(err)
			break
		}
		r.policy.finish(worker, task)
		r.waiting.wake(r.active)
	}
	returned = true
}

// next waits for a task, and returns a negative number if none will come.
func (r *Runner) next(worker int) int {
	if r.stopped.Load() {
		return exhausted
	}
	task := r.policy.take(worker, 0)
	if task == blocked {
		r.waiting.wait(worker, func(idle time.Duration) bool {
			if r.stopped.Load() {
				return true
			}
			task = r.policy.take(worker, idle)
			return task != blocked
		})
	}
	return task
}

// cancelled is asked after each task. A worker is blocked only while another is
// running a task, so sleepers need not watch the context.
func (r *Runner) cancelled() bool {
	select {
	case <-r.cancel:
		return true
	default:
		return false
	}
}

func (r *Runner) do(worker, task int) error {
	if r.record == nil {
		return r.body.Do(worker, task)
	}
	start := now()
	err := r.body.Do(worker, task)
	r.record[task] = plan.Slot{Lane: int32(worker), Start: int64(start - r.start), End: int64(now() - r.start)}
	return err
}

// stop ends the run with err, or with the context's error if err is nil.
func (r *Runner) stop(err error) {
	if r.stopped.CompareAndSwap(false, true) {
		r.err = err
	}
	r.waiting.wake(r.active)
}
