package main

import (
	"strings"
	"testing"

	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/comm"
)

func TestMain(m *testing.M) { clitest.Main(m, main) }

func TestSimulationSaysThatItIsOne(t *testing.T) {
	table := string(clitest.Succeeds(t, "simulate --points 3000 --nodes 1,2"))
	if !strings.HasPrefix(table, "SIMULATED") || strings.Count(table, "%") != 2 {
		t.Error(table)
	}
}

func TestMeasurementsRun(t *testing.T) {
	if !comm.HasMPI {
		t.Skip("needs the build tag mpi")
	}
	dir := t.TempDir()
	for study, words := range map[string]string{"efficiency": "100.0%", "imbalance": "balanced at run time"} {
		if output := string(clitest.Succeeds(t, study+" --points 10000 --rounds 2 --keep", dir)); !strings.Contains(output, words) {
			t.Error(output)
		}
	}
}
