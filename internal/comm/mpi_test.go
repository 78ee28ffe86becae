//go:build mpi

package comm

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

// TestMPI starts itself on three ranks.
func TestMPI(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, size := Launched(); size == 1 {
		if _, err := FromHandle(0); err == nil {
			t.Error("a communicator was opened before MPI had started")
		}
		// A job that has aborted a communicator exits without MPI_Finalize.
		line := append(OneMachine(), "--mca", "orte_allowed_exit_without_sync", "1", "-n", "3", os.Args[0], "-test.run=TestMPI")
		if output, err := exec.CommandContext(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	chunkBytes = 30_000
	world, err := World()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := FromHandle(12345); err == nil {
		t.Error("a wrong handle was taken")
	}
	callers, err := FromHandle(0) // Open MPI's handle of MPI_COMM_WORLD
	if err == nil {
		err = exercise(ctx, callers, false)
	}
	if err == nil {
		err = exercise(ctx, world, true)
	}
	if err != nil {
		t.Fatal(err)
	}
}
