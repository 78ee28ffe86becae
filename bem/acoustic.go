package bem

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/mesh"
)

// Boundary is the condition that sound meets on a surface.
type Boundary int

// The boundary conditions.
const (
	Soft  Boundary = iota // the pressure vanishes
	Rigid                 // its normal derivative vanishes
)

func (b Boundary) equation(m *mesh.Mesh, h helmholtz) equation {
	if b == Rigid {
		return newRigid(h, m)
	}
	return soft{h}
}

// Acoustic is a soft or rigid surface at one frequency. Its methods must not be
// called concurrently.
type Acoustic struct {
	system   *system
	boundary Boundary
	beta     complex128
}

// NewAcoustic assembles the problem for the wavenumber k, whose imaginary part is damping.
func NewAcoustic(ctx context.Context, m *mesh.Mesh, k complex128, boundary Boundary, options Options) (*Acoustic, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	if boundary != Soft && boundary != Rigid {
		return nil, fmt.Errorf("boundary %d is neither Soft nor Rigid", boundary)
	}
	_, radius := extent(m)
	h := newHelmholtz(k, radius)
	s, err := newSystem(ctx, m, k, boundary.equation(m, h), 1, cmplx.Abs(h.beta)/m.Summary().MeanEdge, options)
	if err != nil {
		return nil, err
	}
	return &Acoustic{s, boundary, h.beta}, nil
}

// Report describes the work so far.
func (a *Acoustic) Report() Report { return a.system.report() }

// Close frees the plan.
func (a *Acoustic) Close() { a.system.plan.Close() }

// Sound is the field around a body in a plane wave.
type Sound struct {
	*system
	boundary Boundary
	travel   vec
	solution []complex128
}

// Scatter solves for the incident wave e^{ik d·x}, where d is direction scaled to unit length.
func (a *Acoustic) Scatter(ctx context.Context, direction mesh.Vec) (*Sound, error) {
	if length := direction.Norm(); !(length > 0) || math.IsInf(length, 0) {
		return nil, fmt.Errorf("the direction %v must be finite and not zero", direction)
	}
	s, travel := a.system, direction.Unit()
	shift := phase(s.k, travel.Dot(s.origin))
	solutions, err := s.solveOnce(ctx, travel, field{u: along(1i*s.k*a.beta*shift, travel), s: shift})
	if err != nil {
		return nil, err
	}
	return &Sound{s, a.boundary, travel, solutions[0]}, nil
}

// Pressure returns the total pressure at points. They may be as near the
// surface as they like; one that lies on it gets the value just outside. Inside
// a closed body the result is zero, to the accuracy of the solution.
func (s *Sound) Pressure(ctx context.Context, points [][3]float64) ([]complex128, error) {
	pressure := make([]complex128, len(points))
	if len(points) == 0 {
		return pressure, nil
	}
	targets := make([][3]float64, len(points))
	err := s.options.loop(ctx, "near points", len(points), 64, func() func(int, int) error {
		e := &tester{surface: s.surface}
		var near []int32
		return func(lo, hi int) error {
			for i := lo; i < hi; i++ {
				p := vec{X: points[i][0], Y: points[i][1], Z: points[i][2]}
				if pressure[i] = phase(s.k, s.travel.Dot(p)); cmplx.IsNaN(pressure[i]) || cmplx.IsInf(pressure[i]) {
					return fmt.Errorf("the incident wave is not finite at point %d, %v", i+1, p)
				}
				x := p.Sub(s.origin)
				targets[i] = x.Array()
				near = s.tree.near(near[:0], s.triangles, x, 0)
				pressure[i] += s.correct(e, near, x)
			}
			return nil
		}
	})
	if err != nil {
		return nil, err
	}
	scattered, err := s.pointField(ctx, targets)
	if err != nil {
		return nil, err
	}
	for i, p := range scattered {
		pressure[i] += p
	}
	return pressure, nil
}

// pointField returns the scattered pressure as the quadrature points give it.
func (s *Sound) pointField(ctx context.Context, targets [][3]float64) ([]complex128, error) {
	var in fmm.Fields
	for i := range s.triangles {
		t := &s.triangles[i]
		for _, n := range t.rule() {
			d, w := s.density(t, t.at(n), s.solution), n.weight*t.area
			if s.boundary == Soft {
				in.Scalar = append(in.Scalar, scaled(-w, d[0]))
			} else {
				in.Vector = append(in.Vector, scaled(w, d[0]), scaled(w, d[1]), scaled(w, d[2]))
			}
		}
	}
	out, sources := fmm.Fields{Scalar: make([]complex128, len(targets))}, s.cloud()
	if len(targets)*len(sources) < 2e8 { // less work than planning
		return out.Scalar, fmm.Direct(ctx, out, in, sources, targets, s.k)
	}
	// The correction cancels large terms at targets beside a source, so these need more digits.
	plan, err := fmm.Build(ctx, sources, s.k, fmm.Options{
		Tol: min(s.productTol, 1e-6), Targets: targets, Dipoles: s.boundary == Rigid, Platform: s.options.Platform, Progress: s.planning,
	})
	if err != nil {
		return nil, err
	}
	defer plan.Close()
	return out.Scalar, plan.Eval(ctx, out, in)
}

// correct returns what the quadrature points of the near triangles miss at x.
func (s *Sound) correct(e *tester, near []int32, x vec) (sum complex128) {
	outside := s.lift(near, x)
	for _, i := range near {
		t := &s.triangles[i]
		pressure := func(at vec, p potentials) (total complex128) {
			e.seen = p
			s.radiate(&e.fields, t, at, &e.seen)
			for b, unknown := range t.unknown {
				if unknown >= 0 {
					total += scaled(t.scale[b], e.fields[b].s*s.solution[unknown])
				}
			}
			return total
		}
		sum += pressure(outside, t.exact(s.k, outside)) - pressure(x, t.sampled(s.k, x, t.rule()))
	}
	return sum
}

// lift moves a point that lies on the surface, to within rounding, just outside it.
func (s *Sound) lift(near []int32, x vec) vec {
	const touching = 1e-4
	var normal vec
	radius := 0.0
	for _, i := range near {
		t := &s.triangles[i]
		on := math.Abs(t.normal.Dot(x.Sub(t.centre))) < touching*t.radius
		for a := range 3 {
			value, _ := hat(t, a, x)
			on = on && value > -touching
		}
		if on {
			normal, radius = normal.Add(t.normal), max(radius, t.radius)
		}
	}
	if normal.Norm() == 0 {
		return x
	}
	return x.Add(normal.Unit().Scale(4 * touching * radius))
}

// Attributes returns, at the centre of each triangle, the pressure on a rigid
// surface or its normal derivative on a soft one, for [mesh.Mesh.WriteVTK]. On
// an open surface they are the difference between the two sides.
func (s *Sound) Attributes() []mesh.Attribute {
	name := "pressure"
	if s.boundary == Soft {
		name = "pressure_derivative"
	}
	return s.attributes(name, 1, func(t *triangle) [3]complex128 {
		d := s.density(t, t.centre, s.solution)
		if s.boundary == Soft {
			return [3]complex128{d[0]}
		}
		return [3]complex128{cvec{d[0], d[1], d[2]}.dot(t.normal)}
	})
}
