package kernels

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	guardValues = 24
	guard       = -12345.5
)

// source makes seeded test data.
type source struct{ *rand.Rand }

func newSource() source { return source{rand.New(rand.NewPCG(1, 2))} }

// between returns an integer from lo to hi inclusive.
func (s source) between(lo, hi int) int { return lo + s.IntN(hi-lo+1) }

func (s source) flip() bool { return s.IntN(2) == 0 }

func fill[T Float](s source, v []T) []T {
	for i := range v {
		v[i] = T(2*s.Float64() - 1)
	}
	return v
}

// input returns n values in [-1, 1) at a random alignment, between NaNs that spoil whatever uses them.
func input[T Float](s source, n int) []T {
	before := guardValues + s.IntN(Cell)
	all := slices.Repeat([]T{T(math.NaN())}, before+n+guardValues)
	return fill(s, all[before:before+n:before+n])
}

// output is a destination between guard values, and a copy for the reference.
type output[T Float] struct{ got, want, all, allWant []T }

func newOutput[T Float](s source, n int) output[T] {
	before := guardValues + s.IntN(Cell)
	all := slices.Repeat([]T{guard}, before+n+guardValues)
	got := fill(s, all[before:before+n:before+n])
	allWant := slices.Clone(all)
	return output[T]{got, allWant[before : before+n : before+n], all, allWant}
}

// check compares the destination, and the guards around it, with the reference.
func (o output[T]) check(t *testing.T, tolerance float64, what ...any) {
	t.Helper()
	for i, got := range o.all {
		if want := o.allWant[i]; !(math.Abs(float64(got-want)) <= tolerance) {
			t.Fatalf("%T %v: value %d of the guarded buffer is %g, want %g within %.2g", got, what, i, got, want, tolerance)
		}
	}
}

// roundoff returns the distance from 1 to the next value of T.
func roundoff[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// inEachWidth runs body with each kind of assembly that the processor has.
func inEachWidth(body func()) {
	if body(); wide {
		wide = false
		defer func() { wide = true }()
		body()
	}
}

func inBothPrecisions(t *testing.T, single, double func(*testing.T)) {
	inEachWidth(func() {
		t.Run(Name()+"/float32", single)
		t.Run(Name()+"/float64", double)
	})
}
