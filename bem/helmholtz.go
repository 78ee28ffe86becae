package bem

import (
	"math/cmplx"

	"github.com/fmmplan/fmm/mesh"
)

// helmholtz holds what the acoustic equations share. On a closed body both test
// p + β ∂p/∂n, after Burton and Miller, which leaves no interior resonance.
// A field holds s = p, and β ∂p/∂n in its vectors.
type helmholtz struct{ k, beta complex128 }

// newHelmholtz takes β = i/k, bounded at low frequency by the body's radius.
func newHelmholtz(k complex128, radius float64) helmholtz {
	if k == 0 {
		return helmholtz{k, complex(0, radius)}
	}
	size := cmplx.Abs(k)
	return helmholtz{k, scaled(min(1/size, radius)/size, 1i*cmplx.Conj(k))}
}

func (helmholtz) reaches() (three, one float64) { return 2, 0 }

// soft solves for q = ∂p/∂n, constant on each triangle. The scattered wave is
// −Sq, the single layer. A field holds u = β ∇p.
type soft struct{ helmholtz }

func (soft) name(closed, open bool) string {
	return choose(closed, open, "combined field", "single layer")
}
func (soft) components() int                { return 1 }
func (soft) needsGradient(t *triangle) bool { return t.closed }

func (soft) attach(_ *mesh.Mesh, t int) ([3]int32, [3]float64) {
	return [3]int32{int32(t), -1, -1}, [3]float64{1}
}

func (soft) densities(*triangle, int, vec) [mostDensities]float64 { return [mostDensities]float64{1} }

func (s soft) collect(f *field, seen *response) {
	p, g := &seen.potential, &seen.gradient
	f.u, f.s = cvec{g[0][0], g[1][0], g[2][0]}.times(-s.beta), -p[0]
}

func (s soft) radiate(f *[3]field, _ *triangle, _ vec, p *potentials) {
	f[0].u, f[0].s = p.gradient.times(-s.beta), -p.single
}

func (soft) probe(t *triangle, _ int, _ vec) probe {
	if t.closed {
		return probe{u: t.normal, s: 1}
	}
	return probe{s: 1}
}

func (soft) overlap(*triangle, int, int, vec) float64 { return 1 }

func (s soft) jump(t *triangle) complex128 {
	if t.closed {
		return s.beta / 2
	}
	return 0
}

// rigid solves for the pressure p, or its jump across an open surface, linear on
// each triangle. The scattered wave is Dp = −div S(np), the double layer. Its
// normal derivative is integrated by parts, as Maue did, so the densities are np
// and n×∇p, and a field holds u = βk² S(np) and v = −β S(n×∇p).
type rigid struct {
	helmholtz
	onRim []bool // for each vertex
}

func newRigid(h helmholtz, m *mesh.Mesh) rigid {
	r := rigid{h, make([]bool, len(m.Vertices))}
	for _, e := range m.Edges {
		if e.Count == 1 {
			r.onRim[e.Vertices[0]], r.onRim[e.Vertices[1]] = true, true
		}
	}
	return r
}

func (rigid) name(closed, open bool) string {
	return choose(closed, open, "Burton–Miller", "hypersingular")
}
func (rigid) components() int                { return 6 }
func (rigid) needsGradient(t *triangle) bool { return t.closed }

func (r rigid) attach(m *mesh.Mesh, t int) ([3]int32, [3]float64) {
	carrier := m.Triangles[t]
	for a, v := range carrier {
		if r.onRim[v] && !m.Closed(t) {
			carrier[a] = -1
		}
	}
	return carrier, [3]float64{1, 1, 1}
}

// hat returns shape function a at x, or at its projection on the plane of t, and n×∇ of it.
func hat(t *triangle, a int, x vec) (value float64, curl vec) {
	slope := t.slope(a)
	return 1.0/3 + slope.Dot(x.Sub(t.centre)), t.normal.Cross(slope)
}

func (rigid) densities(t *triangle, a int, x vec) [mostDensities]float64 {
	value, curl := hat(t, a, x)
	n := t.normal.Scale(value)
	return [mostDensities]float64{n.X, n.Y, n.Z, curl.X, curl.Y, curl.Z}
}

func (r rigid) collect(f *field, seen *response) {
	p, g := &seen.potential, &seen.gradient
	f.u = cvec{p[0], p[1], p[2]}.times(r.beta * r.k * r.k)
	f.v = cvec{p[3], p[4], p[5]}.times(-r.beta)
	f.s = -(g[0][0] + g[1][1] + g[2][2])
}

func (r rigid) radiate(f *[3]field, t *triangle, x vec, p *potentials) {
	height := t.normal.Dot(x.Sub(t.centre))
	for b := range f {
		value, curl := hat(t, b, x)
		slope := t.slope(b)
		f[b].u = along(r.beta*r.k*r.k*(scaled(value, p.single)+p.moment.dot(slope)), t.normal)
		f[b].v = along(-r.beta*p.single, curl)
		f[b].s = p.gradient.dot(slope.Scale(height).Sub(t.normal.Scale(value)))
	}
}

func (rigid) probe(t *triangle, a int, x vec) probe {
	value, curl := hat(t, a, x)
	p := probe{u: t.normal.Scale(value), v: curl}
	if t.closed {
		p.s = value
	}
	return p
}

func (rigid) overlap(t *triangle, a, b int, x vec) float64 {
	first, _ := hat(t, a, x)
	second, _ := hat(t, b, x)
	return first * second
}

func (rigid) jump(t *triangle) complex128 {
	if t.closed {
		return 0.5
	}
	return 0
}
