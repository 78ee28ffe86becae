package kernels

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"
)

var allForms = []Form{
	Charges, Dipoles, Charges | Dipoles, Charges | Gradient, Dipoles | Gradient, Charges | Dipoles | Gradient,
}

// newBlock returns points in the cube [-1, 1)³, with odd strides and scratch memory full of NaN.
func newBlock[T Float](s source, form Form, targets, sources, rhs int) *Block[T] {
	in, out := form.planes()
	b := &Block[T]{
		NumTargets: targets, TargetStride: targets + s.IntN(3), OutStride: targets + s.IntN(3),
		NumSources: sources, SourceStride: sources + s.IntN(3),
		RHS: rhs, Form: form, K: 3, Reach: 2 * math.Sqrt(3), Eps: 1e-4, Scale: 0.5, GradientScale: -2,
		Scratch: slices.Repeat([]T{T(math.NaN())}, PairScratch+1)[1:],
	}
	b.Targets, b.Sources = input[T](s, 3*b.TargetStride), input[T](s, 3*b.SourceStride)
	b.Strengths, b.Out = input[T](s, rhs*in*b.SourceStride), make([]float64, rhs*out*b.OutStride)
	return b
}

// definition returns the potential and gradient at target i for right-hand side q, from the radial derivatives of
// g, and for each the scale of its error: the sum of the magnitudes of its parts.
func definition[T Float](b *Block[T], i, q int) (sums [4]complex128, sizes [4]float64) {
	in, _ := b.Form.planes()
	ik := 1i * b.K
	for j := range b.NumSources {
		var n [3]float64
		for axis := range n {
			n[axis] = float64(b.Targets[axis*b.TargetStride+i]) - float64(b.Sources[axis*b.SourceStride+j])
		}
		r := math.Sqrt(n[0]*n[0] + n[1]*n[1] + n[2]*n[2])
		u, p := b.strength(b.Strengths[q*in*b.SourceStride:], j)
		pn, dipole := complex128(0), 0.0
		for axis := range p {
			pn += scaled(p[axis], n[axis]/r)
			dipole += cmplx.Abs(p[axis])
		}
		if r == 0 {
			for c := 0; c < len(sizes) && quasistaticDegree(b) > 0; c++ { // which takes the pair out again, up to rounding
				k := cmplx.Abs(b.K)
				sizes[c] += (cmplx.Abs(u) + k*dipole) * math.Pow(k, float64(min(c, 1)+1)) * 8 * roundoff[T]() / (b.Eps + 8*roundoff[T]())
			}
			continue
		}
		inv := complex(1/r, 0)
		g := cmplx.Exp(scaled(ik, r)) * inv
		first, second := g*(ik-inv), g*(ik*ik-2*ik*inv+2*inv*inv)
		sums[0] += u*g - first*pn
		sizes[0] += cmplx.Abs(u*g) + cmplx.Abs(first)*dipole
		for axis := range p {
			sums[1+axis] += scaled(u*first-(second-first*inv)*pn, n[axis]/r) - first*inv*p[axis]
			sizes[1+axis] += cmplx.Abs(u*first) + (cmplx.Abs(second)+2*cmplx.Abs(first*inv))*dipole
		}
	}
	return sums, sizes
}

// checkPairs runs both forms of Pairs against the definition.
func checkPairs[T Float](t *testing.T, b *Block[T]) {
	t.Helper()
	_, out := b.Form.planes()
	tolerance := b.Eps + (8+2*cmplx.Abs(b.K)*b.Reach)*roundoff[T]()
	plain := *b
	plain.Out = slices.Clone(b.Out)
	Pairs(b)
	pairsGo(&plain)
	for q := range b.RHS {
		for i := range b.NumTargets {
			sums, sizes := definition(b, i, q)
			for p := range out / 2 {
				at, scale := (q*out+2*p)*b.OutStride+i, []float64{b.Scale, b.GradientScale}[min(p, 1)]
				for form, results := range [][]float64{b.Out, plain.Out} {
					got := complex(results[at]/scale, results[at+b.OutStride]/scale)
					if !(cmplx.Abs(got-sums[p]) <= tolerance*sizes[p]+1e-300) {
						t.Fatalf("%s, form %d, K %v, reach %g, eps %g, %d×%d: result %d of target %d is %g, want %g",
							[]string{Name(), "plain"}[form], b.Form, b.K, b.Reach, b.Eps, b.NumTargets, b.NumSources, p, i, got, sums[p])
					}
				}
			}
		}
	}
}

func TestPairs(t *testing.T) { inBothPrecisions(t, testPairs[float32], testPairs[float64]) }

func testPairs[T Float](t *testing.T) {
	s := newSource()
	for _, form := range allForms {
		for _, k := range []complex128{0, 0.3, -7, 4 + 2i, 1i} {
			for _, shape := range [][2]int{{0, 8}, {3, 0}, {1, 8}, {1, 16}, {2, 24}, {7, 48}, {61, 32}, {9, 328}, {9, 336}, {4, 1024}} {
				b := newBlock[T](s, form, shape[0], shape[1], s.between(1, 4))
				b.K, b.Eps = k, 1e-11
				for axis := 0; axis < 3 && shape[0]*shape[1] > 0; axis++ {
					b.Targets[axis*b.TargetStride] = b.Sources[axis*b.SourceStride+5]
				}
				checkPairs(t, b)
				checkSplit(t, s, b)
			}
		}
	}
}

// checkSplit checks that Pairs adds to its outputs alone, with the same bits when it takes targets one by one.
func checkSplit[T Float](t *testing.T, s source, b *Block[T]) {
	t.Helper()
	out := newOutput[float64](s, len(b.Out))
	before := slices.Clone(out.got)
	whole, one := *b, *b
	whole.Out, one.NumTargets = out.got, 1
	Pairs(&whole)
	for i := range b.NumTargets {
		one.Targets, one.Out = b.Targets[i:], out.want[i:]
		Pairs(&one)
	}
	out.check(t, 0, "split", b.Form, b.NumTargets, b.NumSources)
	for i, v := range b.Out {
		out.want[i] = before[i] + v
	}
	out.check(t, 1e-7, "added", b.Form, b.NumTargets, b.NumSources)
}

// lonePairs returns targets at distances up to reach from the one source that is not padding.
func lonePairs[T Float](form Form, reach float64) *Block[T] {
	b := newBlock[T](newSource(), form, 50, Padded[T](1), 1)
	b.Reach = reach
	clear(b.Targets)
	clear(b.Sources)
	for i := range b.NumTargets {
		b.Targets[i] = T(reach * float64(i) / float64(b.NumTargets-1))
	}
	for j := 1; j < b.NumSources; j++ {
		b.Sources[j] = T(20 * reach)
		for at := j; at < len(b.Strengths); at += b.SourceStride {
			b.Strengths[at] = 0
		}
	}
	return b
}

func TestPairsKeepEps(t *testing.T) {
	inBothPrecisions(t, testPairsEps[float32], testPairsEps[float64])
}

func testPairsEps[T Float](t *testing.T) {
	wavenumbers := []complex128{5, -40, 3 + 5i}
	for _, r := range shortPhases {
		wavenumbers = append(wavenumbers, complex(r.reach, 0), complex(-0.8*r.reach, 0))
	}
	for _, k := range wavenumbers {
		for digits := 2.0; digits <= 17; digits += 0.5 {
			b := lonePairs[T](Charges, 1)
			b.K, b.Eps = k, math.Pow(10, -digits)
			checkPairs(t, b)
		}
	}
}

func TestPairsAtExtremeScales(t *testing.T) {
	for _, form := range allForms {
		for _, phase := range []complex128{0, 1, 30 + 1i, 6e7} {
			for _, reach := range []float64{1e-98, 1, 1e100} {
				b := lonePairs[float64](form, reach)
				b.K, b.Eps = scaled(phase, 1/reach), 1e-14
				if real(phase) < 1e3 || reach == 1 {
					checkPairs(t, b)
					clear(b.Out)
					b.Eps = 2e-9
					checkPairs(t, b)
				}
			}
		}
		for _, reach := range []float64{1e-9, 1e9} {
			b := lonePairs[float32](form, reach)
			b.K = complex(1/reach, 0)
			checkPairs(t, b)
		}
	}
}

func TestDampingUnderflows(t *testing.T) {
	inBothPrecisions(t, testUnderflow[float32], testUnderflow[float64])
}

func testUnderflow[T Float](t *testing.T) {
	for _, form := range allForms {
		b := lonePairs[T](form, 1)
		b.K = 2 + 1e6i
		Pairs(b)
		if i := slices.IndexFunc(b.Out, func(v float64) bool { return v != 0 }); i >= 0 {
			t.Fatalf("form %d: output %d is %g, want 0", form, i, b.Out[i])
		}
	}
}

func TestShort(t *testing.T) {
	for k, want := range map[complex128]bool{0: true, -1: true, 2: true, 10: false, 1i: false} {
		if got := Short(k, 1, 1e-4); got != want {
			t.Errorf("Short(%v, 1, 1e-4) = %t", k, got)
		}
	}
}

func TestQuasistaticPairs(t *testing.T) {
	inBothPrecisions(t, testQuasistatic[float32], testQuasistatic[float64])
}

// quasistaticDegree is that of the singular part, or 0 if a block takes another path.
func quasistaticDegree[T Float](b *Block[T]) int {
	if b.Form == Charges && QuasistaticBatch(b.K, b.Reach, b.Eps, b.RHS) {
		return 4
	}
	return b.quasistatic()
}

// testQuasistatic asks for the least error that the path promises.
func testQuasistatic[T Float](t *testing.T) {
	s := newSource()
	check := func(b *Block[T], phase float64, degree int) {
		t.Helper()
		clear(b.Out)
		b.K, b.Eps = complex(phase/b.Reach, 0), 1e-15
		for quasistaticDegree(b) == 0 || quasistaticDegree(b) > degree && b.Form != Charges {
			b.Eps *= 1.05
		}
		if degree == 4 && b.Eps > 1e-3 {
			t.Fatalf("a phase of %g needs an error of %g", phase, b.Eps)
		}
		checkPairs(t, b)
	}
	for _, form := range allForms {
		for _, phase := range []float64{0, 0.02, -0.1, 0.3, 0.5, -0.7, 0.99} {
			for i := range 16 {
				b := lonePairs[T](form, 1)
				b.RHS, b.Strengths, b.Out = 4, slices.Repeat(b.Strengths, 4), slices.Repeat(b.Out, 4)
				for at := 0; at < len(b.Strengths); at += b.SourceStride {
					b.Strengths[at] = T(s.IntN(3)/2) * T(s.NormFloat64())
				}
				check(b, phase, 2+i%2*2)
			}
			for i, shape := range [][2]int{{1, 16}, {7, 48}, {3, 1040}, {71, 40}} {
				b := newBlock[T](s, form, shape[0], shape[1], s.between(1, 3))
				if form == Charges {
					b = newBlock[T](s, form, shape[0], shape[1], []int{4, 70, 13, 16}[i])
				}
				for axis := range 3 {
					y := b.Sources[axis*b.SourceStride:] // two targets meet two sources
					y[shape[1]-1], b.Targets[axis*b.TargetStride], b.Targets[axis*b.TargetStride+shape[0]-1] = y[5], y[5], y[5]
				}
				for i := 0; sizeOf[T]() == 8 && i < len(b.Targets); i++ {
					b.Targets[i] += 1e6
				}
				for i := 0; sizeOf[T]() == 8 && i < len(b.Sources); i++ {
					b.Sources[i] += 1e6
				}
				check(b, phase, 2+i%2*2)
				checkSplit(t, s, b)
			}
		}
	}
}
