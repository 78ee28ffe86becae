package arrayio

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"
)

// The limits on what is read.
const (
	MaxPoints = 1 << 30 // points in a cloud
	MaxRHS    = 1 << 16 // right-hand sides in a field
	MaxValues = 1 << 32 // numbers in an array

	maxHeaderBytes = 1<<16 - 1
	maxLineBytes   = 16 << 20
)

// Field holds complex values on points, in C order.
type Field struct {
	Data   []complex128
	Points int
	RHS    int  // right-hand sides, at least 1
	Vector bool // three components at each point
	Block  bool // the shape has an axis for the right-hand sides, even if there is one
}

// Scalars wraps one value for each point.
func Scalars(data []complex128) Field { return Field{Data: data, Points: len(data), RHS: 1} }

// Shape is (N), (N,R), (N,3) or (N,3,R).
func (f Field) Shape() []int {
	shape := []int{f.Points}
	if f.Vector {
		shape = append(shape, 3)
	}
	if f.Block || f.RHS > 1 {
		shape = append(shape, f.RHS)
	}
	return shape
}

// Columns says how to read columns of plain numbers in a text field.
type Columns int

// The readings. Auto follows the header, and without one refuses a width that
// could be either one complex field or two real ones.
const (
	Auto  Columns = iota
	Real          // each column is a value of its own
	Pairs         // real and imaginary parts alternate
)

// Expect describes the field that a caller needs.
type Expect struct {
	Points  int
	Noun    string // what the points are called in messages, such as "sources"
	Vector  bool
	Columns Columns
}

func (e Expect) components() int {
	if e.Vector {
		return 3
	}
	return 1
}

// fit returns the empty field of that shape, if it is one that e allows.
func (e Expect) fit(shape []int) (Field, error) {
	f := Field{Points: e.Points, RHS: 1, Vector: e.Vector}
	rank, allowed := 1, fmt.Sprintf("(%d,) or (%[1]d, R)", e.Points)
	if e.Vector {
		rank, allowed = 2, fmt.Sprintf("(%d, 3) or (%[1]d, 3, R)", e.Points)
	}
	if len(shape) < rank || len(shape) > rank+1 || shape[0] != e.Points || e.Vector && shape[1] != 3 {
		hint := ""
		if len(shape) > 1 && shape[0] != e.Points && shape[len(shape)-1] == e.Points {
			hint = "; transpose it"
		}
		return f, fmt.Errorf("the shape is %s, but %d %s need %s%s", formatShape(shape), e.Points, e.Noun, allowed, hint)
	}
	if len(shape) > rank {
		f.Block, f.RHS = true, shape[rank]
	}
	if f.RHS < 1 || f.RHS > MaxRHS {
		return f, fmt.Errorf("%d right-hand sides; there may be 1 to %d", f.RHS, MaxRHS)
	}
	return f, nil
}

// formatShape spells a shape as Python does.
func formatShape(shape []int) string {
	parts := make([]string, len(shape))
	for i, n := range shape {
		parts[i] = strconv.Itoa(n)
	}
	if len(shape) == 1 {
		return "(" + parts[0] + ",)"
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

// view gives the memory of s another element type.
func view[To, From byte | float64 | complex128 | [3]float64](s []From) []To {
	var from From
	var to To
	size := uintptr(len(s)) * unsafe.Sizeof(from)
	if size < unsafe.Sizeof(to) {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), size/unsafe.Sizeof(to))
}

func finite(v float64) bool { return v-v == 0 }
