package schedule

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/plan"
)

// builder grows a problem task by task.
type builder struct {
	Problem
	random *rand.Rand
}

func newBuilder(seed uint64) *builder {
	return &builder{Problem{Graph: &plan.Graph{First: []int32{0}}}, rand.New(rand.NewPCG(seed, 1))}
}

// add appends a task that takes the given time at the prior's costs.
func (b *builder) add(op plan.Op, level int, unit plan.Unit, nanos float64, wrote int64, preds ...int32) int32 {
	t, g := int32(len(b.Tasks)), b.Graph
	b.Tasks = append(b.Tasks, plan.Task{Op: op, Level: uint8(level), Items: plan.Span{Lo: t, Hi: t + 1}})
	var w plan.Work
	w[plan.UnitTask], w[unit] = 1, nanos/costmodel.Prior()[unit]
	b.Work = append(b.Work, w)
	for _, from := range slices.Compact(slices.Sorted(slices.Values(preds))) {
		g.Pred, g.Bytes = append(g.Pred, from), append(g.Bytes, g.Wrote[from]/2+1)
	}
	g.First, g.Wrote = append(g.First, int32(len(g.Pred))), append(g.Wrote, wrote)
	return t
}

// stage appends n tasks. Each reads the tasks at its own place in the lists
// of inputs, and as many again on either side as reach says.
func (b *builder) stage(op plan.Op, level, n int, unit plan.Unit, nanos float64, reach int, inputs ...[]int32) []int32 {
	var tasks []int32
	for i := range n {
		var preds []int32
		for _, in := range inputs {
			lo, hi := i*len(in)/n, ((i+1)*len(in)+n-1)/n
			preds = append(preds, in[max(0, lo-reach):min(len(in), hi+reach)]...)
		}
		tasks = append(tasks, b.add(op, level, unit, nanos*(0.6+0.8*b.random.Float64()), 50<<10, preds...))
	}
	return tasks
}

// multipole has the shape of a real product, with about 45 tasks for each unit of width.
func multipole(width int) *Problem {
	const levels = 6
	b := newBuilder(uint64(width))
	loads := b.stage(plan.Load, 0, (width+1)/2, plan.UnitPoint, 30e3, 0)
	up := make([][]int32, levels)
	up[levels-1] = b.stage(plan.Aggregate, levels-1, 2*width, plan.UnitWave32, 150e3, 0, loads)
	for l := levels - 2; l >= 0; l-- {
		up[l] = b.stage(plan.Interpolate, l, width, plan.UnitResample32, 150e3, levels-2-l, up[l+1])
	}
	var down []int32
	for l := range levels {
		here := b.stage(plan.Translate, l, width, plan.UnitDiagonal32, 250e3, 80/(l+1), up[l])
		if l > 0 {
			here = b.stage(plan.Anterpolate, l, width, plan.UnitResample32, 150e3, 1, down, here)
		}
		down = here
	}
	far := b.stage(plan.Disaggregate, levels-1, 2*width, plan.UnitWave32, 150e3, 0, down)
	near := b.stage(plan.Near, 0, 25*width, plan.UnitPair32, 80e3, 1, loads)
	b.stage(plan.Store, 0, (width+1)/2, plan.UnitPoint, 30e3, 0, far, near)
	return &b.Problem
}

// cpuPlatform is one socket at the prior's costs.
func cpuPlatform(cores int) *costmodel.Platform {
	p := costmodel.Host(costmodel.Prior())
	p.Node.Sockets = []costmodel.Socket{{Cores: cores}}
	return p
}

// withGPUs adds GPUs that are fast at translations, and the given factor faster than a core at the rest.
func withGPUs(p *costmodel.Platform, count int, memory costmodel.Size, speedup float64) *costmodel.Platform {
	gpu := costmodel.GPU{Memory: memory, Link: costmodel.Wire{Latency: 5e3, Bandwidth: 12}}
	for u, cost := range costmodel.Prior() {
		gpu.Costs[u] = cost / speedup
	}
	gpu.Costs[plan.UnitTask], gpu.Costs[plan.UnitDiagonal32] = 3e3, costmodel.Prior()[plan.UnitDiagonal32]/100
	p.Node.Sockets[0].GPUs = slices.Repeat([]costmodel.GPU{gpu}, count)
	return p
}

// networked makes a cluster of nodes in pairs.
func networked(p *costmodel.Platform, nodes int) *costmodel.Platform {
	wire := costmodel.Wire{Latency: 1e3, Bandwidth: 4}
	p.Nodes, p.Network = nodes, []costmodel.Tier{{Ports: 2, Link: wire}, {Ports: nodes, Link: wire}}
	return p
}

// must unwraps a result that a test cannot do without.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func BenchmarkHEFT100kTasks64Workers(b *testing.B) {
	p, m := multipole(2200), must(cpuPlatform(64).Machine(0, 0))
	for b.Loop() {
		must(HEFT(p, m))
	}
	b.ReportMetric(float64(len(p.Tasks)), "tasks")
	b.ReportMetric(float64(len(p.Graph.Pred)), "edges")
}
