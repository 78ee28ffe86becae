package kernels

import "unsafe"

// Float is a precision in which the kernels work.
type Float interface{ float32 | float64 }

const (
	// Lanes is the number of values in a group.
	Lanes = 8
	// Cell is the number of values in a cell.
	Cell = 2 * Lanes
	// Version changes whenever the speed of a kernel does, so that stored calibrations expire.
	Version = 9
)

// Name returns the instruction set in use: "avx512", "avx2" or "go".
func Name() string {
	switch {
	case wide:
		return "avx512"
	case vector:
		return "avx2"
	}
	return "go"
}

func vectorBytes(wide bool) int {
	if wide {
		return 64
	}
	return 32
}

// Padded rounds a number of sources up to whole groups and whole vectors of this processor. That adds less than a Cell.
func Padded[T Float](n int) int {
	step := max(Lanes, vectorBytes(wide)/sizeOf[T]())
	return (n + step - 1) & -step
}

const cacheLine = 64

// Aligned returns n zeros that start on a 64-byte boundary.
func Aligned[T Float](n int) []T {
	size := sizeOf[T]()
	buf := make([]T, n+cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&buf[0]))%cacheLine) / size
	return buf[skip : skip+n : skip+n]
}

// View is a matrix whose element (i, j) starts at Data[i*Row+j*Col]. An element is a scalar, a group or a cell,
// as each kernel says. Strides are not negative.
type View[T Float] struct {
	Data     []T
	Row, Col int
}

func groupAt[T Float](s []T, at int) *[Lanes]T { return (*[Lanes]T)(s[at:]) }
func cellAt[T Float](s []T, at int) *[Cell]T   { return (*[Cell]T)(s[at:]) }

// The scheduler cannot interrupt assembly, so long work is cut into calls of about 100 µs at most.
const (
	// streamValues bounds the values of a call that may wait for memory.
	streamValues = 1 << 15
	// callProducts bounds the multiply-adds of a call that works from cache.
	callProducts = 1 << 21
)

// partsWithin returns how many of n parts, each of the given cost, to do in one call: at least one.
func partsWithin(budget, n, cost int) int {
	if n*cost <= budget {
		return n
	}
	return max(1, budget/cost)
}

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

// start returns the address of s, after checking that it holds n > 0 elements.
func start[E any](s []E, n int) unsafe.Pointer {
	_ = &s[n-1] // no read: another task may be writing that element
	return unsafe.Pointer(unsafe.SliceData(s))
}
