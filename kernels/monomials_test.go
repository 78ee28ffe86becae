package kernels

import (
	"math"
	"slices"
	"testing"
)

// newExpansion returns random numbers at shuffled places, with gaps.
func newExpansion[T Float](s source, degree, rhs int) *Expansion[T] {
	n := Monomials(degree)
	e := &Expansion[T]{Degree: degree, Pitch: 3 * n, Data: input[T](s, 3*n*rhs)}
	for _, place := range s.Perm(n) {
		e.Places = append(e.Places, int32(3*place))
	}
	return e
}

// monomial returns a monomial and its gradient at point i of some planes.
func monomial[T Float](powers [3]int, planes []T, stride, i int) [4]float64 {
	values := [4]float64{1, 1, 1, 1}
	for axis, n := range powers {
		x := float64(planes[axis*stride+i])
		for c := range values {
			if c == axis+1 {
				values[c] *= float64(n) * math.Pow(x, float64(max(0, n-1)))
			} else {
				values[c] *= math.Pow(x, float64(n))
			}
		}
	}
	return values
}

func TestMoments(t *testing.T) { inBothPrecisions(t, testMoments[float32], testMoments[float64]) }

func testMoments[T Float](t *testing.T) {
	s := newSource()
	for _, form := range allForms {
		for _, shape := range [][2]int{{0, 8}, {1, 16}, {4, 8}, {7, 48}, {16, 280}, {16, 288}} {
			b, add := newBlock[T](s, form, 0, shape[1], s.between(1, 2)), s.flip()
			e := newExpansion[T](s, shape[0], b.RHS)
			out := newOutput[T](s, len(e.Data))
			e.Data = out.got
			Moments(e, b, input[T](s, MomentScratch(e.Degree)), add)
			in, _ := form.planes()
			for q := range b.RHS {
				for i, powers := range Powers(e.Degree) {
					var sum complex128
					for j := range b.NumSources {
						f := monomial(powers, b.Sources, b.SourceStride, j)
						u, p := b.strength(b.Strengths[q*in*b.SourceStride:], j)
						sum += scaled(u, f[0]) + scaled(p[0], f[1]) + scaled(p[1], f[2]) + scaled(p[2], f[3])
					}
					want := out.want[q*e.Pitch+int(e.Places[i]):]
					if !add {
						want[0], want[1] = 0, 0
					}
					want[0], want[1] = want[0]+T(real(sum)), want[1]+T(imag(sum))
				}
			}
			out.check(t, float64((2+e.Degree)*b.NumSources)*roundoff[T](), form, shape, add)
		}
	}
}

func TestEvaluate(t *testing.T) { inBothPrecisions(t, testEvaluate[float32], testEvaluate[float64]) }

func testEvaluate[T Float](t *testing.T) {
	s := newSource()
	shapes := [][2]int{{16, 300}}
	for targets := range 18 {
		shapes = append(shapes, [2]int{targets % 8, targets})
	}
	for _, form := range []Form{Charges, Charges | Gradient} {
		for _, shape := range shapes {
			b := newBlock[T](s, form, shape[1], 0, s.between(1, 2))
			e, out := newExpansion[T](s, shape[0], b.RHS), newOutput[float64](s, len(b.Out))
			one, exact := *b, *b
			b.Out, exact.Out, one.NumTargets = out.got, out.want, 1
			alone := slices.Clone(out.got)
			Evaluate(b, e)
			for i := range b.NumTargets {
				one.Targets, one.Out = b.Targets[i:], alone[i:]
				Evaluate(&one, e)
				for q := range b.RHS {
					var sums [4]complex128
					for j, powers := range Powers(e.Degree) {
						z := e.Data[q*e.Pitch+int(e.Places[j]):]
						for c, f := range monomial(powers, b.Targets, b.TargetStride, i) {
							sums[c] += scaled(complex(float64(z[0]), float64(z[1])), f)
						}
					}
					exact.addSums(q, i, &sums)
				}
			}
			out.check(t, float64((8+e.Degree)*len(e.Places))*roundoff[T](), form, shape)
			if !slices.Equal(alone, out.got) {
				t.Fatalf("form %d, shape %v: targets one by one give other bits", form, shape)
			}
		}
	}
}
