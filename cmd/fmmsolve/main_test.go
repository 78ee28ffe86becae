package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/bem/series"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clitest"
	"github.com/fmmplan/fmm/mesh"
)

func TestMain(m *testing.M) { clitest.Main(m, main) }

func write(t *testing.T, path, text string) {
	t.Helper()
	clitest.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

func contents(path string) string {
	data, _ := os.ReadFile(path) // a missing file fails the comparison
	return string(data)
}

// enter moves to a new folder with ball.obj, a sphere of radius 1000 wound inward.
func enter(t *testing.T) {
	clitest.Scratch(t)
	var obj strings.Builder
	m := mesh.Sphere(1000, 4)
	for _, v := range m.Vertices {
		fmt.Fprintln(&obj, "v", v.X, v.Y, v.Z)
	}
	for _, f := range m.Triangles {
		fmt.Fprintln(&obj, "f", f[2]+1, f[1]+1, f[0]+1)
	}
	write(t, "ball.obj", obj.String())
}

func succeed(t *testing.T, line string) string {
	t.Helper()
	return string(clitest.Succeeds(t, line))
}

const (
	rcsLine = "rcs ball.obj --scale 0.001 --freq 7e7 --theta 90 --phi 0:180:45 -o out.csv --platform host.yaml"
	rcsK    = 2 * math.Pi * 7e7 / bem.SpeedOfLight
)

func TestRCS(t *testing.T) {
	enter(t)
	for _, bistatic := range []bool{false, true} {
		line := rcsLine + " --json --plot out.svg --vtk out.vtk"
		if bistatic {
			line += " --from 90,0"
		}
		var report bem.Report
		if err := json.Unmarshal([]byte(succeed(t, line)), &report); err != nil || report.Unknowns != 480 || !(report.Residual > 0 && report.Residual <= 1e-3) {
			t.Errorf("%+v, %v", report, err)
		}
		curve, err := readCurve("out.csv")
		if err != nil || len(curve) != 5 || !strings.HasPrefix(contents("out.csv"), "theta_deg,phi_deg,vv_dbsm,hh_dbsm\n90,0,") {
			t.Fatalf("%v in\n%s", err, contents("out.csv"))
		}
		for _, c := range curve {
			angle := 0.0
			if bistatic {
				angle = c.Phi * math.Pi / 180
			}
			if vv, hh := series.Conductor(1, rcsK, angle); math.Abs(bem.Decibels(c.VV/vv))+math.Abs(bem.Decibels(c.HH/hh)) > 0.4 {
				t.Errorf("%+v, want %g and %g", c, vv, hh)
			}
		}
		if !strings.Contains(contents("out.svg"), "ball.obj") || !strings.Contains(contents("out.vtk"), "current_h_real 3 320") {
			t.Error("the plot or the currents are missing")
		}
	}
}

func TestInterruptedSweepContinues(t *testing.T) {
	enter(t)
	m, err := (&meshFlags{scale: 0.001}).read(t.Context(), "ball.obj")
	clitest.Must(t, err)
	directions, _ := grid("90", "0:180:45")
	kept, err := openCheckpoint("out.csv", m, rcsK, bem.DefaultTol, directions)
	clitest.Must(t, err)
	if err := kept.save([]bem.CrossSection{{Direction: directions[0], VV: 100, HH: 1000}}); err != nil {
		t.Fatal(err)
	}
	message, err := clitest.Command(t, rcsLine+" --max-iterations 1").CombinedOutput()
	if err == nil || !strings.Contains(string(message), "1 of 5 angles are kept in "+kept.path) {
		t.Errorf("a failure says %q", message)
	}
	if succeed(t, rcsLine+" --freq 6e7"); strings.Contains(contents("out.csv"), "20.000000") {
		t.Error("another frequency took up the saved angles")
	}
	succeed(t, rcsLine)
	left, _ := filepath.Glob("*partial*")
	if text := contents("out.csv"); !strings.Contains(text, "\n90,0,20.000000,30.000000\n90,45,") || strings.Count(text, "\n") != 6 || len(left) > 0 {
		t.Errorf("left %v and\n%s", left, text)
	}
}

func TestAcoustic(t *testing.T) {
	enter(t)
	write(t, "points.txt", "x,y,z\n0,0,2\n1.5,0,0\n")
	for _, boundary := range []string{"soft", "rigid"} {
		succeed(t, "acoustic ball.obj --scale 0.001 -k 1.5 --direction 0,0,1 --field points.txt -o p.npy --vtk p.vtk --platform host.yaml --boundary "+boundary)
		field, err := arrayio.ReadField("p.npy", arrayio.Expect{Points: 2})
		if err != nil || !strings.Contains(contents("p.vtk"), "pressure") {
			t.Fatal(err)
		}
		for i, p := range [][3]float64{{0, 0, 2}, {1.5, 0, 0}} {
			if want := cmplx.Rect(1, 1.5*p[2]) + series.Scattered(1, 1.5, boundary == "rigid", p); cmplx.Abs(field.Data[i]-want) > 0.01 {
				t.Errorf("%s at %v: %v, want %v", boundary, p, field.Data[i], want)
			}
		}
	}
}

func TestInspect(t *testing.T) {
	enter(t)
	var r inspection
	if err := json.Unmarshal([]byte(succeed(t, "inspect ball.obj --scale 0.001 --refine 1 --freq 1e8 --json")), &r); err != nil {
		t.Fatal(err)
	}
	if r.Triangles != 1280 || r.Repairs.Flipped != 320 || math.Abs(r.PerWavelength-20) > 1 || r.Estimates[0].Unknowns != 1920 || r.Fault != "" {
		t.Errorf("%+v", r)
	}
	if text := succeed(t, "inspect ball.obj -k 1"); !strings.Contains(text, "too coarse") {
		t.Error(text)
	}
}

func TestFailuresKeepTheOutput(t *testing.T) {
	enter(t)
	write(t, "out.csv", "earlier")
	write(t, "fin.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nv 1 1 1\nf 1 2 3\nf 1 2 4\nf 1 2 5\n")
	const sound = "acoustic ball.obj -k 0.001 --field none.txt -o out.csv "
	for line, want := range map[string]string{
		rcsLine + " --scale 1":                       "ball.obj: the mesh is too coarse",
		rcsLine + " --max-iterations 1":              "did not converge",
		rcsLine + " --refine 30":                     "would make more",
		rcsLine + " --plot out.gif":                  ".png",
		rcsLine + " -o ball.obj":                     "overwrite the input",
		strings.Replace(rcsLine, "ball", "fin", 1):   "fin.obj: face 1 at",
		sound + "--boundary rigid --direction 0,0,1": "none.txt",
	} {
		clitest.Fails(t, line, cli.StatusFailure, want)
	}
	for line, want := range map[string]string{
		rcsLine + " --freq 0":                       "not a frequency",
		rcsLine + " --phi 0:10:-1":                  "never lead",
		rcsLine + " --phi 0:10:1e-9":                "more than",
		rcsLine + " --from 90":                      "THETA,PHI",
		rcsLine + " --tol 0":                        "--tol must",
		"rcs ball.obj --freq 1 --phi 0 -o out.csv":  "--theta is missing",
		sound + "--boundary wet --direction 0,0,1":  "soft or rigid",
		sound + "--boundary soft --direction 0,0,0": "must not be zero",
	} {
		clitest.Fails(t, line, cli.StatusUsage, want)
	}
}

func TestAngles(t *testing.T) {
	for text, want := range map[string][]float64{"7": {7}, "0:0.3:0.1": {0, 0.1, 0.2, 0.3}, "10:-1:-5": {10, 5, 0}, "4:4:0": {4}, "0.3:0:-0.1": {0.3, 0.2, 0.1, 0}} {
		if got, err := angles("phi", text); err != nil || fmt.Sprint(got) != fmt.Sprint(want) { // tells -0 from 0
			t.Errorf("%s gives %v, %v", text, got, err)
		}
	}
}

func TestDemo(t *testing.T) {
	clitest.Scratch(t)
	if text := succeed(t, "demo --platform host.yaml"); !strings.Contains(text, "largest difference") {
		t.Error(text)
	}
}
