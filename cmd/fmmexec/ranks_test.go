package main

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan/trace"
)

// scratchForRanks saves plans for three ranks, full.plan and plain.plan, and inputs for them.
func scratchForRanks(t *testing.T) (in fmm.Fields) {
	platform := clitest.Scratch(t)
	for name, options := range map[string]fmm.Options{"plain.plan": {}, "full.plan": {Targets: targets, Dipoles: true, Gradient: true}} {
		options.Platform, options.Tol, options.Ranks = platform, tol, 3
		p, err := fmm.Build(t.Context(), sources, k, options)
		clitest.Must(t, err)
		clitest.Must(t, p.Save(name))
		p.Close()
	}
	return fmm.Fields{Scalar: save(t, "u.npy", random(n, 2, false)), Vector: save(t, "d.npy", random(n, 2, true))}
}

// inProcess runs apply on three goroutines, and returns the error of each.
func inProcess(t *testing.T, flags applyFlags) []error {
	flags.columns, flags.schedule, flags.product.repeat = "auto", "static", 2
	errs := make([]error, 3)
	var all sync.WaitGroup
	for rank, c := range fmm.LocalComms(3) {
		cmd, f := new(cobra.Command), flags
		cmd.SetContext(t.Context())
		cmd.SetOut(new(bytes.Buffer))
		cmd.SetErr(new(bytes.Buffer))
		clitest.Must(t, f.validate(rank))
		all.Go(func() { errs[rank] = f.applyOn(cmd, c) })
	}
	all.Wait()
	return errs
}

func TestRanksReadAndWriteWholeVectors(t *testing.T) {
	in := scratchForRanks(t)
	clitest.Must(t, errors.Join(inProcess(t, applyFlags{plan: "full.plan", trace: "run.json",
		paths: paths{in: "u.npy", dipoles: "d.npy", out: "v.npy", gradient: "g.npy"}, product: productOptions{check: 50}})...))
	want := direct(t, in, sources, targets, k, 2)
	wantFile(t, "v.npy", false, want.Scalar, m, 2)
	wantFile(t, "g.npy", true, want.Vector, m, 3, 2)
	if recorded, err := trace.Load("run.json"); err != nil || len(recorded.Lanes) < 3 {
		t.Errorf("the trace: %v", err)
	}

	for rank, err := range inProcess(t, applyFlags{plan: "plain.plan", paths: paths{in: "none.npy", out: "w.npy"}}) {
		if err == nil || !strings.Contains(err.Error(), "none.npy") {
			t.Errorf("rank %d: got %v for a missing input", rank, err)
		}
	}
	if _, err := os.Stat("w.npy"); err == nil {
		t.Error("a failed job left an output")
	}
}

func TestOneProcessRefusesAPlanForRanks(t *testing.T) {
	scratchForRanks(t)
	cause := "built without MPI"
	if comm.HasMPI {
		cause = "for 3 ranks, and the job has 1"
	}
	clitest.Fails(t, "apply plain.plan u.npy -o v.npy", 1, cause)
}
