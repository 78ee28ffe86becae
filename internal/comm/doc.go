// Package comm moves tagged bytes between the ranks of a job.
//
// A [Comm] only starts transfers and polls them. There are two: Open MPI, under
// the build tag mpi, and [Local], whose ranks are goroutines. A [Group] builds the
// few collective steps on either, so that both run the same code.
package comm
