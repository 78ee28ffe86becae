package schedule

import (
	"cmp"
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
)

// HEFT schedules p on m. The pass holds p's tasks in one topological order,
// each with its lane and predicted times. Near tasks on CPUs are left
// floating, unless the problem is so small that one lane does it all.
func HEFT(p *Problem, m *costmodel.Machine) (plan.Pass, error) {
	s, err := Plan(p, m)
	if err != nil {
		return plan.Pass{}, err
	}
	return s.Pass, nil
}

// Static is a pass with what is needed to run it on several memory spaces.
// Everything in it is indexed as the pass's tasks are.
type Static struct {
	plan.Pass
	Order     []int32    // where each task was in the problem
	Rank      []int32    // the rank that owns it, which a floating task's lane does not tell
	Transfers []Transfer // by rising start
	Bytes     []int64    // of fields in each memory space at the end
	Bound     Bound
}

// Plan is [HEFT] with the whole result.
func Plan(p *Problem, m *costmodel.Machine) (*Static, error) {
	md, err := newModel(p, m)
	if err != nil {
		return nil, err
	}
	s := search{model: md, bound: md.bound()}
	if len(m.Spaces) > m.Ranks {
		s.mixed()
	} else {
		s.uniform()
		s.layout = md.huddle(s.layout)
	}
	if l, ok := md.alone(int64(s.score)); ok {
		s.layout = l
	}
	return md.replay(s.layout, false, nil).static(s.layout.lane, s.bound), nil
}

// alone puts everything on the first lane, if that beats a shared plan of the
// given length and the wait for its last worker's news.
func (md *model) alone(shared int64) (layout, bool) {
	if md.machine.Ranks > 1 || len(md.times) == 1 {
		return layout{}, false
	}
	lane := md.cpus[0][0]
	var total int64
	for _, time := range md.times[lane] {
		total += time
	}
	if total > shared+int64(md.machine.Wake)/2 {
		return layout{}, false
	}
	return layout{md.byLocality(md.cpuSides()).order, filled(md.n, lane)}, true
}

// static lists a replay's tasks by their starts. That keeps the order of each
// lane and of each rank's floating tasks, and is topological.
func (s *simulation) static(lanes []int32, bound Bound) *Static {
	st := &Static{
		Pass:  plan.Pass{Tasks: make([]plan.Task, s.n), Slots: make([]plan.Slot, s.n)},
		Order: s.started, Rank: make([]int32, s.n), Transfers: s.sortedTransfers(), Bytes: s.used, Bound: bound,
	}
	position := make([]int32, s.n)
	for i, t := range s.started {
		position[t] = int32(i)
		st.Tasks[i], st.Rank[i] = s.Tasks[t], s.rank[t]
		st.Slots[i] = plan.Slot{Lane: lanes[t], Start: s.slots[t].Start, End: s.slots[t].End}
	}
	for i := range st.Transfers {
		st.Transfers[i].Task = position[st.Transfers[i].Task]
	}
	return st
}

func (tr *traffic) sortedTransfers() []Transfer {
	slices.SortStableFunc(tr.transfers, func(a, b Transfer) int { return cmp.Compare(a.Start, b.Start) })
	return tr.transfers
}
