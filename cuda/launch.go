//go:build cuda

package cuda

/*
#include <cuda.h>

// Package cu passes 8 bytes for each parameter, and a kernel takes a structure.
static CUresult launch(CUfunction f, unsigned x, unsigned y, unsigned threads, CUstream on, void *parameters, size_t bytes) {
	void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, parameters, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
	return cuLaunchKernel(f, x, y, 1, threads, 1, 1, 0, on, NULL, extra);
}
*/
import "C"

import (
	"unsafe"

	"gorgonia.org/cu"

	"github.com/fmmplan/fmm/exec"
)

// launch is a kernel with its arguments. Its grid is blocks by right-hand sides.
type launch struct {
	kernel
	words  []int64 // room for the shape, and then the arguments
	blocks int
	copies bool // the kernel loops over the right-hand sides itself

	// A sum of pairs has two more forms, and may ignore one end's components.
	byFour, derivatives kernel
	plainIn, plainOut   bool
}

type kernel struct {
	function C.CUfunction
	doing    string
}

func (s *session) kernel(name string) kernel {
	f, err := s.module.Function(name)
	s.check("finding the kernel "+name, err)
	return kernel{*(*C.CUfunction)(unsafe.Pointer(&f)), "launching the kernel " + name} // f holds only the handle
}

// newLaunch takes one of the structures in args.go.
func newLaunch[T any](k kernel, blocks int64, args T) launch {
	words := unsafe.Slice((*int64)(unsafe.Pointer(&args)), unsafe.Sizeof(args)/8)
	return launch{kernel: k, words: append(make([]int64, 3), words...), blocks: int(blocks)}
}

// queue adds launches to a stream.
func (s *session) queue(list []launch, on cu.Stream, shape exec.Shape) {
	for i := 0; i < len(list) && s.err == nil; i++ {
		l := &list[i]
		k, rows := &l.kernel, shape.RHS
		switch {
		case l.copies:
			rows = 1
		case l.byFour.doing == "":
		case shape.In > 1 && !l.plainIn || shape.Out > 1 && !l.plainOut:
			k = &l.derivatives
		case rows > 1:
			k, rows = &l.byFour, (rows+3)/4
		}
		l.words[0], l.words[1], l.words[2] = int64(shape.RHS), int64(shape.In), int64(shape.Out)
		s.check(k.doing, failure(C.launch(k.function, C.uint(l.blocks), C.uint(rows), threads, C.CUstream(unsafe.Pointer(on.C())),
			unsafe.Pointer(&l.words[0]), C.size_t(8*len(l.words)))))
	}
}
