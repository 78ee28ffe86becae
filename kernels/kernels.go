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
	Version = 1
)

// Name returns the instruction set in use: "avx2" or "go".
func Name() string { return "go" }

// Aligned returns n zeros that start on a 64-byte boundary.
func Aligned[T Float](n int) []T {
	const line = 64
	size := int(unsafe.Sizeof(T(0)))
	buf := make([]T, n+line/size)
	skip := int(-uintptr(unsafe.Pointer(&buf[0]))%line) / size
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
