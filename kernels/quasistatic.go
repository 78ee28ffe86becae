package kernels

import (
	"math"
	"unsafe"
)

// The quasi-static path serves the forms with derivatives where K is real and K·r is well below 1. It splits g in
// two. The singular part cos(Kr)/r is real, so it needs half the products of g. The smooth part i·sin(Kr)/r is
// close to a polynomial of degree 4 in the coordinates, so it is summed through moments and not pair by pair.
// That includes the pairs at zero distance, whose share is subtracted and leaves its rounding.

// Quasistatic reports whether Pairs takes its cheapest path for forms with dipoles or a gradient.
func Quasistatic(k complex128, reach, eps float64) bool {
	x := math.Abs(real(k)) * reach
	cube := x * x * x
	return imag(k) == 0 && x <= 1 && cube*cube*(1.0/3000+x/1680) <= eps
}

// In float32 the path forms 1/r⁵, so it needs a reach within these bounds, and pairs no closer than 1e-6 of it.
const leastReach, mostReach = 0x1p-4, 0x1p10

func (b *Block[T]) quasistatic() bool {
	return b.Form != Charges && Quasistatic(b.K, b.Reach, b.Eps) && (sizeOf[T]() == 8 || b.Reach >= leastReach && b.Reach <= mostReach)
}

const (
	// rowVectors is the most vectors of sources that stay in the first-level cache with their strengths and values.
	rowVectors = 64
	// callItems bounds the items of one call of the assembly, over all right-hand sides.
	callItems    = 1 << 14
	smoothDegree = 4
	// smoothTerms is Monomials(smoothDegree).
	smoothTerms = 35
)

// quasistaticArgs describes some targets against a chunk of sources. Strides are in bytes.
type quasistaticArgs struct {
	items, targets, lastTarget, sources, strengths, out unsafe.Pointer
	targetStride, sourceStride, outStride               int
	numTargets, vectors, form, rhs                      int
	// With ρ = r², the singular part is (1 + g1·ρ + g2·ρ²)/r, and minus its derivative over r is (1 + a1·ρ + a2·ρ²)/r³.
	// The assembly takes all four tripled, and third is K²/3.
	g1, g2, a1, a2, third float64
	// At zero distance the smooth part adds i·ownCharge·u and i·ownDipole·p, which the assembly takes out again.
	ownCharge, ownDipole float64
	scale, gradientScale float64
}

func pairsQuasistatic[T Float](b *Block[T]) {
	size, k := sizeOf[T](), real(b.K)
	// Each series has its third power of ρ replaced by the nearest combination of the first two.
	k2, x2 := k*k, k*b.Reach*k*b.Reach
	first, second := -0.431*x2*x2, 1.392*x2
	smooth := [3]float64{k, -k * k2 / 6, k * k2 * k2 * (1.0/120 - 2*x2/5040)}
	const gain = 5.196152422706632 // √27: the assembly starts from 3/ρ
	args := quasistaticArgs{
		items: b.items(), form: int(b.Form), rhs: b.RHS,
		targetStride: b.TargetStride * size, sourceStride: b.SourceStride * size, outStride: b.OutStride * 8,
		g1: 3 * k2 * (-1.0/2 - first/720), g2: 3 * k2 * k2 * (1.0/24 - second/720),
		a1: 3 * k2 * (1.0/2 + first/144), a2: 3 * k2 * k2 * (-1.0/8 + second/144), third: k2 / 3,
		ownCharge: gain * smooth[0], ownDipole: -2 * gain * smooth[1],
		scale: b.Scale / gain, gradientScale: b.GradientScale / gain,
	}
	lanes := vectorBytes / size
	for j, chunks := 0, (b.NumSources/lanes+rowVectors-1)/rowVectors; chunks > 0; j, chunks = j+args.vectors*lanes, chunks-1 {
		args.sources, args.strengths, args.vectors = unsafe.Pointer(&b.Sources[j]), unsafe.Pointer(&b.Strengths[j]), (b.NumSources-j)/lanes/chunks
		batch := partsWithin(callItems, b.NumTargets, args.vectors*b.RHS)
		for i := 0; i < b.NumTargets; i += batch {
			args.targets, args.out, args.numTargets = unsafe.Pointer(&b.Targets[i]), unsafe.Pointer(&b.Out[i]), min(batch, b.NumTargets-i)
			args.lastTarget = unsafe.Pointer(&b.Targets[i+args.numTargets-1])
			singularSumsVector(&args, size)
		}
	}
	if k != 0 {
		addSmooth(b, smooth)
	}
}

// smoothArgs describes one right-hand side. Its results are the sums of u·f(y) + p·∇f(y) for some functions f of
// the position y from the first source, as a real and an imaginary part.
type smoothArgs struct {
	sources, strengths          unsafe.Pointer
	sourceStride, vectors, form int
	// The functions are 1, the y[a], the y[a]·y[b] for a ≤ b, the |y|²·y[a], and |y|⁴. Each pass leaves two spare.
	sums [2][16]float64
}

var smoothPlaces = func() (places [smoothTerms]int32) {
	for i := range places {
		places[i] = int32(2 * i)
	}
	return places
}()

// smoothIndex is twice the number of each monomial.
var smoothIndex = func() (index [smoothDegree + 1][smoothDegree + 1][smoothDegree + 1]int) {
	for i, p := range Powers(smoothDegree) {
		index[p[0]][p[1]][p[2]] = 2 * i
	}
	return index
}()

// addSmooth adds the sums of the kernel i·(f[0] + f[1]·r² + f[2]·r⁴).
func addSmooth[T Float](b *Block[T], f [3]float64) {
	size := sizeOf[T]()
	in, _ := b.Form.planes()
	var coefficients [2 * smoothTerms]T
	e := Expansion[T]{smoothDegree, smoothPlaces[:], coefficients[:], len(coefficients)}
	origin := [3]float64{float64(b.Sources[0]), float64(b.Sources[b.SourceStride]), float64(b.Sources[2*b.SourceStride])}
	args := smoothArgs{
		sources: unsafe.Pointer(&b.Sources[0]), sourceStride: b.SourceStride * size, vectors: b.NumSources * size / vectorBytes,
		form: int(b.Form &^ Gradient),
	}
	for q := range b.RHS {
		args.strengths = unsafe.Pointer(&b.Strengths[q*in*b.SourceStride])
		smoothMomentsVector(&args, size)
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
