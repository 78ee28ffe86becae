package trace

import (
	"errors"
	"fmt"
	"math"

	"github.com/fmmplan/fmm/plan"
)

// The limits of a trace.
const (
	MaxLanes     = 1 << 14
	MaxFileBytes = 1 << 30
	maxTime      = 1e14 // nanoseconds: over a day, and exact as microseconds in a float64
)

// Validate reports the first inconsistency in t. The rest of this package, and
// package diff, take a trace that passes.
func (t *Trace) Validate() error {
	n := len(t.Tasks)
	switch {
	case t.Source != Predicted && t.Source != Measured && t.Source != Simulated:
		return fmt.Errorf("the source %.40q is not predicted, measured or simulated", t.Source)
	case len(t.Lanes) < 1 || len(t.Lanes) > MaxLanes:
		return fmt.Errorf("%d lanes; a trace has 1 to %d", len(t.Lanes), MaxLanes)
	case len(t.Planned) != n || len(t.Slots()) != n || t.Work != nil && len(t.Work) != n:
		return fmt.Errorf("%d tasks, but %d planned slots, %d actual slots and %d counts of work", n, len(t.Planned), len(t.Actual), len(t.Work))
	case t.Source == Predicted && t.Actual != nil:
		return errors.New("a prediction has no actual times")
	case t.Graph == nil || t.Graph.Len() != n || t.Graph.First[0] != 0 || int(t.Graph.First[n]) != len(t.Graph.Pred) || len(t.Graph.Bytes) != len(t.Graph.Pred):
		return fmt.Errorf("the graph is not one of %d tasks", n)
	}
	for i := range t.Tasks {
		if err := t.validateTask(i); err != nil {
			return fmt.Errorf("task %d: %w", i, err)
		}
	}
	for i, x := range t.Transfers {
		if x.Task < 0 || int(x.Task) >= n || x.Bytes < 0 || !validTimes(x.Start, x.End) {
			return fmt.Errorf("transfer %d: %d bytes of task %d from %d to %d ns is out of range", i, x.Bytes, x.Task, x.Start, x.End)
		}
	}
	return nil
}

func validTimes(start, end int64) bool { return 0 <= start && start <= end && end <= maxTime }

func (t *Trace) validateTask(i int) error {
	slot, g := t.Slots()[i], t.Graph
	for _, s := range []plan.Slot{t.Planned[i], slot} {
		if !validTimes(s.Start, s.End) {
			return fmt.Errorf("the time from %d to %d ns is out of range", s.Start, s.End)
		}
	}
	switch {
	case t.Tasks[i].Op >= plan.NumOps:
		return fmt.Errorf("unknown operation %d", t.Tasks[i].Op)
	case t.Planned[i].Lane < plan.Floating:
		return fmt.Errorf("planned for lane %d", t.Planned[i].Lane)
	case int(slot.Lane) >= len(t.Lanes) || slot.Lane < 0 && t.Source != Predicted:
		return fmt.Errorf("lane %d is not one of the %d lanes", slot.Lane, len(t.Lanes))
	case g.First[i] > g.First[i+1] || int(g.First[i+1]) > len(g.Pred):
		return errors.New("its edges are out of range")
	}
	for e := g.First[i]; e < g.First[i+1]; e++ {
		if p := g.Pred[e]; p < 0 || int(p) >= i || g.Bytes[e] < 0 {
			return fmt.Errorf("it reads %d bytes of task %d, which must be an earlier one", g.Bytes[e], p)
		}
	}
	if t.Work != nil {
		for u, count := range t.Work[i] {
			if !(count >= 0 && count <= math.MaxFloat64) {
				return fmt.Errorf("%g units of %v", count, plan.Unit(u))
			}
		}
	}
	return nil
}
