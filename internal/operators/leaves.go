package operators

import (
	"math"
	"math/cmplx"

	"github.com/fmmplan/fmm/kernels"
)

// maxDegree is more than any basis needs that is within MaxRank and accurate.
const maxDegree = 38

// LeafDegree is the degree of the polynomials that stand for a basis within its box. Like Rank it is a fit to
// measured errors. In values and in gradients, theirs add little to those of the basis, or of one for eps if that is larger.
func LeafDegree(kappa complex128, rank int, eps float64) int {
	size := max(float64(rank), fittedRank(kappa, -math.Log10(eps))-2)
	return int(min(maxDegree, math.Ceil(1.08*math.Sqrt(size)+0.1*cmplx.Abs(kappa)-1.2)))
}

// Polynomials link a basis to the monomials of its box: moments give an outgoing field, and an incoming field
// gives coefficients. A function has only monomials of its own parity class, so each class has its own matrices.
type Polynomials[T kernels.Float] struct {
	Degree int
	// Places and Pitch lay out a kernels.Expansion, class by class.
	Places []int32
	Pitch  int
	// Sorted is the length of a field laid out in the same way.
	Sorted int

	members []int32 // where each lies in a sorted field
	classes [8]struct {
		terms, members     int // where the class starts in an expansion and in a sorted field
		outgoing, incoming Real[T]
	}
}

// NewPolynomials fits the functions of a basis.
func NewPolynomials[T kernels.Float](b *Basis, eps float64) *Polynomials[T] {
	p := &Polynomials[T]{Degree: LeafDegree(b.kappa, len(b.Members), eps), members: make([]int32, len(b.Members))}
	powers, coefficients := kernels.Powers(p.Degree), b.fit(p.Degree)
	p.Places = make([]int32, len(powers))
	for c := range p.classes {
		var terms, members []int
		for i, n := range powers {
			if classOf(n) == c {
				p.Places[i], terms = int32(p.Pitch+2*len(terms)), append(terms, i)
			}
		}
		for j, m := range b.Members {
			if m.Class == c {
				p.members[j], members = int32(p.Sorted+2*len(members)), append(members, j)
			}
		}
		m, class := tabulate(len(terms), len(members), func(i, j int) complex128 { return coefficients.At(members[j], terms[i]) }), &p.classes[c]
		class.terms, class.members, class.outgoing, class.incoming = p.Pitch, p.Sorted, Embed[T](m, 1), Embed[T](m.Transpose(), 1)
		p.Pitch, p.Sorted = p.Pitch+class.incoming.Width(), p.Sorted+class.outgoing.Width()
	}
	return p
}

func classOf(powers [3]int) int { return powers[0]&1 | powers[1]&1<<1 | powers[2]&1<<2 }

// Outgoing turns n rows of moments into sorted fields.
func (p *Polynomials[T]) Outgoing(sorted, moments []T, n int) {
	for c := range p.classes {
		class := &p.classes[c]
		class.outgoing.applyStrided(sorted[class.members:], p.Sorted, moments[class.terms:], p.Pitch, n)
	}
}

// Incoming turns n sorted fields into rows of coefficients.
func (p *Polynomials[T]) Incoming(coefficients, sorted []T, n int) {
	for c := range p.classes {
		class := &p.classes[c]
		class.incoming.applyStrided(coefficients[class.terms:], p.Pitch, sorted[class.members:], p.Sorted, n)
	}
}

// Sort copies a field into the order of the classes.
func (p *Polynomials[T]) Sort(sorted, field []T) {
	for j, at := range p.members {
		*(*[2]T)(sorted[at:]) = [2]T(field[2*j:])
	}
}

// Unsort is the inverse of Sort.
func (p *Polynomials[T]) Unsort(field, sorted []T) {
	for j, at := range p.members {
		*(*[2]T)(field[2*j:]) = [2]T(sorted[at:])
	}
}

// fit returns a row for each function, with a coefficient for each of kernels.Powers. They are those of its
// Chebyshev series in the box, cut at a total degree.
func (b *Basis) fit(degree int) Matrix {
	n := degree/2 + 2 // nodes along half an axis, and terms of one parity
	nodes := make([]float64, n)
	for i := range nodes {
		nodes[i] = math.Pi * (float64(i) + 0.5) / float64(2*n)
	}
	values := b.outer.apply(b.Members, n*n*n, func(i, j int) complex128 {
		y := [3]float64{math.Cos(nodes[i/n/n]) / 2, math.Cos(nodes[i/n%n]) / 2, math.Cos(nodes[i%n]) / 2}
		return green(b.kappa, along(b.outer.at(j), -1, y))
	}).Transpose()

	// For each parity, analysis takes values to Chebyshev terms, and synthesis takes those to powers.
	var analysis, synthesis [2]Matrix
	chebyshev := chebyshevPowers(2 * n)
	for odd := range analysis {
		analysis[odd] = tabulate(n, n, func(k, i int) complex128 {
			return complex(math.Cos(float64(2*k+odd)*nodes[i])*float64(min(2, 2*k+odd+1))/float64(n), 0)
		})
		synthesis[odd] = tabulate(n, n, func(power, k int) complex128 { return chebyshev.At(2*k+odd, 2*power+odd) })
	}
	powers, spare := kernels.Powers(degree), make([]complex128, n*n*n)
	coefficients := newMatrix(len(b.Members), len(powers))
	for j, m := range b.Members {
		cube := values.row(j)
		alongAxes(cube, spare, analysis, m.Class)
		for i := range cube {
			if 2*(i/n/n+i/n%n+i%n)+m.Class&1+m.Class>>1&1+m.Class>>2 > degree {
				cube[i] = 0
			}
		}
		alongAxes(cube, spare, synthesis, m.Class)
		for i, p := range powers {
			if classOf(p) == m.Class {
				coefficients.row(j)[i] = cube[(p[0]/2*n+p[1]/2)*n+p[2]/2]
			}
		}
	}
	return coefficients
}

// chebyshevPowers returns in row k the coefficients of T_k(2x).
func chebyshevPowers(n int) Matrix {
	m := newMatrix(n, n)
	m.row(0)[0], m.row(1)[1] = 1, 2
	for k := 2; k < n; k++ {
		for power := range m.row(k) {
			if m.row(k)[power] = -m.At(k-2, power); power > 0 {
				m.row(k)[power] += 4 * m.At(k-1, power-1)
			}
		}
	}
	return m
}

// alongAxes applies to each axis of a cube the real matrix for its parity in a class.
func alongAxes(cube, spare []complex128, maps [2]Matrix, class int) {
	for axis := range 3 { // each step moves the axis from first to last
		m := maps[class>>axis&1]
		rest := len(cube) / m.Cols
		for i := range rest {
			for k := range m.Rows {
				var sum complex128
				for j, w := range m.row(k) {
					sum += scale(cube[j*rest+i], real(w))
				}
				spare[i*m.Rows+k] = sum
			}
		}
		copy(cube, spare)
	}
}
