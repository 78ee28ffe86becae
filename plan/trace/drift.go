package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan"
)

// KindTime sums the tasks of one operation on one kind of level.
type KindTime struct {
	Op              plan.Op
	Level           string // the kind of level, or ""
	Tasks           int
	Planned, Actual int64 // nanoseconds; equal in a prediction
}

// Name is the operation, and the kind of level if there is one.
func (k KindTime) Name() string {
	if k.Level == "" {
		return k.Op.String()
	}
	return fmt.Sprintf("%v (%s)", k.Op, k.Level)
}

// Compare orders kinds by operation, then by kind of level.
func (k KindTime) Compare(l KindTime) int {
	return cmp.Or(cmp.Compare(k.Op, l.Op), cmp.Compare(k.Level, l.Level))
}

// ByKind sums the tasks' durations, in the order of [KindTime.Compare].
func (t *Trace) ByKind() []KindTime {
	var kinds []KindTime
	for i, s := range t.Slots() {
		kind := KindTime{Op: t.Tasks[i].Op, Level: t.LevelKind(i)}
		j, found := slices.BinarySearchFunc(kinds, kind, KindTime.Compare)
		if !found {
			kinds = slices.Insert(kinds, j, kind)
		}
		kinds[j].Tasks++
		kinds[j].Planned += t.Planned[i].End - t.Planned[i].Start
		kinds[j].Actual += s.End - s.Start
	}
	return kinds
}

// A run is far from its prediction if the two differ by both of these. The
// floor keeps a cold cache or a late wake-up in a tiny product from counting.
const (
	farFactor = 1.5
	farFloor  = 2 * time.Millisecond
)

// Drift sets the time of a product beside its prediction. It can be filled in
// from a stopwatch, without a trace.
type Drift struct {
	Planned, Actual time.Duration
	Cause           string // the largest part of the difference, if known
}

// Far reports whether the prediction no longer describes the run.
func (d Drift) Far() bool {
	short, long := min(d.Planned, d.Actual), max(d.Planned, d.Actual)
	return long-short > farFloor && float64(long) > farFactor*float64(short)
}

func (d Drift) String() string {
	s := fmt.Sprintf("the product took %s, %.2f times the predicted %s",
		spell.Seconds(d.Actual.Seconds()), float64(d.Actual)/float64(max(1, d.Planned)), spell.Seconds(d.Planned.Seconds()))
	if d.Cause != "" {
		s += "; the largest difference is in " + d.Cause
	}
	return s
}

// Drift compares the trace with its plan, and finds where they differ most.
func (t *Trace) Drift() Drift {
	d := Drift{Planned: time.Duration(makespan(t.Planned)), Actual: time.Duration(t.Makespan())}
	// Shares of the difference, as time of all the workers together.
	rest := float64(d.Actual-d.Planned) * float64(len(t.Lanes))
	sign, largest := math.Copysign(1, rest), 0.0
	for _, k := range t.ByKind() {
		share := float64(k.Actual - k.Planned)
		rest -= share
		if sign*share > largest {
			largest, d.Cause = sign*share, k.Name()+" tasks"
		}
	}
	if sign*rest > largest {
		d.Cause = "waiting or the number of workers"
	}
	return d
}
