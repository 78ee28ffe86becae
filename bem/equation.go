package bem

import "github.com/fmmplan/fmm/mesh"

// mostDensities is the largest number of scalar densities that an equation radiates.
const mostDensities = 6

// field holds what an equation needs to know of a wave at a point. Each
// equation gives the three members its own meaning.
type field struct {
	u, v cvec
	s    complex128
}

// response holds the potential of each density at a point, and its derivative along each axis.
type response struct {
	potential [mostDensities]complex128
	gradient  [3][mostDensities]complex128
}

// probe is a real linear form on fields.
type probe struct {
	u, v vec
	s    float64
}

func (p *probe) of(f *field) complex128 { return f.u.dot(p.u) + f.v.dot(p.v) + scaled(p.s, f.s) }

// equation is a boundary integral equation in Galerkin form:
//
//	jump(x) − ∫ probe(field radiated by x) = ∫ probe(incident field).
//
// Shape functions are given before their scale.
type equation interface {
	// name is for reports; a mesh may have closed and open bodies.
	name(closed, open bool) string
	// attach says which edge, triangle or vertex carries each shape function
	// of triangle t, or −1, and with what factor.
	attach(m *mesh.Mesh, t int) (carrier [3]int32, factor [3]float64)
	// components is the number of densities.
	components() int
	// needsGradient reports whether the probes of t read the product's gradient.
	needsGradient(t *triangle) bool
	// reaches returns the distances between two centres, in sums of the radii,
	// below which three points to a triangle are too few, and one point is. The
	// second is zero if one point never does.
	reaches() (three, one float64)

	// densities returns the sources of shape function a at x.
	densities(t *triangle, a int, x vec) [mostDensities]float64
	// collect makes the field from the product's response.
	collect(f *field, r *response)
	// radiate makes the field of each shape function at x from the potentials of t there.
	radiate(f *[3]field, t *triangle, x vec, p *potentials)
	// probe returns the test of shape function a at x.
	probe(t *triangle, a int, x vec) probe
	// overlap returns the product of two shape functions at x.
	overlap(t *triangle, a, b int, x vec) float64
	// jump is the factor of the overlap in the equation.
	jump(t *triangle) complex128
}

// choose names a formulation after the kinds of body in a mesh.
func choose(closed, open bool, onClosed, onOpen string) string {
	switch {
	case closed && open:
		return onClosed + " and " + onOpen
	case closed:
		return onClosed
	}
	return onOpen
}
