// Package operators computes, in float64, the tables that the levels of a
// product apply. Lengths are in box edges, so a level is described by kappa, the
// wavenumber times its edge, and the kernel is g(r) = exp(i kappa r)/r.
//
// Both kinds of level lean on the three mirror symmetries of a box. Directions
// and sample points are given for the positive octant and stand for their eight
// images, which fill the eight lanes of a group: bit i of a lane's number
// negates axis i. A Walsh-Hadamard transform over the lanes splits a function
// into eight parity classes, in which bit i means odd along axis i. Resampling
// and compression never mix the classes, so they work on eight small problems
// and not on one large one.
package operators
