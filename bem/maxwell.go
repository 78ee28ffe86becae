package bem

import "github.com/fmmplan/fmm/mesh"

// electricShare is the weight α of the electric equation on a closed body. The
// magnetic one removes interior resonances and speeds GMRES, but it is the less
// accurate with RWG functions, most of all at sharp edges.
const electricShare = 0.8

// maxwell is α·EFIE + (1−α)·MFIE for the current J on a perfect conductor, with
// α = 1 on open bodies and the impedance of space taken as one.
//
// The densities are J and div J. A field holds u = E + ∇φ, v = H and s = φ.
type maxwell struct{ k float64 }

func (maxwell) name(closed, open bool) string  { return choose(closed, open, "CFIE", "EFIE") }
func (maxwell) components() int                { return 4 }
func (maxwell) needsGradient(t *triangle) bool { return t.closed }
func (maxwell) reaches() (three, one float64)  { return 1.3, 2.5 }

// attach makes RWG functions: x − corner, flowing out of an edge's first triangle into its second.
func (maxwell) attach(m *mesh.Mesh, t int) (carrier [3]int32, factor [3]float64) {
	for a, e := range m.Sides[t] {
		carrier[a], factor[a] = e, 1/m.AreaVector(t).Norm()
		if edge := m.Edges[e]; edge.Count == 1 {
			carrier[a] = -1
		} else if int(edge.Triangles[1]) == t {
			factor[a] = -factor[a]
		}
	}
	return carrier, factor
}

func (maxwell) densities(t *triangle, a int, x vec) [mostDensities]float64 {
	f := x.Sub(t.corner[a])
	return [mostDensities]float64{f.X, f.Y, f.Z, 2}
}

func (m maxwell) collect(f *field, r *response) {
	p, g := &r.potential, &r.gradient
	f.u = cvec{p[0], p[1], p[2]}.times(complex(0, m.k))
	f.v = cvec{g[1][2] - g[2][1], g[2][0] - g[0][2], g[0][1] - g[1][0]}
	f.s = p[3] * complex(0, -1/m.k)
}

func (m maxwell) radiate(f *[3]field, t *triangle, x vec, p *potentials) {
	ik := complex(0, m.k)
	moment, single, s := p.moment.times(ik), p.single*ik, p.single*complex(0, -2/m.k)
	for b := range f {
		arm := x.Sub(t.corner[b])
		f[b].u, f[b].v, f[b].s = moment.add(along(single, arm)), p.gradient.cross(arm), s
	}
}

func (maxwell) share(t *triangle) float64 {
	if t.closed {
		return electricShare
	}
	return 1
}

func (m maxwell) probe(t *triangle, a int, x vec) probe {
	f, alpha := x.Sub(t.corner[a]), m.share(t)
	return probe{f.Scale(alpha), f.Cross(t.normal).Scale(1 - alpha), 2 * alpha}
}

func (maxwell) overlap(t *triangle, a, b int, x vec) float64 {
	return x.Sub(t.corner[a]).Dot(x.Sub(t.corner[b]))
}

func (m maxwell) jump(t *triangle) complex128 { return complex((1-m.share(t))/2, 0) }
