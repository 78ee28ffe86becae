package fmm

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// proof measures plans for one problem against the direct sum. Charges and
// dipoles are tried apart, and each output is measured on its own, so that a
// large part cannot hide the error of a small one.
type proof struct {
	problem *plan.Problem
	trials  []trial
	worst   float64
}

// trial is one direction of the operator with one kind of source.
type trial struct {
	adjoint, dipoles, gradient bool
	reference                  *reference // computed once, on first use
}

func newProof(p *plan.Problem) *proof {
	pr := &proof{problem: p}
	add := func(adjoint, dipoles, gradient bool) {
		pr.trials = append(pr.trials, trial{adjoint: adjoint, gradient: gradient})
		if dipoles {
			pr.trials = append(pr.trials, trial{adjoint: adjoint, dipoles: true, gradient: gradient})
		}
	}
	add(false, p.Dipoles, p.Gradient)
	if p.Targets != nil || p.Dipoles != p.Gradient { // otherwise the adjoint is the same sums
		add(true, p.Gradient, p.Dipoles)
	}
	return pr
}

// measure returns the worst relative error of p, which is NaN if a result is. It
// leaves in pr.worst the same without the margin for unlucky densities.
// A lean proof computes the product only where it is compared.
func (pr *proof) measure(ctx context.Context, p *Plan, lean bool, progress func(string, int, int)) (bound float64, err error) {
	random := 1
	if pr.problem.Targets != nil {
		random = 3
	}
	pr.worst = 0
	var probe *exec.Probe
	defer func() { probe.Close() }()
	for i := range pr.trials {
		progress("proving the accuracy", i, len(pr.trials))
		t := &pr.trials[i]
		from, _ := ends(pr.problem, t.adjoint)
		list := densities(from, pr.problem.K, random)
		if pr.problem.Targets != nil {
			list = append(list, neutral(from, spanning(from), netCharge))
		} else if slow := spanning(from); math.Abs(real(pr.problem.K)) > slow {
			// A wave far longer than the body, less its mean, is linear. Its field all but
			// vanishes at resonances where the constant's does not.
			list = append(list, neutral(from, slow/1e3, 0))
		}
		if t.reference == nil {
			samples := max(256, min(2048, 2e8/len(from)))
			if t.reference, err = newReference(ctx, pr.problem, t.together(list, from), len(list), t.gradient, t.adjoint, samples); err != nil {
				return 0, err
			}
		}
		if lean && !t.dipoles { // the trial of dipoles follows that of charges, at the same targets
			probe.Close()
			shedGarbage(pr.problem)
			if probe, err = exec.NewProbe(ctx, p.engine(t.adjoint).Layout.Probe(t.reference.rows)); err != nil {
				return 0, err
			}
		}
		if err := t.try(ctx, p, probe, list); err != nil {
			return 0, err
		}
		// A few very close pairs can make up nearly all of the norm. The tolerance
		// must also hold without them, or it would fail for a sample that misses them.
		for _, trim := range []float64{0, 0.05} {
			found := t.reference.errors(trim)
			pr.worst = max(pr.worst, found.Scalar, found.Vector)
			bound = max(bound, max(found.Scalar, found.Vector)*t.reference.margin(random))
		}
	}
	return bound, nil
}

// together returns the densities side by side, part after part.
func (t *trial) together(list []density, points [][3]float64) func(lo, hi int) Fields {
	room := min(referenceSources, len(points))
	all := newFields(room*len(list), !t.dipoles, t.dipoles)
	var fillers []filler
	for _, d := range list {
		fillers = append(fillers, d.over(points))
	}
	return func(lo, hi int) Fields {
		for column, fill := range fillers {
			fill(all, points[lo:hi], column, len(list))
		}
		return rowsOf(all, room, 0, hi-lo)
	}
}

// try gives the reference the results of a probe, or without one those of p. It takes
// one density at a time, to save memory.
func (t *trial) try(ctx context.Context, p *Plan, probe *exec.Probe, list []density) error {
	from, to := ends(&p.file.Problem, t.adjoint)
	rows, outputs, product := t.reference.rows, len(to), p.apply
	if probe != nil {
		outputs, product = len(rows), probe.Apply
	}
	in, out := newFields(len(from), !t.dipoles, t.dipoles), newFields(outputs, true, t.gradient)
	for column, d := range list {
		d.over(from)(in, from, 0, 1)
		if err := product(ctx, exec.Call{Out: out, In: in, Conjugate: t.adjoint}); err != nil {
			return err
		}
		if probe != nil {
			t.reference.keep(out, column)
		} else {
			t.reference.keep(sample(out, rows, 1), column)
		}
	}
	return nil
}

// density is a right-hand side for a proof: random, or a plane wave.
type density struct {
	seed       uint64 // 0 for a wave
	wavenumber float64
	offset     complex128 // added to the wave
}

// densities err in different ways. After the random ones come a constant, whose
// errors add up, and waves, whose fields largely cancel. One wave spans the body,
// and one has the kernel's wavelength if that is much shorter.
func densities(points [][3]float64, k complex128, random int) (list []density) {
	for i := range random {
		list = append(list, density{seed: uint64(i + 1)})
	}
	slow := spanning(points)
	list = append(list, density{}, density{wavenumber: slow})
	if math.Abs(real(k)) > 2*slow {
		list = append(list, density{wavenumber: real(k)})
	}
	return list
}

// spanning is the wavenumber of a wave about as long as the cloud.
func spanning(points [][3]float64) float64 {
	return 7 / max(octree.BoundsOf(points).Diameter(), plan.MinExtent)
}

// netCharge is the mean left in a neutral density. Without it a symmetry, as on
// the axis of a ring, could leave no field to measure an error against.
const netCharge = 1e-3

// neutral is a wave shifted to a given mean. At low frequency, distant targets see
// little but the net charge of any other density.
func neutral(points [][3]float64, wavenumber float64, mean complex128) density {
	d := density{wavenumber: wavenumber}
	var sum complex128
	for _, p := range points {
		sum += d.wave(p, points[0])
	}
	d.offset = mean - sum/complex(float64(len(points)), 0)
	return d
}

func (d density) wave(p, origin [3]float64) complex128 {
	return d.offset + cmplx.Rect(1, d.wavenumber*(0.48*(p[0]-origin[0])+0.6*(p[1]-origin[1])+0.64*(p[2]-origin[2])))
}

// A filler writes a density at the next points into one of the rhs columns of f, which has only one part.
type filler func(f Fields, points [][3]float64, column, rhs int)

// over returns the filler that begins at the first point of a cloud.
func (d density) over(cloud [][3]float64) filler {
	rng, origin := rand.New(rand.NewPCG(d.seed, 5)), cloud[0]
	return func(f Fields, points [][3]float64, column, rhs int) {
		values, components := f.Scalar, 1
		if f.Vector != nil {
			values, components = f.Vector, 3
		}
		for i, p := range points {
			wave := d.wave(p, origin)
			for c := range components {
				z := wave * complex(1, float64(c))
				if d.seed != 0 {
					z = complex(rng.NormFloat64(), rng.NormFloat64())
				}
				values[(i*components+c)*rhs+column] = z
			}
		}
	}
}
