package partition

import (
	"math"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// launchShare is the most of its time that a GPU's block should spend on starting.
const launchShare = 0.1

// Mix is a machine of CPU workers and GPUs, with the costs of one of each.
type Mix struct {
	CPU, GPU      plan.Costs
	Workers, GPUs int
	NearOnly      bool // the GPUs take no other stage
}

// Split returns a stage's time on all GPUs together and on all workers together, less that of starting.
func (m *Mix) Split(l *plan.Layout, whole plan.Task) (onGPUs, onCPUs float64) {
	nanos := func(gpu bool, costs *plan.Costs) float64 {
		work := l.WorkOn(gpu, whole, l.Problem.RHS)
		work[plan.UnitTask] = 0
		return costs.Time(&work)
	}
	if onGPUs = math.Inf(1); whole.Op == plan.Near || !whole.Op.OnHost() && !m.NearOnly {
		onGPUs = nanos(true, &m.GPU) / float64(m.GPUs)
	}
	return onGPUs, nanos(false, &m.CPU) / float64(m.Workers)
}

// Blocks gives each stage to the side that ends it sooner. The workers' stages are cut
// as by the function Blocks, and the GPUs' into at most pieces blocks for each. Of the
// near field, the workers keep fine intervals that last them filler nanoseconds.
//
// The function that it returns tells whether a task, or a part of it, is meant for a GPU.
func (m *Mix) Blocks(l *plan.Layout, grain float64, pieces int, filler float64) ([]plan.Task, func(plan.Task) bool) {
	var tasks []plan.Task
	coarse := map[plan.Task][]plan.Span{}
	stageOf := func(t plan.Task) plan.Task { return plan.Task{Op: t.Op, Level: t.Level} }
	for _, whole := range l.Whole() {
		onGPUs, onCPUs := m.Split(l, whole)
		if !(onGPUs < onCPUs) || whole.Op == plan.Near && filler >= onCPUs {
			tasks = appendBlocks(tasks, l, whole, &m.CPU, m.Workers, grain)
			continue
		}
		each := max(1, min(float64(pieces), launchShare*onGPUs/(1+m.GPU[plan.UnitTask])))
		for _, items := range cut(whole.Items, m.GPUs*int(each), weigher(l, whole, &m.GPU, true)) {
			t, rest := whole, whole
			if whole.Op == plan.Near {
				rest.Items = plan.Span{Lo: items.Hi - int32(float64(items.Len())*filler/onCPUs), Hi: items.Hi}
				items.Hi = rest.Items.Lo
			}
			t.Items = items
			tasks, coarse[stageOf(t)] = append(tasks, t), append(coarse[stageOf(t)], items)
			if whole.Op == plan.Near && rest.Items.Len() > 0 {
				work := l.Work(rest, l.Problem.RHS)
				for _, t.Items = range cut(plan.Span{Hi: int32(rest.Items.Len())}, int(m.CPU.Time(&work)/nearGrain), nil) {
					t.Items.Lo, t.Items.Hi = t.Items.Lo+rest.Items.Lo, t.Items.Hi+rest.Items.Lo
					tasks = append(tasks, t)
				}
			}
		}
	}
	return tasks, func(t plan.Task) bool { return slices.ContainsFunc(coarse[stageOf(t)], t.Items.Overlaps) }
}
