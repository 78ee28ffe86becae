//go:build cgo

// Command libfmm is the C shared library that fmm.h declares, and that the
// Fortran module and the Python package call. Install it with
//
//	make -C cmd/libfmm install PREFIX=$HOME/.local
package main

import "log"

func main() {
	log.Fatal("libfmm is a library: build it with -buildmode=c-shared, as its Makefile does")
}
