package main

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan/trace"
	"github.com/fmmplan/fmm/plans"
)

func TestSimulate(t *testing.T) {
	clitest.Scratch(t)
	mirage, err := plans.Platform("mirage")
	clitest.Must(t, err)
	clitest.Must(t, mirage.Save("mirage.yaml"))
	clitest.Must(t, arrayio.WritePoints("p.npy", clouds.Sphere(4000)))
	clitest.Succeeds(t, "build p.npy -k 11 --platform host.yaml --workers 2 -o a.plan")
	simulate := func(flags string) (r simulated) {
		t.Helper()
		clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "simulate a.plan --json "+flags), &r))
		for _, run := range r.Schedules {
			if r.Noise == 0 && run.Seconds < r.BoundSeconds {
				t.Errorf("%s: %+v beats the bound %g", flags, run, r.BoundSeconds)
			}
		}
		return r
	}

	var info fmm.Info
	clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "show a.plan --json"), &info))
	if r := simulate(""); len(r.Schedules) != 3 || r.Workers != 2 || math.Abs(r.Schedules[0].Seconds/info.PredictedSeconds-1) > 0.05 {
		t.Errorf("the plan predicts %g s, and simulates as %+v", info.PredictedSeconds, r)
	}

	noisy := "simulate a.plan --noise 0.2 --runs 3 --seed "
	text := clitest.Succeeds(t, noisy+"1")
	if !strings.HasPrefix(string(text), "Simulated") || !bytes.Equal(text, clitest.Succeeds(t, noisy+"1")) {
		t.Errorf("the output is not labelled or not repeatable:\n%s", text)
	}

	r := simulate("--platform mirage.yaml --ranks 2 --schedule fixed --trace t.json")
	recorded, err := trace.Load("t.json")
	clitest.Must(t, err)
	if run := r.Schedules[0]; r.GPUs != 6 || run.GPUTasks == 0 || len(run.Bytes) != 2 ||
		recorded.Source != trace.Simulated || float64(recorded.Makespan())/1e9 != run.Seconds || len(recorded.Transfers) == 0 {
		t.Errorf("got %+v, and a %s trace of %d ns", r, recorded.Source, recorded.Makespan())
	}

	clitest.Fails(t, "simulate a.plan --schedule best", cli.StatusUsage, "choose from static")
	clitest.Fails(t, "simulate a.plan --noise 10", cli.StatusUsage, "0.1 means 10%")
	clitest.Fails(t, "simulate a.plan --schedule static,steal --trace t.json", cli.StatusUsage, "one run")
	clitest.Fails(t, "simulate a.plan --schedule fixed", cli.StatusFailure, "has none")
	clitest.Fails(t, "simulate a.plan --platform p.npy", cli.StatusFailure, "p.npy")
}
