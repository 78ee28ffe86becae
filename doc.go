// Package fmm applies the three-dimensional Helmholtz kernel,
//
//	v(x_i) = Σ_j exp(ik|x_i-y_j|) / (4π|x_i-y_j|) u_j,
//
// many times on one geometry. Pairs at zero distance are skipped.
//
// Build does all the thinking: it chooses the tree and the expansions for the
// wavenumber and the tolerance, schedules the work, and proves the result against
// the direct sum. The Plan that it returns can be saved, loaded and applied to any
// number of vectors. It can also have separate targets, dipoles and gradients,
// and it gives the adjoint. LoadPart runs a plan across the ranks of an MPI job.
package fmm
