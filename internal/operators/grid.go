package operators

import (
	"math"

	"github.com/fmmplan/fmm/kernels"
)

// Grid is the quadrature of a plane-wave level: 2N Gauss-Legendre rings of 4N
// azimuths, exact for translations of degree 2N-1. Cell ring·N+azimuth holds one
// direction of the positive octant and its images.
type Grid struct {
	N          int
	Directions [][3]float64 // of each cell

	cos, sin, weight []float64 // of each ring
}

// NewGrid returns the grid with n rings in an octant.
func NewGrid(n int) *Grid {
	g := &Grid{N: n, cos: make([]float64, n), sin: make([]float64, n), weight: make([]float64, n)}
	for ring := range n {
		z, w := gaussLegendre(2*n, ring)
		g.cos[ring], g.sin[ring] = z, math.Sqrt((1-z)*(1+z))
		g.weight[ring] = w * math.Pi / float64(2*n)
		for j := range n {
			sin, cos := math.Sincos(g.azimuth(j))
			g.Directions = append(g.Directions, [3]float64{g.sin[ring] * cos, g.sin[ring] * sin, g.cos[ring]})
		}
	}
	return g
}

// gaussLegendre returns the i-th largest node of the n-point rule and its weight,
// by Newton's method. (The rule that gonum v0.17 tabulates for n = 26 is wrong.)
func gaussLegendre(n, i int) (z, weight float64) {
	z = math.Cos(math.Pi * (float64(i) + 0.75) / (float64(n) + 0.5))
	var slope float64
	for range 6 {
		p, before := 1.0, 0.0
		for l := range n {
			p, before = legendreStep(l, z, p, before), p
		}
		slope = float64(n) * (before - z*p) / ((1 - z) * (1 + z))
		z -= p / slope
	}
	return z, 2 / ((1 - z) * (1 + z) * slope * slope)
}

// legendreStep gives the Legendre polynomial of degree l+1 at x from those of l and l-1.
func legendreStep(l int, x, p, before float64) float64 {
	return (float64(2*l+1)*x*p - float64(l)*before) / float64(l+1)
}

func (g *Grid) azimuth(j int) float64 { return (float64(j) + 0.5) * math.Pi / float64(2*g.N) }

// Sample tabulates a function of direction as cells.
func Sample[T kernels.Float](g *Grid, f func(s [3]float64) complex128) []T {
	cells := kernels.Aligned[T](len(g.Directions) * kernels.Cell)
	for c, s := range g.Directions {
		for lane := range kernels.Lanes {
			z := f(image(s, lane))
			cells[c*kernels.Cell+lane], cells[c*kernels.Cell+kernels.Lanes+lane] = T(real(z)), T(imag(z))
		}
	}
	return cells
}

// Shift tabulates the factor that moves an outgoing field from the child in an
// octant to its parent, whose grid and kappa are given. The opposite octant's
// factor moves an incoming field down.
func Shift[T kernels.Float](g *Grid, kappa complex128, octant int) []T {
	d := image([3]float64{0.25, 0.25, 0.25}, octant)
	return Sample[T](g, func(s [3]float64) complex128 { return wave(kappa, s, d) })
}

// Frequencies lists, for each cell, the three groups that kernels.Waves
// multiplies a point by to get its phase in turns.
func Frequencies[T kernels.Float](g *Grid, kappa float64) []T {
	groups := kernels.Aligned[T](len(g.Directions) * 3 * kernels.Lanes)
	for c, s := range g.Directions {
		for lane := range kernels.Lanes {
			for axis, x := range image(s, lane) {
				groups[(c*3+axis)*kernels.Lanes+lane] = T(x * kappa / (2 * math.Pi))
			}
		}
	}
	return groups
}

// Resampling returns the two factors of interpolation between grids, each a
// to.N by from.N matrix of groups that acts on parity classes. Together they
// include the 1/8 of the transform back to lanes.
func Resampling[T kernels.Float](from, to *Grid) (rings, azimuths []T) {
	rings = kernels.Aligned[T](to.N * from.N * kernels.Lanes)
	azimuths = kernels.Aligned[T](len(rings))
	for i := range to.N {
		lagrange := from.lagrange(to.cos[i])
		for j := range from.N {
			at := (i*from.N + j) * kernels.Lanes
			for class := range kernels.Lanes {
				// A class is a polynomial in cos², times the cosine if it is odd in z,
				// and times the sine if its azimuthal modes are odd.
				oddX, oddY := class&1 != 0, class&2 != 0
				factor := lagrange[j] / 8
				if oddX != oddY {
					factor *= to.sin[i] / from.sin[j]
				}
				if class&4 != 0 {
					factor *= to.cos[i] / from.cos[j]
				}
				rings[at+class] = T(factor)

				// The cardinal function of 4N azimuths, summed over the four images.
				a, b, n := to.azimuth(i), from.azimuth(j), 4*from.N
				azimuths[at+class] = T(cardinal(a-b, n) + Parity(class, 1)*cardinal(a+b-math.Pi, n) +
					Parity(class, 2)*cardinal(a+b, n) + Parity(class, 3)*cardinal(a-b-math.Pi, n))
			}
		}
	}
	return rings, azimuths
}

// lagrange evaluates at z² the Lagrange polynomials on the rings' squared
// cosines, by the barycentric formula for Gauss nodes.
func (g *Grid) lagrange(z float64) []float64 {
	values := make([]float64, g.N)
	var sum float64
	for j, node := range g.cos {
		if node == z {
			clear(values)
			values[j] = 1
			return values
		}
		values[j] = Parity(j, 1) * g.sin[j] * math.Sqrt(g.weight[j]) * node / ((z - node) * (z + node))
		sum += values[j]
	}
	for j := range values {
		values[j] /= sum
	}
	return values
}

// cardinal is the trigonometric polynomial that is 1 at 0 and 0 at the other
// multiples of 2π/n, for even n.
func cardinal(angle float64, n int) float64 {
	if math.Abs(angle) < 1e-12 {
		return 1
	}
	return math.Sin(float64(n)*angle/2) / (float64(n) * math.Tan(angle/2))
}
