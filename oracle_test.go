package fmm_test

import (
	"context"
	"math"
	"math/cmplx"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

var ctx = context.Background()

// platform has fixed costs, so that the tests plan alike on every machine. Direct
// pairs are dear on it: clouds small enough for a quick test then get deep trees.
func platform() *costmodel.Platform {
	costs := costmodel.Prior()
	for u := range costs {
		if name := plan.Unit(u).String(); name[:3] == "pai" || name[:3] == "sho" {
			costs[u] *= 6
		}
	}
	p := costmodel.Host(costs)
	p.Node.Sockets = []costmodel.Socket{{Cores: 2}}
	return p
}

func build(t testing.TB, points [][3]float64, k complex128, opt fmm.Options) *fmm.Plan {
	t.Helper()
	if opt.Platform == nil {
		opt.Platform = platform()
	}
	if opt.Workers == 0 {
		opt.Workers = 2
	}
	p, err := fmm.Build(ctx, points, k, opt)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func apply(t testing.TB, p *fmm.Plan, u []complex128) []complex128 {
	t.Helper()
	info := p.Info()
	v := make([]complex128, len(u)/info.Sources*info.Targets)
	if err := p.Apply(ctx, v, u); err != nil {
		t.Fatal(err)
	}
	return v
}

// oracle is the textbook sum at one target. It shares no code with the product.
func oracle(x [3]float64, sources [][3]float64, k complex128, in fmm.Fields) (v complex128, gradient [3]complex128) {
	for j, y := range sources {
		d := [3]float64{x[0] - y[0], x[1] - y[1], x[2] - y[2]}
		r := math.Sqrt(d[0]*d[0] + d[1]*d[1] + d[2]*d[2])
		if r == 0 {
			continue
		}
		inverse := complex(1/r, 0)
		g := cmplx.Exp(1i*k*complex(r, 0)) * inverse / (4 * math.Pi)
		first := g * (1i*k - inverse)
		second := first*(1i*k-inverse) + g*inverse*inverse
		var u, radial complex128
		var p, unit [3]complex128
		if in.Scalar != nil {
			u = in.Scalar[j]
		}
		if in.Vector != nil {
			p = [3]complex128(in.Vector[3*j:])
		}
		for c := range unit {
			unit[c] = complex(d[c]/r, 0)
			radial += p[c] * unit[c]
		}
		v += g*u - first*radial
		for c := range gradient {
			gradient[c] += first*u*unit[c] - second*radial*unit[c] - first*inverse*(p[c]-radial*unit[c])
		}
	}
	return v, gradient
}

// errorsOf compares out with the oracle at about 60 targets.
func errorsOf(out, in fmm.Fields, sources, targets [][3]float64, k complex128) fmm.Errors {
	var got, want fmm.Fields
	for i := 0; i < len(targets); i += len(targets)/60 | 1 {
		v, gradient := oracle(targets[i], sources, k, in)
		if out.Scalar != nil {
			got.Scalar, want.Scalar = append(got.Scalar, out.Scalar[i]), append(want.Scalar, v)
		}
		if out.Vector != nil {
			got.Vector, want.Vector = append(got.Vector, out.Vector[3*i:3*i+3]...), append(want.Vector, gradient[:]...)
		}
	}
	return fmm.Errors{Scalar: distance(got.Scalar, want.Scalar), Vector: distance(got.Vector, want.Vector)}
}

// distance is the relative l2 error.
func distance(got, want []complex128) float64 {
	var difference, norm float64
	for i := range want {
		difference, norm = math.Hypot(difference, cmplx.Abs(got[i]-want[i])), math.Hypot(norm, cmplx.Abs(want[i]))
	}
	if difference == 0 {
		return 0
	}
	return difference / norm
}

// holds checks a plan of charges on their own points, for a random and a smooth density.
func holds(t *testing.T, p *fmm.Plan, points [][3]float64, k complex128) {
	t.Helper()
	tol := p.Info().Tol
	for name, u := range map[string][]complex128{"random": clouds.Normal(len(points), 7), "smooth": clouds.Smooth(points)} {
		found := errorsOf(fmm.Fields{Scalar: apply(t, p, u)}, fmm.Fields{Scalar: u}, points, points, k).Scalar
		if !(found <= tol) {
			t.Errorf("%s density: error %.3g, tolerance %g, levels %+v", name, found, tol, p.Info().Levels)
		}
	}
}

// kinds joins the first letters of the kinds of a plan's levels, from the top.
func kinds(p *fmm.Plan) (s string) {
	for _, l := range p.Info().Levels {
		s += l.Kind[:1]
	}
	return s
}
