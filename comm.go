package fmm

import "github.com/fmmplan/fmm/internal/comm"

// Comm is one rank's link to the others of a job. It serves one [Part], and every
// rank closes it at the end.
type Comm = comm.Comm

// PeerError is a failure that began on another rank, which reports it as well.
type PeerError = comm.PeerError

// WorldComm returns a private copy of MPI_COMM_WORLD. It starts MPI if nobody has,
// and then closing the last Comm ends MPI. Every rank must call it. It needs the build tag mpi.
func WorldComm() (Comm, error) { return comm.World() }

// CommFromHandle returns a private copy of the caller's MPI communicator, given as
// MPI_Comm_c2f gives it. Every rank of that communicator must call it. MPI must be
// running with MPI_THREAD_SERIALIZED or more. It needs the build tag mpi.
func CommFromHandle(handle int) (Comm, error) { return comm.FromHandle(handle) }

// LocalComms returns the links of n ranks that are goroutines of this process.
// They run the same code as under MPI, which suits tests.
func LocalComms(n int) []Comm { return comm.Local(n) }
