package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
)

func TestMain(m *testing.M) { clitest.Main(m, main) }

const (
	n, m = 500, 300
	k    = 4 + 0.5i
	tol  = 1e-5
)

var sources, targets = clouds.Sphere(n), clouds.Cube(m)

// scratch saves full.plan, with every feature, and plain.plan, with none.
func scratch(t *testing.T) {
	platform := clitest.Scratch(t)
	for name, options := range map[string]fmm.Options{"plain.plan": {}, "full.plan": {Targets: targets, Dipoles: true, Gradient: true}} {
		options.Platform, options.Tol = platform, tol
		p, err := fmm.Build(t.Context(), sources, k, options)
		clitest.Must(t, err)
		clitest.Must(t, p.Save(name))
		p.Close()
	}
}

func random(points, rhs int, vector bool) arrayio.Field {
	f := arrayio.Field{Data: clouds.Normal(points*rhs, 1), Points: points, RHS: rhs, Vector: vector}
	if vector {
		f.Data = clouds.Normal(3*points*rhs, 2)
	}
	return f
}

func save(t *testing.T, path string, f arrayio.Field) []complex128 {
	clitest.Must(t, arrayio.WriteField(path, f))
	return f.Data
}

func direct(t *testing.T, in fmm.Fields, from, to [][3]float64, k complex128, rhs int) fmm.Fields {
	out := fmm.Fields{Scalar: make([]complex128, len(to)*rhs), Vector: make([]complex128, 3*len(to)*rhs)}
	clitest.Must(t, fmm.Direct(t.Context(), out, in, from, to, k))
	return out
}

func wantClose(t *testing.T, name string, got arrayio.Field, want []complex128, shape ...int) {
	t.Helper()
	if !slices.Equal(got.Shape(), shape) {
		t.Fatalf("%s has the shape %v, want %v", name, got.Shape(), shape)
	}
	if err := cmplxs.Distance(got.Data, want, 2) / cmplxs.Norm(want, 2); !(err <= tol) {
		t.Errorf("%s is off by %.1e", name, err)
	}
}

func wantFile(t *testing.T, path string, vector bool, want []complex128, shape ...int) {
	t.Helper()
	got, err := arrayio.ReadField(path, arrayio.Expect{Points: shape[0], Vector: vector})
	clitest.Must(t, err)
	wantClose(t, path, got, want, shape...)
}

func TestApplyReportsEachProduct(t *testing.T) {
	scratch(t)
	u := save(t, "u.npy", random(n, 1, false))
	var r report
	clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "apply plain.plan u.npy -o v.npy --repeat 3 --check 9999 --json"), &r))
	if len(r.Seconds) != 3 || r.Checked != n || r.Error == nil || *r.Error > tol || r.GradientError != nil {
		t.Errorf("%+v", r)
	}
	wantFile(t, "v.npy", false, direct(t, fmm.Fields{Scalar: u}, sources, sources, k, 1).Scalar, n)
}

func TestWholeOperator(t *testing.T) {
	scratch(t)
	in := fmm.Fields{Scalar: save(t, "u.csv", random(n, 2, false)), Vector: save(t, "d.npy", random(n, 2, true))}
	clitest.Succeeds(t, "apply full.plan u.csv --dipoles d.npy -o v.npy --gradient g.txt --check 50")
	want := direct(t, in, sources, targets, k, 2)
	wantFile(t, "v.npy", false, want.Scalar, m, 2)
	wantFile(t, "g.txt", true, want.Vector, m, 3, 2)

	clitest.Succeeds(t, "apply full.plan --dipoles d.npy --gradient g.npy --check 50")
	wantFile(t, "g.npy", true, direct(t, fmm.Fields{Vector: in.Vector}, sources, targets, k, 2).Vector, m, 3, 2)

	column := random(m, 1, false)
	column.Block = true
	in = fmm.Fields{Scalar: save(t, "w.npy", column), Vector: save(t, "e.npy", random(m, 1, true))}
	clitest.Succeeds(t, "apply full.plan w.npy --adjoint --dipoles e.npy -o v.npy --gradient g.npy --check 50")
	want = direct(t, in, targets, sources, complex(-real(k), imag(k)), 1)
	wantFile(t, "v.npy", false, want.Scalar, n, 1)
	wantFile(t, "g.npy", true, want.Vector, n, 3, 1)
}

func TestSchedulesGiveTheSameBytesAndATrace(t *testing.T) {
	scratch(t)
	save(t, "u.npy", random(n, 1, false))
	static := clitest.Succeeds(t, "apply plain.plan u.npy -o -")
	for _, flags := range []string{"--schedule dynamic --pin", "--schedule steal", "--workers 1"} {
		if got := clitest.Succeeds(t, "apply plain.plan u.npy -o - --json --trace run.json "+flags); !slices.Equal(got, static) {
			t.Errorf("%s changes the output", flags)
		}
		if recorded, err := trace.Load("run.json"); err != nil || recorded.Source != trace.Measured {
			t.Errorf("%s: the trace: %v", flags, err)
		}
	}
}

func TestFailuresChangeNothing(t *testing.T) {
	scratch(t)
	save(t, "u.npy", random(n, 1, false))
	save(t, "short.npy", random(m, 1, false))
	save(t, "d.npy", random(n, 1, true))
	save(t, "d2.npy", random(n, 2, true))
	save(t, "v.npy", random(1, 1, false))
	whole, err := os.ReadFile("plain.plan")
	clitest.Must(t, err)
	clitest.Must(t, os.WriteFile("cut.plan", whole[:len(whole)/2], 0o666))
	clitest.Must(t, os.WriteFile("two.txt", []byte(strings.Repeat("1 2\n", n)), 0o666))
	for line, words := range map[string]string{
		"plain.plan u.npy":                          "-o",
		"plain.plan -o v.npy":                       "missing IN",
		"plain.plan u.npy -o v.npy --repeat 0":      "--repeat",
		"plain.plan u.npy -o v.npy --check -1":      "--check",
		"plain.plan u.npy -o v.npy --schedule fast": "steal",
		"full.plan - -o - --gradient g.npy":         "in place of g.npy",
	} {
		clitest.Fails(t, "apply "+line, cli.StatusUsage, words)
	}
	for line, words := range map[string]string{
		"cut.plan u.npy -o v.npy":                        "cut.plan",
		"plain.plan short.npy -o v.npy":                  "short.npy: the shape is (300,), but 500 sources",
		"full.plan u.npy -o v.npy --adjoint":             "300 targets",
		"plain.plan two.txt -o v.npy":                    "--columns",
		"plain.plan u.npy -o v.npy --dipoles d.npy":      "--dipoles",
		"plain.plan u.npy -o v.npy --gradient g.npy":     "--gradient",
		"full.plan u.npy -o v.npy --dipoles d2.npy":      "right-hand side",
		"plain.plan u.npy -o u.npy":                      "overwrite",
		"plain.plan u.npy -o v.npy --trace plain.plan":   "overwrite",
		"full.plan u.npy -o v.npy --gradient v.npy":      "same file",
		"full.plan u.npy -o v.npy --gradient none/g.npy": "none/g.npy",
	} {
		clitest.Fails(t, "apply "+line, cli.StatusFailure, words)
	}
}

func TestAFailedCheckWritesNothing(t *testing.T) {
	p, err := fmm.Build(t.Context(), sources, k, fmm.Options{Platform: clitest.Scratch(t)})
	clitest.Must(t, err)
	clitest.Must(t, p.Save("a.plan"))
	saved, err := os.Open("a.plan")
	clitest.Must(t, err)
	defer saved.Close()
	file, err := plan.Read(saved)
	clitest.Must(t, err)
	file.Tol, file.MeasuredError = 1e-12, 0 // a promise that its method cannot keep
	clitest.Must(t, atomicfile.Write("boastful.plan", file.Write))
	save(t, "u.npy", random(n, 1, false))
	save(t, "v.npy", random(1, 1, false))
	clitest.Fails(t, "apply boastful.plan u.npy -o v.npy --trace run.json --check 100", cli.StatusFailure, "over the tolerance")
}

func TestDriftIsNotedOnlyForThePlannedProduct(t *testing.T) {
	platform := clitest.Scratch(t)
	for u := range platform.Node.Costs {
		platform.Node.Costs[u] *= 1e5
	}
	p, err := fmm.Build(t.Context(), sources, k, fmm.Options{Platform: platform})
	clitest.Must(t, err)
	clitest.Must(t, p.Save("slow.plan"))
	for rhs, want := range map[int]bool{1: true, 2: false} {
		save(t, "u.npy", random(n, rhs, false))
		output, err := clitest.Command(t, "apply slow.plan u.npy -o v.npy").CombinedOutput()
		if err != nil || strings.Contains(string(output), "predicted") != want {
			t.Errorf("%d right-hand sides: %v, %s", rhs, err, output)
		}
	}
}

func TestDemo(t *testing.T) {
	if testing.Short() {
		t.Skip("calibration takes seconds")
	}
	if text := string(clitest.Succeeds(t, "demo --points 3000 --repeat 2")); !strings.Contains(text, "measured  error") {
		t.Errorf("the demo printed\n%s", text)
	}
}
