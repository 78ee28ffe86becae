package main

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan/diff"
	"github.com/fmmplan/fmm/plan/trace"
)

// planAndTrace writes a.plan, a run of it as run.json, and other.plan for another wavenumber.
func planAndTrace(t *testing.T) {
	const n = 2000
	options := fmm.Options{Platform: clitest.Scratch(t)}
	other, err := fmm.Build(t.Context(), clouds.Sphere(n), 6, options)
	clitest.Must(t, err)
	defer other.Close()
	clitest.Must(t, other.Save("other.plan"))
	p, err := fmm.Build(t.Context(), clouds.Sphere(n), 5, options)
	clitest.Must(t, err)
	defer p.Close()
	clitest.Must(t, p.Save("a.plan"))
	clitest.Must(t, p.Configure(fmm.RunOptions{Record: true}))
	clitest.Must(t, p.Apply(t.Context(), make([]complex128, n), clouds.Normal(n, 1)))
	run, err := p.RecordedTrace()
	clitest.Must(t, err)
	clitest.Must(t, atomicfile.Write("run.json", run.Write))
}

func TestDiffTakesAnyPairing(t *testing.T) {
	planAndTrace(t)
	sources := map[string]trace.Source{"a.plan": trace.Predicted, "other.plan": trace.Predicted, "run.json": trace.Measured}
	for a := range sources {
		for b := range sources {
			var r diff.Report
			clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "diff --json "+a+" "+b), &r))
			same := (a == "other.plan") == (b == "other.plan")
			if r.A.Source != sources[a] || r.B.Source != sources[b] || r.SameProblem != same || same && r.Changes.Common != r.A.Tasks {
				t.Errorf("%s against %s: %+v", a, b, r)
			}
		}
	}
	text := clitest.Succeeds(t, "diff other.plan run.json --html page.html")
	page, err := os.ReadFile("page.html")
	clitest.Must(t, err)
	if note := []byte("they differ in wavenumber"); !bytes.Contains(text, note) || !bytes.Contains(page, note) {
		t.Errorf("diff printed\n%s", text)
	}
}

func TestDiffRefusesBadFiles(t *testing.T) {
	planAndTrace(t)
	for _, name := range []string{"a.plan", "run.json"} {
		whole, err := os.ReadFile(name)
		clitest.Must(t, err)
		clitest.Must(t, os.WriteFile("cut-"+name, whole[:len(whole)/2], 0o666))
	}
	clitest.Fails(t, "diff a.plan", cli.StatusUsage, "missing B")
	for line, words := range map[string]string{
		"diff a.plan cut-run.json --html page.html": "cut-run.json: the trace is cut short",
		"diff cut-a.plan run.json --html page.html": "cut-a.plan",
		"diff a.plan host.yaml":                     "host.yaml",
		"diff a.plan none":                          "none",
		"diff a.plan run.json --html run.json":      "would overwrite the input",
	} {
		clitest.Fails(t, line, cli.StatusFailure, words)
	}
}
