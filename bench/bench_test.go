package main

import (
	"encoding/json"
	"math/cmplx"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/internal/clouds"
)

func TestMain(m *testing.M) { clitest.Main(m, main) }

const quick = " --platform host.yaml --repeat 2"

func TestTheUnitIsTheRealSum(t *testing.T) {
	points, charges, want := clouds.Cube(100), clouds.Normal(100, 1), make([]complex128, 100)
	clitest.Must(t, fmm.Direct(t.Context(), fmm.Fields{Scalar: want}, fmm.Fields{Scalar: charges}, points, nil, 50))
	if got := plainSum(points[7], points, charges, 50); cmplx.Abs(got-want[7]) > 1e-11 {
		t.Errorf("got %v, want %v", got, want[7])
	}
}

func TestOnlyUnchangedWorkloadsHaveTargets(t *testing.T) {
	s := selection{operator: plainOperator, tols: []float64{1e-6, 1e-4}}
	all, err := s.workloads([]string{"sphere-100k"})
	if err != nil || len(all) != 2 || all[0].TargetCost != 92 || all[1].TargetCost != 0 {
		t.Errorf("%+v, %v", all, err)
	}
	s.n = 25_000
	all, err = s.workloads([]string{"sphere-100k"})
	if err != nil || all[0].TargetCost != 0 || cmplx.Abs(all[0].k()-56.05/2) > 1e-9 {
		t.Errorf("%+v, %v", all, err)
	}
}

func TestAPeerIsTimedAndChecked(t *testing.T) {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("times the unit, and needs sh")
	}
	clitest.Scratch(t)
	clitest.Must(t, arrayio.WritePoints("body.csv", clouds.Torus(1500)))
	clitest.Must(t, os.WriteFile("peer.sh", []byte(`cp "$2" "$3"; echo starting; echo 0.25`), 0o666)) // answers with the charges
	var m measurement
	clitest.Must(t, json.Unmarshal(clitest.Succeeds(t, "body.csv -k 3 --json"+quick, "--peer", "sh peer.sh"), &m))
	if m.Workload.N != 1500 || len(m.Seconds) != 2 || !(m.Cost > 0) || m.PeakBytes == 0 || len(m.Kinds) == 0 || m.Error > 1e-3 {
		t.Errorf("%+v", m)
	}
	if m.Peer.median() != 0.25 || m.Peer.Error < 0.1 {
		t.Errorf("the peer: %+v", m.Peer)
	}
	var text strings.Builder
	printSummary(&text, []*measurement{&m})
	if !strings.Contains(text.String(), "over tol") {
		t.Errorf("a wrong peer counts:\n%s", &text)
	}
}

func TestSweepsDraw(t *testing.T) {
	clitest.Scratch(t)
	for line, legend := range map[string]string{
		"accuracy torus --points 300 --tol 1e-3,1e-6 --dipoles --adjoint --rhs 2": "smooth density",
		"small --points 200": "direct sum",
	} {
		clitest.Succeeds(t, line+" --plot a.svg"+quick)
		if svg, _ := os.ReadFile("a.svg"); !strings.Contains(string(svg), legend) {
			t.Errorf("%s: the plot lacks %q", line, legend)
		}
	}
	clitest.Fails(t, "no-such", cli.StatusUsage, "neither a workload nor a file")
}
