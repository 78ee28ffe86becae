package bem

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/mesh"
)

const (
	// SpeedOfLight is in metres per second.
	SpeedOfLight = 299792458
	// impedance is that of free space, in ohms.
	impedance = 376.730313412
)

// Direction points from the body to a radar, in degrees: Theta from +z, Phi from +x towards +y.
type Direction struct{ Theta, Phi float64 }

// frame returns the direction, and the V (θ) and H (φ) polarisations across it.
func (d Direction) frame() (out vec, across [2]vec) {
	sinT, cosT := math.Sincos(d.Theta * math.Pi / 180)
	sinP, cosP := math.Sincos(d.Phi * math.Pi / 180)
	return vec{X: sinT * cosP, Y: sinT * sinP, Z: cosT}, [2]vec{{X: cosT * cosP, Y: cosT * sinP, Z: -sinT}, {X: -sinP, Y: cosP}}
}

// wave returns the direction of travel and the V and H fields of a wave from d.
func (d Direction) wave() (travel vec, patterns []field) {
	out, across := d.frame()
	for _, e := range across {
		patterns = append(patterns, field{u: along(1, e), v: along(1, e.Cross(out))})
	}
	return out.Scale(-1), patterns
}

func checkDirections(directions ...Direction) error {
	for _, d := range directions {
		if sum := d.Theta + d.Phi; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return fmt.Errorf("the direction (%g°, %g°) is not finite", d.Theta, d.Phi)
		}
	}
	return nil
}

// CrossSection holds the co-polar radar cross sections in a direction, in the
// square of the mesh's unit.
type CrossSection struct {
	Direction
	VV, HH float64
}

// Decibels returns 10 log₁₀ of a cross section, and −300 for none at all.
func Decibels(sigma float64) float64 { return 10 * math.Log10(max(sigma, 1e-30)) }

// Conductor is a perfectly conducting surface at one frequency. It uses the
// combined-field equation on closed bodies and the electric-field equation on
// open ones. Its methods must not be called concurrently.
type Conductor struct{ system *system }

// NewConductor assembles the problem for the wavenumber k.
func NewConductor(ctx context.Context, m *mesh.Mesh, k float64, options Options) (*Conductor, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	summary := m.Summary()
	if !(k*summary.MeanEdge >= 1e-7) {
		return nil, fmt.Errorf("the wavenumber %g is too low: its product with the mean edge, %g, must be at least 1e-7", k, summary.MeanEdge)
	}
	if _, radius := extent(m); summary.OpenEdges > 0 {
		// Loops of current answer to a part of the incident field that is k·radius of the whole.
		options.Tol *= min(1, k*radius)
	}
	s, err := newSystem(ctx, m, complex(k, 0), maxwell{k}, math.MaxInt, 1/(k*summary.MeanEdge), options)
	if err != nil {
		return nil, err
	}
	return &Conductor{s}, nil
}

// Report describes the work so far.
func (c *Conductor) Report() Report { return c.system.report() }

// Close frees the plan.
func (c *Conductor) Close() { c.system.plan.Close() }

// Monostatic returns the cross section back towards each direction. It works
// through them in order, in groups. After each group it passes all results so
// far to finished, if that is not nil; it returns them with an error, too.
func (c *Conductor) Monostatic(ctx context.Context, directions []Direction, finished func([]CrossSection) error) ([]CrossSection, error) {
	if err := checkDirections(directions...); err != nil {
		return nil, err
	}
	results, done := make([]CrossSection, len(directions)), 0
	err := c.system.solve(ctx, linear.Sweep{
		Items: len(directions), Width: 2,
		Fill: func(i int, b [][]complex128) {
			travel, patterns := directions[i].wave()
			c.system.excite(b, travel, patterns...)
		},
		Use: func(i int, x [][]complex128) { results[i] = c.system.backscatter(directions[i], x) },
		Finished: func(items int) error {
			if done = items; finished == nil {
				return nil
			}
			return finished(results[:done])
		},
	})
	return results[:done], err
}

// backscatter returns the cross sections towards d of the currents of the V and H waves.
func (s *surface) backscatter(d Direction, currents [][]complex128) CrossSection {
	out, across := d.frame()
	var sums [2]complex128
	for i := range s.triangles {
		t := &s.triangles[i]
		for _, n := range t.rule() {
			x := t.at(n)
			wave := scaled(n.weight*t.area, phase(s.k, -out.Dot(x)))
			for p, e := range across {
				sums[p] += wave * t.current(x, currents[p]).dot(e)
			}
		}
	}
	return s.crossSection(d, sums)
}

// current returns the sum of RWG functions at the point x of t.
func (t *triangle) current(x vec, solution []complex128) (j cvec) {
	for a, unknown := range t.unknown {
		if unknown >= 0 {
			j = j.add(along(scaled(t.scale[a], solution[unknown]), x.Sub(t.corner[a])))
		}
	}
	return j
}

// crossSection converts the radiation integrals of two currents.
func (s *surface) crossSection(d Direction, sums [2]complex128) CrossSection {
	v, h := cmplx.Abs(s.k*sums[0]), cmplx.Abs(s.k*sums[1])
	return CrossSection{d, v * v / (4 * math.Pi), h * h / (4 * math.Pi)}
}

// Currents are those that the V and H waves from one direction induce.
type Currents struct {
	system    *system
	solutions [][]complex128
}

// Illuminate solves for plane waves of 1 V/m from a direction, with phase zero at the origin.
func (c *Conductor) Illuminate(ctx context.Context, from Direction) (*Currents, error) {
	if err := checkDirections(from); err != nil {
		return nil, err
	}
	travel, patterns := from.wave()
	shift := phase(c.system.k, travel.Dot(c.system.origin))
	for i, f := range patterns {
		patterns[i] = field{u: f.u.times(shift), v: f.v.times(shift)}
	}
	solutions, err := c.system.solveOnce(ctx, travel, patterns...)
	if err != nil {
		return nil, err
	}
	return &Currents{c.system, solutions}, nil
}

// Bistatic returns the cross section in each direction.
func (c *Currents) Bistatic(ctx context.Context, directions []Direction) ([]CrossSection, error) {
	if err := checkDirections(directions...); err != nil {
		return nil, err
	}
	// The radiation integral is the direct sum at points so far away that the
	// next terms, in a/R, ka²/R and 1/kR, are 1e-5 of it.
	s, k := c.system, real(c.system.k)
	radius := s.tree.hi.Sub(s.tree.lo).Norm() / 2
	distance := 1e5 * (radius + k*radius*radius + 1/k)
	targets := make([][3]float64, len(directions))
	for i, d := range directions {
		out, _ := d.frame()
		targets[i] = out.Scale(distance).Array()
	}
	const width, group = 6, 2048 // three components of two currents; triangles in one sum
	sums, part := make([]complex128, width*len(targets)), make([]complex128, width*len(targets))
	var sources [][3]float64
	var charges []complex128
	for lo := 0; lo < len(s.triangles); lo += group {
		s.options.Progress(Progress{Stage: "far field", Done: lo, Total: len(s.triangles)})
		sources, charges = sources[:0], charges[:0]
		for i := lo; i < min(lo+group, len(s.triangles)); i++ {
			t := &s.triangles[i]
			for _, n := range t.rule() {
				sources = append(sources, t.at(n).Array())
				for _, solution := range c.solutions {
					j := t.current(t.at(n), solution).times(complex(4*math.Pi*distance*n.weight*t.area, 0))
					charges = append(charges, j.x, j.y, j.z)
				}
			}
		}
		if err := fmm.Direct(ctx, fmm.Fields{Scalar: part}, fmm.Fields{Scalar: charges}, sources, targets, s.k); err != nil {
			return nil, err
		}
		cmplxs.Add(sums, part)
	}
	results := make([]CrossSection, len(directions))
	for i, d := range directions {
		_, across := d.frame()
		f := sums[width*i:]
		results[i] = s.crossSection(d, [2]complex128{cvec{f[0], f[1], f[2]}.dot(across[0]), cvec{f[3], f[4], f[5]}.dot(across[1])})
	}
	return results, nil
}

// Attributes returns the currents at the centre of each triangle, in A/m, for [mesh.Mesh.WriteVTK].
func (c *Currents) Attributes() (all []mesh.Attribute) {
	for p, name := range []string{"current_v", "current_h"} {
		all = append(all, c.system.attributes(name, 3, func(t *triangle) [3]complex128 {
			j := t.current(t.centre, c.solutions[p]).times(1 / impedance)
			return [3]complex128{j.x, j.y, j.z}
		})...)
	}
	return all
}
