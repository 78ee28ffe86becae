package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fmmplan/fmm/plan"
)

// Source says where a trace's times come from.
type Source string

// The sources.
const (
	Predicted Source = "predicted" // a plan
	Measured  Source = "measured"  // a real run
	Simulated Source = "simulated" // a simulator
)

// Param is a named value, as text.
type Param struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Transfer is a copy between memory spaces. Transfers on one link do not overlap.
type Transfer struct {
	Link       string // the link's name
	Task       int32  // the task that wrote the data
	Bytes      int64
	Start, End int64 // nanoseconds
}

// Trace is one product. Its slices are shared, never copied or changed.
type Trace struct {
	Source   Source
	Problem  []Param  // what is computed; equal for traces of one problem
	Settings []Param  // how it is computed
	Lanes    []string // the names of the workers that the times are for
	Levels   []string // the kind of each level of the tree; may be nil

	Tasks     []plan.Task
	Graph     *plan.Graph // Wrote is not kept in files
	Planned   []plan.Slot // the plan's slot for each task
	Actual    []plan.Slot // the measured or simulated one; nil if Source is Predicted
	Work      []plan.Work // for each task; may be nil
	Transfers []Transfer
}

// GPU comes before the number in the name of a GPU's lane.
const GPU = "gpu "

// OnGPU reports whether a task of a measured or simulated trace ran on a GPU.
func (t *Trace) OnGPU(task int) bool {
	lane := t.Actual[task].Lane
	return lane >= 0 && strings.Contains(t.Lanes[lane], GPU)
}

// Workers gives n lanes their usual names.
func Workers(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("worker %d", i)
	}
	return names
}

// Slots is Actual, or Planned for a prediction.
func (t *Trace) Slots() []plan.Slot {
	if t.Source == Predicted {
		return t.Planned
	}
	return t.Actual
}

// Makespan is the end of the last task in nanoseconds.
func (t *Trace) Makespan() int64 { return makespan(t.Slots()) }

func makespan(slots []plan.Slot) int64 { return (&plan.Pass{Slots: slots}).Makespan() }

// LevelKind is the kind of the level that a task works on, or "" if it has none.
func (t *Trace) LevelKind(task int) string {
	switch k := t.Tasks[task]; {
	case k.Op.OnHost(), k.Op == plan.Near, int(k.Level) >= len(t.Levels):
		return ""
	default:
		return t.Levels[k.Level]
	}
}

// Timeline lays a trace out in rows. The rows are the lanes, then spare rows if
// any are needed, then the links.
type Timeline struct {
	Rows      []string
	Tasks     []int32 // the row of each task
	Transfers []int32 // the row of each transfer
}

// Timeline gives each task its lane's row. A plan does not say who will claim a
// floating task, so each goes in the tightest gap that holds it, or failing
// that in a spare row.
func (t *Trace) Timeline() Timeline {
	slots := t.Slots()
	line := Timeline{Rows: slices.Clone(t.Lanes), Tasks: make([]int32, len(slots))}
	type row struct {
		free  int64       // the end of what has been placed
		ahead []plan.Slot // the fixed tasks still to come
	}
	rows := make([]row, len(t.Lanes))
	var floating []int
	for i, s := range slots {
		if line.Tasks[i] = s.Lane; s.Lane == plan.Floating {
			floating = append(floating, i)
		} else if t.Source == Predicted {
			rows[s.Lane].ahead = append(rows[s.Lane].ahead, s)
		}
	}
	for _, r := range rows {
		slices.SortFunc(r.ahead, func(a, b plan.Slot) int { return cmp.Compare(a.Start, b.Start) })
	}
	slices.SortStableFunc(floating, func(a, b int) int { return cmp.Compare(slots[a].Start, slots[b].Start) })
	for _, i := range floating {
		s := slots[i]
		best, tightest := -1, int64(0)
		for j := range rows {
			r := &rows[j]
			for ; len(r.ahead) > 0 && r.ahead[0].Start <= s.Start; r.ahead = r.ahead[1:] {
				r.free = max(r.free, r.ahead[0].End)
			}
			until := int64(math.MaxInt64)
			if len(r.ahead) > 0 {
				until = r.ahead[0].Start
			}
			if r.free <= s.Start && s.End <= until && (best < 0 || until < tightest) {
				best, tightest = j, until
			}
		}
		if best < 0 {
			if len(rows) < 2*len(t.Lanes) { // a schedule never needs more
				rows = append(rows, row{})
				line.Rows = append(line.Rows, "floating")
			}
			best = len(rows) - 1
		}
		rows[best].free, line.Tasks[i] = s.End, int32(best)
	}
	links := map[string]int32{}
	for _, x := range t.Transfers {
		if _, ok := links[x.Link]; !ok {
			links[x.Link] = int32(len(line.Rows))
			line.Rows = append(line.Rows, x.Link)
		}
		line.Transfers = append(line.Transfers, links[x.Link])
	}
	return line
}
