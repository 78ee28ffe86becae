//go:build cuda

// These tests run on a GPU, or against the stand-in driver in testdata.
package cuda_test

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plans"
)

var ctx = context.Background()

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// platform has two cores beside some GPUs. Its direct pairs are dear and its launches
// cheap, so that small clouds get deep trees and go to the GPUs.
func platform(t *testing.T, gpus int, memory costmodel.Size) *costmodel.Platform {
	p, err := plans.Platform("h100")
	must(t, err)
	gpu := p.Node.GPUs()[0]
	gpu.Memory, gpu.Link.Latency, gpu.Costs[plan.UnitTask] = memory, 100, 100
	for _, u := range []plan.Unit{plan.UnitTerm32, plan.UnitTerm64} {
		p.Node.Costs[u] *= 400
		gpu.Costs[u] *= 400
	}
	p.Node.Sockets = []costmodel.Socket{{Cores: 2 + gpus, GPUs: slices.Repeat([]costmodel.GPU{gpu}, gpus)}}
	return p
}

type problem struct {
	sources [][3]float64
	k       complex128
	fmm.Options
}

func (c problem) build(t *testing.T, on *costmodel.Platform) *fmm.Plan {
	t.Helper()
	c.Platform = on
	p, err := fmm.Build(ctx, c.sources, c.k, c.Options)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

func fields(n int, scalar, vector bool) (f fmm.Fields) {
	if scalar {
		f.Scalar = clouds.Normal(n, 1)
	}
	if vector {
		f.Vector = clouds.Normal(3*n, 2)
	}
	return f
}

func difference(got, want fmm.Fields) (worst float64) {
	for _, part := range [][2][]complex128{{got.Scalar, want.Scalar}, {got.Vector, want.Vector}} {
		if part[1] != nil {
			worst = max(worst, cmplxs.Distance(part[0], part[1], 2)/cmplxs.Norm(part[1], 2))
		}
	}
	return worst
}

// error compares a product with the direct sum.
func (c problem) error(t *testing.T, p *fmm.Plan, rhs int) (float64, error) {
	info := p.Info()
	in, got, want := fields(rhs*info.Sources, true, c.Dipoles), fields(rhs*info.Targets, true, c.Gradient), fields(rhs*info.Targets, true, c.Gradient)
	must(t, fmm.Direct(ctx, want, in, c.sources, c.Targets, c.k))
	err := p.Eval(ctx, got, in)
	return difference(got, want), err
}

func (c problem) check(t *testing.T, p *fmm.Plan, rhs int) {
	t.Helper()
	if found, err := c.error(t, p, rhs); err != nil || !(found <= p.Info().Tol) {
		t.Fatalf("%d right-hand sides: the error is %.2g at the tolerance %g (%v)", rhs, found, p.Info().Tol, err)
	}
}

func saved(t *testing.T, p *fmm.Plan) string {
	path := filepath.Join(t.TempDir(), "a.plan")
	must(t, p.Save(path))
	return path
}

var sphere = problem{clouds.Sphere(1000), 12, fmm.Options{Tol: 1e-2}}

func TestProductsAgreeWithTheDirectSum(t *testing.T) {
	for name, c := range map[string]problem{
		"waves":       {clouds.Sphere(2000), 20, fmm.Options{}},
		"damped":      {clouds.Line(800), 60 + 2i, fmm.Options{Dipoles: true, Gradient: true}},
		"static":      {clouds.Sphere(1200), 0, fmm.Options{Tol: 1e-2, Targets: clouds.Plate(700)}},
		"double":      {clouds.Line(600), 400, fmm.Options{Tol: 1e-6}},
		"close pairs": {slices.Concat(clouds.UlpPairs(100), clouds.Duplicates(500)), 5, fmm.Options{}},
		"direct":      {clouds.Cube(200), 3 + 1i, fmm.Options{Tol: 1e-12, Dipoles: true}},
	} {
		t.Run(name, func(t *testing.T) {
			p := c.build(t, platform(t, 1, 1<<30))
			if p.Info().GPUTasks == nil {
				t.Error("the GPU has no task")
			}
			c.check(t, p, 1)
		})
	}
}

func TestPlannedProductsRepeatTheirBits(t *testing.T) {
	for gpus := 1; gpus <= 2; gpus++ {
		p := sphere.build(t, platform(t, gpus, 1<<30))
		if used := p.Info().GPUTasks; len(used) != gpus {
			t.Fatalf("%d GPUs have the tasks %v", gpus, used)
		}
		sphere.check(t, p, 1)
		u, first := clouds.Normal(len(sphere.sources), 3), []complex128(nil)
		for _, schedule := range []replay.Schedule{replay.Static, replay.Dynamic, replay.Steal} {
			for workers := range 2 {
				v := make([]complex128, len(u))
				must(t, errors.Join(p.Configure(fmm.RunOptions{Schedule: schedule, Workers: workers, Record: true}), p.Apply(ctx, v, u)))
				if first == nil {
					first = v
				} else if !slices.Equal(v, first) {
					t.Errorf("%v on %d workers changes the result", schedule, workers)
				}
				recorded, err := p.RecordedTrace()
				must(t, err)
				for i, slot := range recorded.Planned {
					if recorded.OnGPU(i) != (slot.Lane >= 2) {
						t.Errorf("task %d of lane %d is recorded on %s", i, slot.Lane, recorded.Lanes[recorded.Actual[i].Lane])
					}
				}
			}
		}
	}
}

func TestRanksUseTheirGPUs(t *testing.T) {
	c := sphere
	c.Ranks = 2
	whole := c.build(t, platform(t, 2, 1<<30))
	if used := whole.Info().GPUTasks; len(used) != 2 {
		t.Fatalf("the GPUs have the tasks %v", used)
	}
	c.check(t, whole, 1)
	path, u, want := saved(t, whole), clouds.Normal(len(c.sources), 1), make([]complex128, len(c.sources))
	must(t, whole.Apply(ctx, want, u))
	var ranks sync.WaitGroup
	for _, comm := range fmm.LocalComms(2) {
		ranks.Go(func() {
			part, err := fmm.LoadPart(ctx, path, comm)
			if err != nil {
				t.Error(err)
				return
			}
			defer part.Close()
			var own, expected []complex128
			for _, i := range part.Sources() {
				own, expected = append(own, u[i]), append(expected, want[i])
			}
			v := make([]complex128, len(own))
			// The GPUs keep their near tasks, and the CPUs' bits do not depend on the rank.
			if err := part.Apply(ctx, v, own); err != nil || !slices.Equal(v, expected) {
				t.Errorf("rank %d differs from the whole plan by %.2g (%v)", comm.Rank(), cmplxs.Distance(v, expected, 2), err)
			}
		})
	}
	ranks.Wait()
}

func TestCalibrationFindsTheGPUs(t *testing.T) {
	t.Setenv("FMMPLAN_CACHE", t.TempDir())
	t.Setenv("STANDIN_DEVICES", "2")
	host, err := fmm.Calibrate(ctx)
	must(t, err)
	must(t, host.Validate())
	prior, err := plans.Platform("h100")
	must(t, err)
	gpus := host.Node.GPUs()
	if len(gpus) == 0 || gpus[0].Costs == prior.Node.GPUs()[0].Costs || gpus[0].Link.Bandwidth <= 0 || gpus[0].Memory <= 0 {
		t.Fatalf("the GPUs are %+v", gpus)
	}
	sphere.check(t, sphere.build(t, host), 1)
}
