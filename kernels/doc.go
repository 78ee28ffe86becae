// Package kernels holds the hot loops of the multipole product. It knows only slices and strides.
//
// A group is 8 consecutive values, called lanes. A cell is a group of real parts followed by a group of
// imaginary parts. Data need not be aligned, but runs faster on the 64-byte boundaries that [Aligned] gives.
//
// Every kernel has a plain Go form. On amd64 processors with AVX2 and FMA, generated assembly runs instead,
// unless the build tag purego is set. No kernel allocates. A kernel panics if an extent does not fit its slice;
// the indices in lists of terms, rows and runs are trusted. Results are deterministic, and the bits of an output
// do not depend on how rows or targets are split among calls.
package kernels

//go:generate go run -C gen .
