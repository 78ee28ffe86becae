// Package linear solves complex linear systems with many right-hand sides.
//
// Long vectors are kept in a [Block], with real and imaginary parts apart and
// in either precision, so that all work on them is a real matrix product on the
// vector kernels. Small matrices are complex128.
package linear
