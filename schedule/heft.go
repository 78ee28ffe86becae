package schedule

import (
	"cmp"
	"iter"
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

const (
	// goodEnough ends the search: the excess over the lower bound, as a divisor.
	goodEnough = 100
	// worthwhile is the least gain, as a divisor, for which a later recipe replaces an earlier, more local one.
	worthwhile = 500
)

// Plan is [HEFT] with the whole result.
func Plan(p *Problem, m *costmodel.Machine) (*Static, error) {
	md, err := newModel(p, m)
	if err != nil {
		return nil, err
	}
	bound := md.bound()
	var best *simulation
	var lanes []int32
	for r := range md.recipes() {
		l := md.list(r)
		if s := md.replay(l, false, nil); best == nil || s.now < best.now-best.now/worthwhile {
			best, lanes = s, l.lane
		}
		if limit := bound.Makespan(); best.now <= limit+limit/goodEnough {
			break
		}
	}
	if l, ok := md.alone(best.now); ok {
		best, lanes = md.replay(l, false, nil), l.lane
	}
	return best.static(lanes, bound), nil
}

// recipes yields the variants that are worth a try, the most promising first.
func (md *model) recipes() iter.Seq[recipe] {
	return func(yield func(recipe) bool) {
		both := func(sides []side) bool { return yield(md.byLocality(sides)) && yield(md.byUpwardRank(sides)) }
		if slices.ContainsFunc(md.gpus, func(lanes []int32) bool { return len(lanes) > 0 }) {
			for sides := range md.mixedSides() {
				if !both(sides) {
					return
				}
			}
		}
		both(md.cpuSides())
	}
}

// mixedSides yields distinct ways to share the tasks between CPUs and GPUs.
func (md *model) mixedSides() iter.Seq[[]side] {
	return func(yield func([]side) bool) {
		var seen [][]side
		offer := func(sides []side) bool {
			if slices.ContainsFunc(seen, func(s []side) bool { return slices.Equal(s, sides) }) {
				return true
			}
			seen = append(seen, sides)
			return yield(sides)
		}
		// A GPU waits for its first inputs and the CPUs for its last results, so it should get less than its share.
		lists := md.bySpeedup()
		for _, load := range []float64{0.9, 0.8, 0.6, 0.4, 0.97} {
			if !offer(md.allot(lists, load)) {
				return
			}
		}
		// With the whole far field on the GPUs, only charges and potentials cross the links.
		isNear := func(t int32) int {
			if md.Tasks[t].Op == plan.Near {
				return 1
			}
			return 0
		}
		for _, tasks := range lists {
			slices.SortStableFunc(tasks, func(a, b int32) int { return isNear(a) - isNear(b) })
		}
		sides := md.allot(lists, 1)
		if !offer(sides) {
			return
		}
		free := slices.Clone(sides)
		for t := range md.n {
			if isNear(t) == 0 {
				free[t] = onEither
			}
		}
		offer(free)
	}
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
