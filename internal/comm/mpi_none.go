//go:build !mpi

package comm

import "errors"

// HasMPI tells whether this program was built with MPI.
const HasMPI = false

var errNoMPI = errors.New("this program was built without MPI: install Open MPI and build it with -tags mpi")

// World needs the build tag mpi.
func World() (Comm, error) { return nil, errNoMPI }

// FromHandle needs the build tag mpi.
func FromHandle(int) (Comm, error) { return nil, errNoMPI }
