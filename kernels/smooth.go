package kernels

import "unsafe"

const (
	smoothDegree = 4
	// smoothTerms is Monomials(smoothDegree).
	smoothTerms = 35
)

// smoothArgs describes one right-hand side. Its results are the sums of u·f(y) + p·∇f(y) for some functions f of
// the position y from the first source, as a real and an imaginary part.
type smoothArgs struct {
	sources, strengths                  unsafe.Pointer
	sourceStride, vectors, form, degree int
	// The functions are 1, the y[a], the y[a]·y[b] for a ≤ b, the |y|²·y[a], and |y|⁴. Two places after the products are spare.
	// At degree 2 they are only 1, the y[a] and |y|².
	sums [2][16]float64
}

// smoothIndex holds the place of each monomial among the coefficients, and smoothPlaces lists those up to each degree.
var smoothIndex, smoothPlaces = func() (index [smoothDegree + 1][smoothDegree + 1][smoothDegree + 1]int32, places [smoothDegree + 1][]int32) {
	for i, p := range Powers(smoothDegree) {
		index[p[0]][p[1]][p[2]] = int32(2 * i)
		for degree := p[0] + p[1] + p[2]; degree <= smoothDegree; degree++ {
			places[degree] = append(places[degree], int32(2*i))
		}
	}
	return index, places
}()

// smoothArguments lacks only the strengths.
func (b *Block[T]) smoothArguments(degree int) smoothArgs {
	size := sizeOf[T]()
	return smoothArgs{
		sources: unsafe.Pointer(&b.Sources[0]), sourceStride: b.SourceStride * size, vectors: b.NumSources * size / vectorBytes(b.wide()),
		form: int(b.Form &^ Gradient), degree: degree,
	}
}

// addSmooth adds the sums of the kernel i·(f[0] + f[1]·r² + f[2]·r⁴).
func addSmooth[T Float](b *Block[T], f [3]float64, degree int) {
	size := sizeOf[T]()
	in, _ := b.Form.planes()
	var coefficients [2 * smoothTerms]T
	e := Expansion[T]{degree, smoothPlaces[degree], coefficients[:], len(coefficients)}
	origin := [3]float64{float64(b.Sources[0]), float64(b.Sources[b.SourceStride]), float64(b.Sources[2*b.SourceStride])}
	args := b.smoothArguments(degree)
	for q := range b.RHS {
		args.strengths = unsafe.Pointer(&b.Strengths[q*in*b.SourceStride])
		smoothMomentsVector(&args, size, b.wide())
		expandSmooth(coefficients[:], &args.sums[1], [3]float64{-f[0], -f[1], -f[2]})
		expandSmooth(coefficients[1:], &args.sums[0], f)
		evaluateAround(b, &e, origin, q, 1)
	}
}

// expandSmooth multiplies out r² = |x|² - 2x·y + |y|², and sets one part of the coefficients in x.
func expandSmooth[T Float](c []T, m *[16]float64, f [3]float64) {
	at := &smoothIndex
	total, linear, xx, xy, xz, yy, yz, zz, cubic, quartic := m[0], m[1:4], m[4], m[5], m[6], m[7], m[8], m[9], m[12:15], m[15]
	trace := xx + yy + zz
	c[0] = T(f[0]*total + f[1]*trace + f[2]*quartic)
	var first, third [3]T
	for a := range first {
		first[a], third[a] = T(-2*f[1]*linear[a]-4*f[2]*cubic[a]), T(-4*f[2]*linear[a])
	}
	c[at[1][0][0]], c[at[0][1][0]], c[at[0][0][1]] = first[0], first[1], first[2]
	square := f[1]*total + 2*f[2]*trace
	c[at[2][0][0]], c[at[0][2][0]], c[at[0][0][2]] = T(square+4*f[2]*xx), T(square+4*f[2]*yy), T(square+4*f[2]*zz)
	c[at[1][1][0]], c[at[1][0][1]], c[at[0][1][1]] = T(8*f[2]*xy), T(8*f[2]*xz), T(8*f[2]*yz)
	c[at[3][0][0]], c[at[1][2][0]], c[at[1][0][2]] = third[0], third[0], third[0]
	c[at[2][1][0]], c[at[0][3][0]], c[at[0][1][2]] = third[1], third[1], third[1]
	c[at[2][0][1]], c[at[0][2][1]], c[at[0][0][3]] = third[2], third[2], third[2]
	fourth := T(f[2] * total)
	c[at[4][0][0]], c[at[0][4][0]], c[at[0][0][4]] = fourth, fourth, fourth
	c[at[2][2][0]], c[at[2][0][2]], c[at[0][2][2]] = 2*fourth, 2*fourth, 2*fourth
}
