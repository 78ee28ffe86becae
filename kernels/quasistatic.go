package kernels

import (
	"math"
	"unsafe"
)

// The quasi-static path serves derivatives and batches, where K is real and K·r is well below 1. It splits g in
// two. The singular part cos(Kr)/r is real, so it needs half the products of g. The smooth part i·sin(Kr)/r is
// close to a polynomial in the coordinates, so it is summed through moments and not pair by pair.
// That includes the pairs at zero distance, whose share is subtracted and leaves its rounding.

// Quasistatic returns the degree, 2 or 4, that Pairs gives the smooth part in forms with dipoles or a gradient,
// or 0 if it takes another path. The singular part has corrections up to the same power of r.
func Quasistatic(k complex128, reach, eps float64) int {
	x := math.Abs(real(k)) * reach
	switch x4 := x * x * x * x; {
	case imag(k) != 0 || x > 1:
	case x4*(1.0/130+x*x/18) <= eps:
		return 2
	case x4*x*x*(1.0/3000+x/1680) <= eps:
		return 4
	}
	return 0
}

// In float32 the path forms 1/r⁵, so it needs a reach within these bounds, and pairs no closer than 1e-6 of it.
const leastReach, mostReach = 0x1p-4, 0x1p10

func (b *Block[T]) quasistatic() (degree int) {
	if b.Form == Charges || sizeOf[T]() == 4 && !(b.Reach >= leastReach && b.Reach <= mostReach) {
		return 0
	}
	return Quasistatic(b.K, b.Reach, b.Eps)
}

const (
	// rowBytes is the longest plane of sources that stays in the first-level cache with the others, and with their values.
	rowBytes = 2 << 10
	// callItems bounds the items of one call of the assembly, over all right-hand sides.
	callItems = 1 << 14
)

// quasistaticArgs describes some targets against a chunk of sources. Strides are in bytes.
type quasistaticArgs struct {
	items, targets, lastTarget, sources, strengths, out unsafe.Pointer
	targetStride, sourceStride, outStride               int
	numTargets, vectors, form, rhs, degree              int
	// With ρ = r² and the a and b of the generator, the assembly takes at degree 4
	//	3g·r = 3 + g1·ρ + g2·ρ²,  3a·r = 3/ρ + a1 + a2·ρ,  b·ρ = 3a - 3·b1·g,
	// and at degree 2
	//	3g/r = 3/ρ + g1,  3a/g = 3/ρ + a1 + a2·ρ,  b/a = 3/ρ - b1 + a2·ρ.
	g1, g2, a1, a2, b1 float64
	// At zero distance the smooth part adds i·ownCharge·u and i·ownDipole·p, which the assembly takes out again.
	ownCharge, ownDipole float64
	scale, gradientScale float64
}

// foldCube returns the factors of the sum of x and x² that is nearest to x³, up to a bound on x.
func foldCube(bound float64) (first, second float64) { return -0.431 * bound * bound, 1.392 * bound }

// quarticCosine returns the factors for which 1 + g1·r² + g2·r⁴ is nearest to cos(kr) within a reach.
func quarticCosine(k, reach float64) (g1, g2 float64) {
	first, second := foldCube(k * reach * k * reach)
	return k * k * (-1.0/2 - first/720), k * k * k * k * (1.0/24 - second/720)
}

func pairsQuasistatic[T Float](b *Block[T], degree int) {
	gain := 9.0 // the factor that the assembly leaves in all values
	if degree == 4 {
		gain = math.Sqrt(27)
	}
	size, wide, k := sizeOf[T](), b.wide(), real(b.K)
	args := quasistaticArgs{
		items: b.items(), form: int(b.Form), rhs: b.RHS, degree: degree,
		targetStride: b.TargetStride * size, sourceStride: b.SourceStride * size, outStride: b.OutStride * 8,
		scale: b.Scale / gain, gradientScale: b.GradientScale / gain,
	}
	// In each Taylor series, the first power of ρ that is left out gives way to the nearest sum of those before it.
	k2, x2 := k*k, k*b.Reach*k*b.Reach
	smooth := [3]float64{k, -k * k2 / 6, k * k2 * k2 * (1.0/120 - 2*x2/5040)}
	if degree == 2 {
		const shared = 3.0 / 8 // suits a, and nearly b
		first := 0.828 * x2
		args.g1, args.a2 = 3*k2*(-1.0/2+first/24), 3*k2*k2*shared
		args.a1 = 3 * k2 * (1 + first*(1.0/3-shared+first*2/15))
		args.b1 = 3 * k2 * (1.0/3 + first*(shared-1.0/3+first*2/9))
		smooth[1], smooth[2] = smooth[1]*(1-0.18*x2), 0
	} else {
		first, second := foldCube(x2)
		g1, g2 := quarticCosine(k, b.Reach)
		args.g1, args.g2 = 3*g1, 3*g2
		args.a1, args.a2, args.b1 = 3*k2*(1.0/2+first/144), 3*k2*k2*(-1.0/8+second/144), k2/3
	}
	args.ownCharge, args.ownDipole = gain*smooth[0], -2*gain*smooth[1]
	lanes, row := vectorBytes(wide)/size, rowBytes/vectorBytes(wide)
	for j, chunks := 0, (b.NumSources/lanes+row-1)/row; chunks > 0; j, chunks = j+args.vectors*lanes, chunks-1 {
		args.sources, args.strengths, args.vectors = unsafe.Pointer(&b.Sources[j]), unsafe.Pointer(&b.Strengths[j]), (b.NumSources-j)/lanes/chunks
		batch := partsWithin(callItems, b.NumTargets, args.vectors*b.RHS)
		for i := 0; i < b.NumTargets; i += batch {
			args.targets, args.out, args.numTargets = unsafe.Pointer(&b.Targets[i]), unsafe.Pointer(&b.Out[i]), min(batch, b.NumTargets-i)
			args.lastTarget = unsafe.Pointer(&b.Targets[i+args.numTargets-1])
			singularSumsVector(&args, size, wide)
		}
	}
	if k != 0 {
		addSmooth(b, smooth, degree)
	}
}
