package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/version"
)

func TestMain(m *testing.M) { clitest.Main(m, main) }

func TestBuildThenShow(t *testing.T) {
	clitest.Scratch(t)
	clitest.Must(t, arrayio.WritePoints("p.npy", clouds.Sphere(300)))
	clitest.Must(t, arrayio.WritePoints("t.csv", clouds.Cube(70)))
	for flags, want := range map[string][2]float64{"-k -11": {-11, 0}, "-k 2.5+1i": {2.5, 1}, "-k 0": {}, "--freq 3 --speed 2": {3 * math.Pi, 0}} {
		clitest.Succeeds(t, "build p.npy --platform host.yaml --tol 1e-5 --targets t.csv --dipoles --rhs 4 --workers 3 -o a.plan "+flags)
		var info fmm.Info
		clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "show a.plan --json"), &info))
		if info.K != want || info.Sources != 300 || info.Targets != 70 || info.Tol != 1e-5 || !info.Dipoles || info.Gradient ||
			info.RHS != 4 || info.Workers != 3 || !(info.PredictedSeconds > 0) || !(info.MeasuredError < 1e-5) {
			t.Errorf("%s: %+v", flags, info)
		}
	}
	if text := string(clitest.Succeeds(t, "show a.plan")); !strings.Contains(text, "charges and dipoles to potentials") {
		t.Errorf("show printed\n%s", text)
	}
}

func TestTextAndNPYGiveTheSamePlan(t *testing.T) {
	clitest.Scratch(t)
	var plans [][]byte
	for _, name := range []string{"p.npy", "p.txt"} {
		clitest.Must(t, arrayio.WritePoints(name, clouds.Torus(2000)))
		clitest.Succeeds(t, "build -k 5 --platform host.yaml -o a.plan "+name)
		plan, err := os.ReadFile("a.plan")
		clitest.Must(t, err)
		plans = append(plans, plan)
	}
	if !bytes.Equal(plans[0], plans[1]) {
		t.Error("the plans differ")
	}
}

func TestFailuresChangeNothing(t *testing.T) {
	clitest.Scratch(t)
	clitest.Must(t, arrayio.WritePoints("p.npy", clouds.Sphere(50)))
	clitest.Must(t, os.WriteFile("nan.txt", []byte("1 2 3\n4 nan 6\n"), 0o666))
	clitest.Must(t, os.WriteFile("a.plan", []byte("earlier"), 0o666))
	for line, words := range map[string]string{
		"build p.npy -o a.plan":                  "wavenumber is missing",
		"build p.npy -k 1-2i -o a.plan":          "damping",
		"build p.npy -k 1":                       "-o",
		"build -k 1 -o a.plan":                   "missing POINTS",
		"build p.npy -k 1 --tol 0 -o a.plan":     "--tol",
		"build p.npy -k 1 --workers 0 -o a.plan": "--workers",
		"biuld":                                  "build",
	} {
		clitest.Fails(t, line, cli.StatusUsage, words)
	}
	for line, words := range map[string]string{
		"build nan.txt -k 1 -o a.plan":                                 "nan.txt: line 2, column 2",
		"build p.npy -k 1 --targets none.npy -o a.plan":                "none.npy",
		"build p.npy -k 1 --platform host.yaml --tol 1e-15 -o a.plan":  "tolerance",
		"build p.npy -k 1 --platform nan.txt -o a.plan":                "nan.txt",
		"build p.npy -k 1 -o ./p.npy":                                  "would overwrite the input",
		"build nan.txt -k 1 -o none/a.plan":                            "cannot write none/a.plan",
		"show a.plan":                                                  "a.plan",
		"calibrate --trace nan.txt --platform host.yaml -o other.yaml": "nan.txt",
	} {
		clitest.Fails(t, line, cli.StatusFailure, words)
	}
}

func TestCalibrateFitsATraceToATopology(t *testing.T) {
	platform := clitest.Scratch(t)
	p, err := fmm.Build(t.Context(), clouds.Sphere(2000), 5, fmm.Options{Platform: platform})
	clitest.Must(t, err)
	defer p.Close()
	clitest.Must(t, p.Configure(fmm.RunOptions{Record: true}))
	clitest.Must(t, p.Apply(t.Context(), make([]complex128, 2000), clouds.Normal(2000, 1)))
	recorded, err := p.RecordedTrace()
	clitest.Must(t, err)
	prior := costmodel.Prior()
	for i := range recorded.Actual { // a machine that is exactly ten times slower
		recorded.Actual[i].Start = int64(i) * 1e10
		recorded.Actual[i].End = int64(i)*1e10 + int64(10*prior.Time(&recorded.Work[i]))
	}
	clitest.Must(t, atomicfile.Write("run.json", recorded.Write))
	const core = `<object type="Core"><object type="PU" os_index="%"/></object>`
	clitest.Must(t, os.WriteFile("node.xml", []byte(`<?xml version="1.0"?><topology version="2.0"><object type="Machine"><object type="Package">`+
		strings.Replace(core, "%", "0", 1)+strings.Replace(core, "%", "1", 1)+strings.Replace(core, "%", "2", 1)+`</object></object></topology>`), 0o666))

	clitest.Succeeds(t, "calibrate --platform host.yaml --trace run.json --hwloc node.xml -o fitted.yaml")
	fitted, err := costmodel.Read("fitted.yaml")
	clitest.Must(t, err)
	if slowdown := fitted.CPUCosts()[0] / prior[0]; fitted.Node.Cores() != 3 || math.Abs(slowdown-10) > 0.1 {
		t.Errorf("%d cores, %.2f times slower", fitted.Node.Cores(), slowdown)
	}
}

func TestCalibrateMeasures(t *testing.T) {
	if testing.Short() {
		t.Skip("calibration takes seconds")
	}
	platform, err := costmodel.Parse(clitest.Succeeds(t, "calibrate"))
	if err != nil || platform.CPUCosts() == costmodel.Prior() {
		t.Errorf("got %+v, %v", platform, err)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	for line, want := range map[string]string{"--version": version.Release, "completion bash": "complete", "__complete build --dip": "--dipoles"} {
		if got := string(clitest.Succeeds(t, line)); !strings.Contains(got, want) {
			t.Errorf("%s printed %.80q", line, got)
		}
	}
}
