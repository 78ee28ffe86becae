package exec

import (
	"unsafe"

	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/kernels"
)

// arena hands out zeroed, aligned arrays and frees them together. After a failure
// it hands out nil, so callers check err once before they use any.
type arena struct {
	mapped   [][]byte
	err      error
	pinnable bool // even small arrays get pages of their own
}

// mapAbove is the size from which an array bypasses the Go heap. There it would
// raise the collector's goal by its own size, and could not be freed at once.
const mapAbove = 1 << 20

func allocate[T kernels.Float](a *arena, n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	switch {
	case a.err != nil:
		return nil
	case size == 0 || size < mapAbove && !a.pinnable || !canMap:
		return kernels.Aligned[T](n)
	}
	var memory []byte
	if memory, a.err = mapMemory(size); a.err != nil {
		return nil
	}
	a.mapped = append(a.mapped, memory)
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), n)
}

// sparse says that much of a new array will never be touched, and so should cost nothing.
func sparse[T kernels.Float](array []T) {
	if memory := comm.Bytes(array); len(memory) >= mapAbove {
		useSmallPages(memory)
	}
}

func (a *arena) free() {
	for _, memory := range a.mapped {
		unmapMemory(memory)
	}
	*a = arena{}
}
