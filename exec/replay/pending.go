package replay

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/plan"
)

// ErrPending is what Do returns, under [Config.Pending], for a task that has been
// started and ends elsewhere. Its worker goes on, and a later Poll ends it.
var ErrPending = errors.New("the task ends later")

// Activity is the outcome of a poll.
type Activity uint8

// The activities, in rising order: of two pollers together, the greater counts.
const (
	Quiet   Activity = iota // nothing is under way
	Waiting                 // something is, so the run must go on
	Worked                  // something has just advanced
)

// A Poller is a Body with business outside the crew, such as messages.
type Poller interface {
	Body
	// Poll advances that business, and calls end for each pending task that is
	// complete. Workers call it after each task and while they wait, side by side.
	// If idle is set, the worker has no task to run.
	Poll(worker int, idle bool, end func(task int)) (Activity, error)
}

// poll is work for a Poller. Nobody would wake a parked worker for an event
// outside, so workers only nap. None leaves until the poller is quiet: whoever
// leaves a task pending is therefore still there to end it.
func (r *Runner) poll(worker int, poller Poller) error {
	end := r.enders[worker]
	var idle, since time.Duration
	for !r.stopped.Load() {
		task := r.policy.take(worker, idle)
		if task >= 0 {
			if err := r.do(worker, task); err == nil {
				end(task)
			} else if err != ErrPending {
				return err
			}
		}
		activity, err := poller.Poll(worker, task == exhausted || task == blocked && idle >= patience, end)
		switch {
		case err != nil:
			return err
		case r.cancelled():
			r.stop(nil)
		case task == exhausted && activity == Quiet:
			return nil
		case task >= 0:
			idle = 0
		case idle == 0:
			idle, since = 1, now()
		case activity == Worked:
			idle, since = max(idle, patience), now()-patience
		default:
			if idle = max(1, now()-since); idle > spinTime {
				parallel.Nap()
			} else if idle > yieldTime {
				runtime.Gosched()
			}
		}
	}
	return nil
}

// urgentSinks returns slots in which each task without successors lasts until the
// end of the pass. What follows such a task lies outside, and a run-time
// scheduler would otherwise leave it for last.
func urgentSinks(pass *plan.Pass, graph *plan.Graph) []plan.Slot {
	slots, makespan := slices.Clone(pass.Slots), pass.Makespan()
	for t := range slots {
		slots[t].End = makespan
	}
	for _, t := range graph.Pred {
		slots[t].End = pass.Slots[t].End
	}
	return slots
}
