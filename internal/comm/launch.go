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

// OneMachine is the start of an Open MPI command line that keeps a job on this
// machine, whatever its number of cores and whoever the user.
func OneMachine() []string {
	return []string{"mpirun", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none",
		"--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"}
}
