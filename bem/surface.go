package bem

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/fmmplan/fmm/mesh"
)

// lumpedPhase is the largest |k| times side at which one point stands for a triangle.
const lumpedPhase = 0.45

// ErrTooCoarse is the cause of refusing a mesh whose triangles cannot follow the wave.
var ErrTooCoarse = errors.New("the mesh is too coarse for the frequency")

// Resolution returns an error unless a wavelength holds five mean edges and three of the longest.
func Resolution(m *mesh.Mesh, k complex128) error {
	wavelength := 2 * math.Pi / cmplx.Abs(k)
	s := m.Summary()
	if s.MeanEdge > wavelength/5 {
		return fmt.Errorf("%w: a wavelength of %.4g holds %.2g mean edges, and needs 5 (10 is usual)", ErrTooCoarse, wavelength, wavelength/s.MeanEdge)
	}
	for t := range m.Triangles {
		if side := m.Longest(t); side > wavelength/3 {
			return fmt.Errorf("%w: %s has a side of %.4g, over a third of the wavelength of %.4g", ErrTooCoarse, m.Place(t), side, wavelength)
		}
	}
	return nil
}

// surface is an equation on a mesh. Triangles and unknowns are in spatial
// order, coordinates are relative to origin, and each unknown's function has
// unit norm, so that residuals mean the same on every mesh.
type surface struct {
	equation
	k         complex128
	origin    vec
	triangles []triangle
	tree      *tree
	layout    layout

	places  []vec   // of the unknowns
	support []shape // of the unknowns, one after another
	starts  []int32 // of each unknown in support, and the end
	points  []int32 // the first quadrature point of each triangle, and the end

	closed, open, gradient bool // whether any triangle is, or needs it
}

// shape is one of the three shape functions of a triangle, as 3·triangle + function.
type shape int32

func (s shape) split() (triangle, function int) { return int(s / 3), int(s % 3) }

// extent returns the centre and the half-diagonal of the box around m.
func extent(m *mesh.Mesh) (vec, float64) {
	lo, hi := mesh.Bounds(m.Vertices)
	return lo.Add(hi).Scale(0.5), hi.Sub(lo).Norm() / 2
}

func newSurface(m *mesh.Mesh, k complex128, e equation) *surface {
	s := &surface{equation: e, k: k, triangles: make([]triangle, len(m.Triangles)), points: make([]int32, len(m.Triangles)+1)}
	s.origin, _ = extent(m)
	centres := make([]vec, len(m.Triangles))
	for t := range centres {
		centres[t] = m.Centroid(t)
	}
	three, one := e.reaches()
	for i, index := range spatialOrder(centres) {
		t, area := &s.triangles[i], m.AreaVector(int(index))
		t.index, t.closed, t.area, t.normal = index, m.Closed(int(index)), area.Norm(), area.Unit()
		for a, corner := range m.Corners(int(index)) {
			t.corner[a] = corner.Sub(s.origin)
		}
		t.centre = t.at(onePoint[0])
		for _, corner := range t.corner {
			t.radius = max(t.radius, corner.Sub(t.centre).Norm())
		}
		t.reach = three * t.radius
		if one > 0 && cmplx.Abs(k)*m.Longest(int(index)) <= lumpedPhase {
			t.lumped, t.reach = true, one*t.radius
		}
		t.unknown, t.scale = e.attach(m, int(index))
		s.points[i+1] = s.points[i] + int32(len(t.rule()))
		s.closed, s.open, s.gradient = s.closed || t.closed, s.open || !t.closed, s.gradient || e.needsGradient(t)
	}
	s.tree = newTree(s.triangles, 0, len(s.triangles))
	s.number(max(len(m.Edges), len(m.Vertices), len(m.Triangles)))
	s.layout = newLayout(s.unknowns(), s.pointCount())
	return s
}

// number replaces the triangles' carriers, which are below limit, by unknowns.
func (s *surface) number(limit int) {
	found := make([]int32, limit) // the index in supports, plus one
	var supports [][]shape
	for i := range s.triangles {
		for a, carrier := range s.triangles[i].unknown {
			if carrier < 0 {
				s.triangles[i].scale[a] = 0
				continue
			}
			if found[carrier] == 0 {
				supports = append(supports, nil)
				found[carrier] = int32(len(supports))
			}
			supports[found[carrier]-1] = append(supports[found[carrier]-1], shape(3*i+a))
		}
	}
	places := make([]vec, len(supports))
	for i, support := range supports {
		for _, piece := range support {
			t, _ := piece.split()
			places[i] = places[i].Add(s.triangles[t].centre.Scale(1 / float64(len(support))))
		}
	}
	s.starts = []int32{0}
	for unknown, i := range spatialOrder(places) {
		norm := 0.0
		for _, piece := range supports[i] {
			index, a := piece.split()
			t := &s.triangles[index]
			norm += t.scale[a] * t.scale[a] * s.mass(t, a, a)
		}
		for _, piece := range supports[i] {
			t, a := piece.split()
			s.triangles[t].unknown[a] = int32(unknown)
			s.triangles[t].scale[a] /= math.Sqrt(norm)
		}
		s.places, s.support = append(s.places, places[i]), append(s.support, supports[i]...)
		s.starts = append(s.starts, int32(len(s.support)))
	}
}

func (s *surface) pointCount() int { return int(s.points[len(s.triangles)]) }

func (s *surface) unknowns() int { return len(s.places) }

// shapes returns the pieces of the unknowns from lo to hi.
func (s *surface) shapes(lo, hi int) []shape { return s.support[s.starts[lo]:s.starts[hi]] }

// mass integrates the product of two shape functions, before their scales.
func (s *surface) mass(t *triangle, a, b int) (sum float64) {
	for _, n := range threePoints {
		sum += n.weight * t.area * s.overlap(t, a, b, t.at(n))
	}
	return sum
}

// probes returns the tests of t at a node, with its weight and their scales.
func (s *surface) probes(t *triangle, n node) (x vec, tests [3]probe) {
	x = t.at(n)
	for a, scale := range t.scale {
		if scale != 0 {
			p, w := s.probe(t, a, x), scale*n.weight*t.area
			tests[a] = probe{p.u.Scale(w), p.v.Scale(w), p.s * w}
		}
	}
	return x, tests
}

// excite adds to each b the tests of the field pattern·e^{ik travel·x}.
func (s *surface) excite(b [][]complex128, travel vec, patterns ...field) {
	for i := range s.triangles {
		t := &s.triangles[i]
		for _, n := range t.rule() {
			x, tests := s.probes(t, n)
			wave := phase(s.k, travel.Dot(x))
			for a, unknown := range t.unknown {
				for j := 0; j < len(patterns) && unknown >= 0; j++ {
					b[j][unknown] += wave * tests[a].of(&patterns[j])
				}
			}
		}
	}
}

// cloud returns the quadrature points of the product.
func (s *surface) cloud() [][3]float64 {
	points := make([][3]float64, 0, s.pointCount())
	for i := range s.triangles {
		t := &s.triangles[i]
		for _, n := range t.rule() {
			points = append(points, t.at(n).Array())
		}
	}
	return points
}

// density returns the densities of a solution at the point x of t.
func (s *surface) density(t *triangle, x vec, solution []complex128) (sum [mostDensities]complex128) {
	for a, unknown := range t.unknown {
		if unknown >= 0 {
			value := scaled(t.scale[a], solution[unknown])
			for c, d := range s.densities(t, a, x) {
				sum[c] += scaled(d, value)
			}
		}
	}
	return sum
}
