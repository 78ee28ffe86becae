package comm

import (
	"os"
	"strconv"
)

// Launched returns this process's rank and the number of ranks, as mpirun has put
// them in the environment, without starting MPI. On its own, a process is rank 0 of 1.
func Launched() (rank, size int) {
	for _, prefix := range []string{"OMPI_COMM_WORLD_", "PMI_"} {
		if size, err := strconv.Atoi(os.Getenv(prefix + "SIZE")); err == nil {
			rank, _ := strconv.Atoi(os.Getenv(prefix + "RANK")) // 0 if it is missing
			return rank, size
		}
	}
	return 0, 1
}
