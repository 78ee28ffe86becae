package kernels

import (
	"math"
	"math/bits"
	"unsafe"
)

// For a batch of plain charges, the quasi-static path tabulates the real singular part of the kernel. Its sums are
// then one matrix product with all the planes of strengths. The targets lie in the lanes, so nothing is summed across them.

const (
	// leastBatch is the fewest right-hand sides for which that pays.
	leastBatch = 4
	// A table has tableTargets columns, and at most tableSources rows. It serves up to tablePlanes planes.
	tableTargets = 4 * Lanes
	tableSources = 128
	tablePlanes  = 64
)

// QuasistaticBatch reports whether Pairs takes the quasi-static path for so many right-hand sides of plain charges.
func QuasistaticBatch(k complex128, reach, eps float64, rhs int) bool {
	x := math.Abs(real(k)) * reach
	return rhs >= leastBatch && imag(k) == 0 && x <= 1 && x*x*x*x*x*(1.0/1900+x/18000) <= eps
}

// batchArgs describes one vector of targets against a chunk of sources. Strides are in bytes.
type batchArgs struct {
	table, targets, sources                 unsafe.Pointer
	tableStride, targetStride, sourceStride int
	numSources                              int
	g1, g2                                  float64
	own                                     [tableSources]ownPair
	numOwn                                  int
}

// ownPair is a source, with a bit for each lane whose target is at zero distance from it.
type ownPair struct{ source, targets uint16 }

func pairsInBatch[T Float](b *Block[T]) {
	// Potentials are far less sensitive to the smooth part than derivatives, so it is i·(f0 + f1·r²).
	k, x2 := real(b.K), real(b.K*b.K)*b.Reach*b.Reach
	f0, f1 := k*(1-x2*x2/384), -k*k*k/6*(1-x2/16)
	scratch := unsafe.Slice((*T)(b.items()), PairScratch-cacheLine)
	t := batchTables[T]{
		Block: b, ownCharge: T(f0), smooth: scratch, sums: scratch[smoothRows*tablePlanes:],
		values: scratch[(smoothRows+tableTargets)*tablePlanes:], rows: scratch[(smoothRows+tableTargets)*tablePlanes+tableSources*tableTargets:],
	}
	for plane := 0; plane < 2*b.RHS; plane += tablePlanes {
		t.strengths, t.planes = b.Strengths[plane*b.SourceStride:], min(tablePlanes, 2*b.RHS-plane)
		t.expandSmooth(f0, f1)
		for i := 0; i < b.NumTargets; i += tableTargets {
			n := min(tableTargets, b.NumTargets-i)
			t.sum(i, n)
			for p := range t.planes {
				out, scale := b.Out[(plane+p)*b.OutStride+i:][:n], b.Scale
				for j, sum := range t.sums[p*tableTargets:][:n] {
					out[j] += scale * float64(sum)
				}
			}
		}
	}
}

// smoothRows counts the functions 1, x[0], x[1], x[2] and |x|² of a target's position x from the first source.
const smoothRows = 5

// batchTables is the scratch memory for some planes of strengths. All but smooth have a column for each target.
type batchTables[T Float] struct {
	*Block[T]
	strengths    []T
	planes       int
	ownCharge    T
	smooth, sums []T // for each plane: the coefficients of its smooth part, and its results
	values       []T // of the singular part, for each source
	rows         []T // the functions of the smooth part, and then the coordinates
}

// expandSmooth multiplies out r² = |x|² - 2x·y + |y|².
func (t *batchTables[T]) expandSmooth(f0, f1 float64) {
	args := t.smoothArguments(2)
	for p := 0; p < t.planes; p += 2 {
		args.strengths = unsafe.Pointer(&t.strengths[p*t.SourceStride])
		smoothMomentsVector(&args, sizeOf[T](), t.wide())
		for part, sign := range [2]float64{-1, 1} {
			m, f0, f1 := &args.sums[1-part], sign*f0, sign*f1
			*(*[smoothRows]T)(t.smooth[(p+part)*smoothRows:]) = [...]T{
				T(f0*m[0] + f1*m[4]), T(-2 * f1 * m[1]), T(-2 * f1 * m[2]), T(-2 * f1 * m[3]), T(f1 * m[0]),
			}
		}
	}
}

// sum sets the sums of n targets.
func (t *batchTables[T]) sum(first, n int) {
	const width = tableTargets
	groups, coordinates := (n+Lanes-1)/Lanes, t.rows[smoothRows*width:]
	for i := range Padded[T](n) {
		var square T
		for axis := range 3 {
			x := t.Targets[axis*t.TargetStride+first+min(i, n-1)] // the last target fills the spare lanes
			coordinates[axis*width+i], x = x, x-t.Sources[axis*t.SourceStride]
			t.rows[(1+axis)*width+i], square = x, square+x*x
		}
		t.rows[i], t.rows[4*width+i] = 1, square
	}
	sums := View[T]{t.sums, width, Lanes}
	Gemm(sums, View[T]{t.smooth, smoothRows, 1}, View[T]{t.rows, width, Lanes}, t.planes, groups, smoothRows, false)
	size := sizeOf[T]()
	args := batchArgs{tableStride: width * size, targetStride: width * size, sourceStride: t.SourceStride * size}
	args.g1, args.g2 = quarticCosine(real(t.K), t.Reach)
	for j := 0; j < t.NumSources; j += tableSources {
		args.sources, args.numSources = unsafe.Pointer(&t.Sources[j]), min(tableSources, t.NumSources-j)
		for i := 0; i < groups*Lanes; i += vectorBytes(wide) / size {
			args.table, args.targets, args.numOwn = unsafe.Pointer(&t.values[i]), unsafe.Pointer(&coordinates[i]), 0
			singularValuesVector(&args, size, wide)
			for _, pair := range args.own[:args.numOwn] {
				for lanes := pair.targets; lanes != 0; lanes &= lanes - 1 {
					t.removeOwn(i+bits.TrailingZeros16(lanes), j+int(pair.source))
				}
			}
		}
		Gemm(sums, View[T]{t.strengths[j:], t.SourceStride, 1}, View[T]{t.values, width, Lanes}, t.planes, groups, args.numSources, true)
	}
}

// removeOwn takes out the i·ownCharge·u that the smooth part adds for a pair at zero distance.
func (t *batchTables[T]) removeOwn(target, source int) {
	sums, u, stride, f := t.sums[target:], t.strengths[source:], t.SourceStride, t.ownCharge
	for p := 0; p < t.planes; p += 2 {
		sums[p*tableTargets] += f * u[(p+1)*stride]
		sums[(p+1)*tableTargets] -= f * u[p*stride]
	}
}
