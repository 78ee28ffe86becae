package bem

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// triangle is an element with its three shape functions.
type triangle struct {
	corner         [3]vec
	centre, normal vec
	area           float64
	radius         float64    // from the centre to the farthest corner
	reach          float64    // its share of the distance between centres within which the product is corrected
	scale          [3]float64 // of each shape function; zero if it has no unknown
	unknown        [3]int32   // of each shape function, or −1
	index          int32      // in the mesh
	closed         bool       // part of a closed body
	lumped         bool       // the product sees it as one point, not three
}

// node is a point of a quadrature rule: the barycentric weights of the second
// and third corner, and its share of the area.
type node struct{ u, v, weight float64 }

var (
	onePoint    = []node{{1.0 / 3, 1.0 / 3, 1}}
	threePoints = orbit(1.0/6, 1.0/3)
	// sevenPoints is Radon's rule of degree five.
	sevenPoints = append(append([]node{{1.0 / 3, 1.0 / 3, 9.0 / 40}},
		orbit((6-math.Sqrt(15))/21, (155-math.Sqrt(15))/1200)...),
		orbit((6+math.Sqrt(15))/21, (155+math.Sqrt(15))/1200)...)
	// gradedPoints follow the logarithmic singularity of a neighbour's field along a side.
	gradedPoints = graded(2, 3)
)

// graded returns a Gauss rule on each of the three triangles between the centre
// and a side, with its points drawn towards that side.
func graded(along, across int) (rule []node) {
	for i := range along {
		s, sWeight := quad.Legendre{}.FixedLocationSingle(along, i, 0, 1)
		for j := range across {
			r, rWeight := quad.Legendre{}.FixedLocationSingle(across, j, 0, 1)
			depth := r * r
			a, weight := depth/3, 4*r*(1-depth)*sWeight*rWeight/3
			b, c := a+(1-depth)*s, a+(1-depth)*(1-s)
			rule = append(rule, node{a, b, weight}, node{b, c, weight}, node{c, a, weight})
		}
	}
	return rule
}

func orbit(a, weight float64) []node {
	return []node{{a, a, weight}, {1 - 2*a, a, weight}, {a, 1 - 2*a, weight}}
}

// at returns the place of a node.
func (t *triangle) at(n node) vec {
	return t.corner[0].Scale(1 - n.u - n.v).Add(t.corner[1].Scale(n.u)).Add(t.corner[2].Scale(n.v))
}

// rule returns the points of t in the product.
func (t *triangle) rule() []node {
	if t.lumped {
		return onePoint
	}
	return threePoints
}

// slope returns the gradient of the linear function that is one at corner a and zero at the others.
func (t *triangle) slope(a int) vec {
	return t.normal.Cross(t.corner[(a+2)%3].Sub(t.corner[(a+1)%3])).Scale(0.5 / t.area)
}

// potentials are integrals over the points y of a triangle, seen from x.
type potentials struct {
	single   complex128 // ∫ G
	moment   cvec       // ∫ G (y − x)
	gradient cvec       // ∫ ∇ₓG, the principal value in the triangle's plane
}

// addPoint adds a source of this weight at x + r, for the kernel G − static/4πR.
func (p *potentials) addPoint(k complex128, r vec, weight, static float64) {
	distance := r.Norm()
	if distance == 0 { // as the product does
		return
	}
	wave, inverse := phase(k, distance), 1/distance
	g := weight / (4 * math.Pi) * inverse
	single := scaled(g, wave-complex(static, 0))
	p.single += single
	p.moment = p.moment.add(along(single, r))
	slope := scaled(inverse*inverse, single) - scaled(g*inverse, complex(-imag(k), real(k))*wave)
	p.gradient = p.gradient.add(along(slope, r))
}

// sampled returns the potentials of t by a quadrature rule.
func (t *triangle) sampled(k complex128, x vec, rule []node) (p potentials) {
	for _, n := range rule {
		p.addPoint(k, t.at(n).Sub(x), n.weight*t.area, 0)
	}
	return p
}

// exact returns the potentials of t at any x off its sides: those of 1/4πR in
// closed form, and the bounded rest by quadrature.
func (t *triangle) exact(k complex128, x vec) (p potentials) {
	var r [3]vec
	var distance [3]float64
	for i := range r {
		r[i] = t.corner[i].Sub(x)
		distance[i] = r[i].Norm()
	}
	height := -t.normal.Dot(r[0])
	var angle float64 // the solid angle, with the sign of the height
	if math.Abs(height) > 1e-8*t.radius {
		angle = 2 * math.Atan2(2*t.area*height, distance[0]*distance[1]*distance[2]+
			distance[0]*r[1].Dot(r[2])+distance[1]*r[2].Dot(r[0])+distance[2]*r[0].Dot(r[1]))
	}
	single, gradient := -height*angle, t.normal.Scale(-angle)
	var moment vec
	for i, j := range [3]int{1, 2, 0} {
		side := t.corner[j].Sub(t.corner[i])
		length := side.Norm()
		tangent := side.Scale(1 / length)
		outward := tangent.Cross(t.normal)
		from, offset, sum := r[i].Dot(tangent), r[i].Dot(outward), distance[i]+distance[j]
		logarithm := math.Log((sum + length) / max(sum-length, 1e-16*length))
		single += offset * logarithm
		moment = moment.Add(outward.Scale(((offset*offset+height*height)*logarithm + (from+length)*distance[j] - from*distance[i]) / 2))
		gradient = gradient.Sub(outward.Scale(logarithm))
	}
	const green = 1 / (4 * math.Pi)
	p = potentials{complex(green*single, 0), along(green, moment.Sub(t.normal.Scale(height*single))), along(green, gradient)}
	for _, n := range threePoints {
		to := t.at(n).Sub(x)
		if to.Dot(to) < 1e-10*t.area { // the limit of the rest
			p.single += scaled(green*n.weight*t.area, 1i*k)
		} else {
			p.addPoint(k, to, n.weight*t.area, 1)
		}
	}
	return p
}
