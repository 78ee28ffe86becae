package fmm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/planner"
	"github.com/fmmplan/fmm/kernels"
	"github.com/fmmplan/fmm/plan"
)

// drill is a small product that is timed task by task.
type drill struct {
	points int
	low    bool // far below a wavelength, so that the levels are dense
	double bool
	rhs    int
	whole  bool // with dipoles and gradients
}

// drills exercise every unit of work. Batches and derivatives tell the cost of a
// kernel value from that of using it.
var drills = []drill{
	{points: 150_000, rhs: 1}, {points: 40_000, low: true, rhs: 1}, {points: 20_000, rhs: 4},
	{points: 20_000, rhs: 1, whole: true}, {points: 30_000, low: true, rhs: 1, whole: true},
	{points: 20_000, double: true, rhs: 1}, {points: 15_000, low: true, double: true, rhs: 1},
	{points: 5_000, double: true, rhs: 4}, {points: 5_000, double: true, rhs: 1, whole: true},
}

// drillTime is about how long each drill is repeated for.
const drillTime = 120 * time.Millisecond

func cacheKey() string {
	return fmt.Sprintf("%s-%d-%d%s", kernels.Name(), kernels.Version, plan.WorkVersion, gpuKey())
}

// hostPlatform returns this machine's platform, from the cache if it is there.
func hostPlatform(ctx context.Context, progress func(string, int, int)) (*costmodel.Platform, error) {
	return costmodel.Cached(cacheKey(), func() (*costmodel.Platform, error) {
		progress("calibrating", 0, 0)
		return Calibrate(ctx)
	})
}

// Calibrate measures this machine afresh, and remembers the result for later
// builds. It runs real products with all cores busy, times each task, and fits the
// cost of each unit of work to those times. A program built with CUDA does the same
// for its GPUs, and measures their links.
func Calibrate(ctx context.Context) (*costmodel.Platform, error) {
	b, err := newBuilder(ctx, Options{Platform: costmodel.Host(costmodel.Prior())})
	if err != nil {
		return nil, err
	}
	var samples []costmodel.Sample
	for _, d := range drills {
		if kernels.Name() == "go" {
			d.points /= 8
		}
		more, err := d.run(ctx, b)
		if err != nil {
			return nil, err
		}
		samples = append(samples, more...)
	}
	platform, err := withGPUs(ctx, costmodel.Host(costmodel.Fit(costmodel.Prior(), samples)))
	if err != nil {
		return nil, err
	}
	costmodel.Remember(cacheKey(), platform)
	return platform, nil
}

// run returns the median time of each of the drill's tasks.
func (d drill) run(ctx context.Context, b *builder) ([]costmodel.Sample, error) {
	sphere, err := clouds.ByName("sphere")
	if err != nil {
		return nil, err
	}
	problem := &plan.Problem{Sources: sphere.Points(d.points), K: complex(sphere.K(d.points), 0), Tol: DefaultTol, RHS: d.rhs}
	problem.Dipoles, problem.Gradient = d.whole, d.whole
	if d.low {
		problem.K = 1
	}
	request := planner.Request{Problem: problem, Costs: costmodel.Prior(), Eps: firstShare * DefaultTol, Double: d.double, Quick: true}
	if d.double {
		request.Eps /= 20
	}
	method, err := planner.Choose(ctx, request)
	if err != nil {
		return nil, err
	}
	if d.double {
		method.Eps = plan.MinSingleEps / 8 // for the kernels alone: higher orders would take long to set up
	}
	p, err := b.assemble(ctx, problem, method)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	p.options.Record = true
	b.aim(p)
	n := d.points * d.rhs
	in, out := Fields{Scalar: clouds.Normal(n, 1)}, newFields(n, true, d.whole)
	if d.whole {
		in.Vector = clouds.Normal(3*n, 2)
	}
	if err := p.Eval(ctx, out, in); err != nil {
		return nil, err
	}
	times := make([][]int64, len(p.last.Tasks))
	for start := time.Now(); len(times[0]) < 3 || time.Since(start) < drillTime; {
		if err := p.Eval(ctx, out, in); err != nil {
			return nil, err
		}
		for i, slot := range p.last.record {
			times[i] = append(times[i], slot.End-slot.Start)
		}
	}
	var samples []costmodel.Sample
	for i, work := range p.last.recordedWork() {
		if slices.Sort(times[i]); p.last.timed(i) {
			samples = append(samples, costmodel.Sample{Work: work, Nanos: float64(times[i][len(times[i])/2])})
		}
	}
	return samples, nil
}
