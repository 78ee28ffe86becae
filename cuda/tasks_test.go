//go:build cuda

package cuda_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/partition"
	"github.com/fmmplan/fmm/plan"
)

// byHand returns a plan of low orders that has every kind of task, some cut by rings.
func byHand(t *testing.T, problem plan.Problem, double bool, eps float64) *plan.Plan {
	file := &plan.Plan{Problem: problem, Ranks: 1, Workers: 2}
	file.Method = plan.Method{Root: octree.NewRoot(problem.Bounds(), 1), Eps: eps, Double: double, Levels: []plan.Level{
		{}, {}, {Kind: plan.Waves, Order: 6, SplitAbove: 100}, {Kind: plan.Waves, Order: 3, SplitAbove: 100},
		{Kind: plan.Dense, Order: 36, SplitAbove: 60, TranslateAbove: 2}, {Kind: plan.Dense, Order: 12, TranslateAbove: 2},
	}}
	file.K /= complex(file.Root.BoxEdge(2), 0)
	layouts, err := plan.Layouts(&file.Problem, &file.Method)
	must(t, err)
	costs := costmodel.Prior()
	for _, l := range layouts {
		var pass plan.Pass
		for _, task := range partition.Blocks(l, &costs, 2, 100e3) {
			if rest := task; task.Rings.Len() > 1 {
				task.Rings.Hi, rest.Rings.Lo = task.Rings.Lo+1, task.Rings.Lo+1
				pass.Tasks = append(pass.Tasks, rest)
			}
			pass.Tasks = append(pass.Tasks, task)
		}
		file.Passes = append(file.Passes, pass)
	}
	if whole := layouts[0].Whole(); len(whole) < 19 {
		t.Fatalf("some level lacks an operation: %v", whole)
	}
	file.Platform, err = platform(t, 2, 1<<30).Marshal()
	must(t, err)
	return file
}

// dealt loads a plan with its tasks on the lanes that a function gives. The GPUs are lanes 2 and 3.
func dealt(t *testing.T, file *plan.Plan, lane func() int32) *fmm.Plan {
	for i := range file.Passes {
		pass := &file.Passes[i]
		pass.Slots = make([]plan.Slot, len(pass.Tasks))
		for j, task := range pass.Tasks {
			if !task.Op.OnHost() {
				pass.Slots[j].Lane = lane()
			}
		}
	}
	path := filepath.Join(t.TempDir(), "a.plan")
	must(t, atomicfile.Write(path, file.Write))
	p, err := fmm.Load(path)
	must(t, err)
	t.Cleanup(p.Close)
	return p
}

// TestEveryTaskAnywhere holds the GPU to the CPU's results, with all tasks on one GPU,
// and then dealt at random to the host and two, so that every kind of piece crosses every way.
func TestEveryTaskAnywhere(t *testing.T) {
	uneven := func(n int) [][3]float64 {
		points := clouds.Cube(n)
		low, size := clouds.Bounds(points)
		for i := range points {
			for axis, x := range points[i] {
				points[i][axis] = (x - low[axis]) / size * [...]float64{1, 0.5, 0.25, 0.25, 0.125, 0.125, 0.125, 0.125}[i%8]
			}
		}
		return points
	}
	for _, c := range []struct {
		k          complex128 // for boxes of level 2
		double     bool
		eps, agree float64
		targets    [][3]float64
	}{
		{8, false, 1e-5, 2e-5, nil}, {8 + 0.5i, false, 1e-3, 3e-4, uneven(300)}, {-8, true, 1e-13, 1e-11, uneven(300)}, {8 + 0.5i, true, 1e-13, 1e-11, nil},
	} {
		t.Run(fmt.Sprintf("%s,double=%t", map[bool]string{false: "lossless", true: "damped"}[imag(c.k) > 0], c.double), func(t *testing.T) {
			problem := plan.Problem{Sources: uneven(400), Targets: c.targets, K: c.k, Tol: 0.1, Dipoles: true, Gradient: true, RHS: 1}
			file, rng := byHand(t, problem, c.double, c.eps), rand.New(rand.NewPCG(1, 2))
			cpu := dealt(t, file, func() int32 { return 0 })
			gpus := []*fmm.Plan{dealt(t, file, func() int32 { return 2 }), dealt(t, file, func() int32 { return 1 + rng.Int32N(3) })}
			stages, err := file.Open()
			must(t, err)
			tasks := slices.DeleteFunc(slices.Clone(stages[0].Tasks), func(task plan.Task) bool { return task.Op.OnHost() })
			t.Run("in the planned memory", func(t *testing.T) {
				t.Setenv("STANDIN_MEMORY", fmt.Sprint(stages[0].Layout.Footprint(tasks).Total(1)))
				must(t, gpus[0].Prepare(ctx))
			})
			for i, call := range []struct {
				rhs                                 int
				charges, dipoles, gradient, adjoint bool
			}{{1, true, false, false, false}, {5, true, false, false, true}, {2, true, true, true, false}, {1, false, true, false, true}, {1, true, false, true, false}} {
				run, from, to := (*fmm.Plan).Eval, len(problem.Sources), len(problem.TargetPoints())
				if call.adjoint {
					run, from, to = (*fmm.Plan).Adjoint, to, from
				}
				in, got, want := fields(call.rhs*from, call.charges, call.dipoles), fields(call.rhs*to, true, call.gradient), fields(call.rhs*to, true, call.gradient)
				must(t, errors.Join(run(cpu, ctx, want, in), run(gpus[min(i, 1)], ctx, got, in)))
				if d := difference(got, want); !(d < c.agree) {
					t.Errorf("%+v differs from the CPU's by %.2g", call, d)
				}
			}
		})
	}
}
