package fmm_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/clouds"
)

// mixed is a small problem with both kinds of level.
func mixed(t *testing.T, opt fmm.Options) (*fmm.Plan, []complex128) {
	p := build(t, clouds.Graded(3000), 8, opt)
	if !strings.Contains(kinds(p), "wd") {
		t.Fatalf("the levels are %s", kinds(p))
	}
	return p, clouds.Normal(3000, 1)
}

func save(t *testing.T, p *fmm.Plan) (path string, data []byte) {
	path = filepath.Join(t.TempDir(), "saved.plan")
	if err := p.Save(path); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, data
}

func TestSavedPlansAreTheSameAndGiveTheSameBits(t *testing.T) {
	p, u := mixed(t, fmm.Options{})
	path, first := save(t, p)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	again, _ := mixed(t, fmm.Options{})
	if _, second := save(t, again); !bytes.Equal(first, second) {
		t.Error("two builds gave different files")
	}
	loaded, err := fmm.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	defer loaded.Close()
	if !slices.Equal(apply(t, loaded, u), apply(t, p, u)) {
		t.Error("the loaded plan gives other bits")
	}
}

func TestSameBitsHoweverItRuns(t *testing.T) {
	p, x := mixed(t, fmm.Options{Workers: 8})
	want := apply(t, p, x)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, procs := range []int{1, 2, 8} {
		runtime.GOMAXPROCS(procs)
		for _, schedule := range []replay.Schedule{replay.Static, replay.Dynamic, replay.Steal} {
			if err := p.Configure(fmm.RunOptions{Schedule: schedule}); err != nil {
				t.Fatal(err)
			}
			apply(t, p, clouds.Normal(len(x)*procs, 2)) // nothing of another product may linger
			if !slices.Equal(apply(t, p, x), want) {
				t.Errorf("%v on %d processors gives other bits", schedule, procs)
			}
		}
	}
}

func TestProductsDoNotAllocate(t *testing.T) {
	p, _ := mixed(t, fmm.Options{Dipoles: true, Gradient: true})
	in, out := randomFields(2*3000, 1), randomFields(2*3000, 3)
	allocations := testing.AllocsPerRun(3, func() {
		if errors.Join(p.Eval(ctx, out, in), p.Adjoint(ctx, out, in), p.Apply(ctx, out.Scalar, in.Scalar)) != nil {
			t.Error("a product failed")
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestConcurrentCalls(t *testing.T) {
	first, u := mixed(t, fmm.Options{})
	second := build(t, clouds.Cube(3000), 2, fmm.Options{})
	var wg sync.WaitGroup
	for _, p := range []*fmm.Plan{first, second} {
		for _, u := range [][]complex128{u, clouds.Normal(3000, 2)} {
			want := apply(t, p, u)
			wg.Go(func() {
				v := make([]complex128, len(u))
				for range 4 {
					if err := p.Apply(ctx, v, u); err != nil || !slices.Equal(v, want) {
						t.Errorf("a concurrent product differs, or failed: %v", err)
					}
				}
			})
		}
	}
	wg.Wait()
}

func TestCancellation(t *testing.T) {
	p, u := mixed(t, fmm.Options{})
	want := apply(t, p, u)
	brief, cancel := context.WithTimeout(ctx, 2*time.Millisecond)
	defer cancel()
	var err error
	for v := make([]complex128, len(u)); err == nil; {
		err = p.Apply(brief, v, u)
	}
	if !errors.Is(err, context.DeadlineExceeded) || !slices.Equal(apply(t, p, u), want) {
		t.Errorf("got %v, or the next product differs", err)
	}
	for _, stage := range []string{"choosing the tree", "scheduling", "proving the accuracy"} {
		building, cancel := context.WithCancel(ctx)
		_, err := fmm.Build(building, clouds.Sphere(2000), 5, fmm.Options{Platform: platform(), Progress: func(s string, _, _ int) {
			if s == stage {
				cancel()
			}
		}})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled while %s: %v", stage, err)
		}
	}
}

func TestClosedPlan(t *testing.T) {
	p, u := mixed(t, fmm.Options{})
	p.Close()
	if err := p.Apply(ctx, make([]complex128, len(u)), u); !errors.Is(err, fmm.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestForgottenPlansReleaseTheirWorkers(t *testing.T) {
	before := runtime.NumGoroutine()
	for range 3 {
		if _, err := fmm.Build(ctx, clouds.Sphere(2000), 5, fmm.Options{Platform: platform(), Workers: 2}); err != nil {
			t.Fatal(err)
		}
	}
	for wait := 0; runtime.NumGoroutine() > before; wait++ {
		if wait == 1000 {
			t.Fatalf("%d goroutines remain of %d", runtime.NumGoroutine(), before)
		}
		runtime.GC()
		time.Sleep(5 * time.Millisecond)
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}

func TestBadProblems(t *testing.T) {
	points, small := clouds.Sphere(3000), platform()
	small.Node.Memory = 1 << 16
	for cause, c := range map[string]struct {
		points [][3]float64
		k      complex128
		opt    fmm.Options
	}{
		"no source points":         {nil, 1, fmm.Options{}},
		"no target points":         {points, 1, fmm.Options{Targets: [][3]float64{}}},
		"source point 1 has":       {[][3]float64{{}, {math.NaN()}}, 1, fmm.Options{}},
		"target point 0 has":       {points, 1, fmm.Options{Targets: [][3]float64{{0, math.Inf(1)}}}},
		"not finite":               {points, complex(math.NaN(), 0), fmm.Options{}},
		"negative imaginary":       {points, 1 - 1i, fmm.Options{}},
		"1e-15 is not reachable":   {points, 1, fmm.Options{Tol: 1e-15}},
		"-0.001 is not reachable":  {points, 1, fmm.Options{Tol: -1e-3}},
		"float64 holds phases":     {points, 1e9, fmm.Options{Tol: 1e-9}},
		"the limit is 1e+12":       {points, 1e14i, fmm.Options{}},
		"right-hand sides, not -1": {points, 1, fmm.Options{RHS: -1}},
		"workers":                  {points, 1, fmm.Options{Workers: -1}},
		"GiB of memory":            {points, 1, fmm.Options{Platform: small}},
	} {
		if c.opt.Platform == nil {
			c.opt.Platform = platform()
		}
		_, err := fmm.Build(ctx, c.points, c.k, c.opt)
		wantError(t, err, cause)
	}
}

func TestBadCallsLeaveTheOutput(t *testing.T) {
	p := build(t, clouds.Sphere(100), 1, fmm.Options{Targets: clouds.Cube(30)})
	in, out := randomFields(100, 1), randomFields(30, 3)
	u, v, before := in.Scalar, out.Scalar, slices.Clone(out.Scalar)
	bad := slices.Clone(u)
	bad[17] = complex(0, math.Inf(-1))
	wantError(t, p.Apply(ctx, v, bad), "point 17")
	wantError(t, p.Apply(ctx, v, u[:99]), "input has 99 values")
	wantError(t, p.Apply(ctx, v[:29], u), "output has 29 values")
	wantError(t, p.Apply(ctx, v, nil), "no input")
	wantError(t, p.Apply(ctx, u[50:80], u), "shares memory")
	wantError(t, p.Eval(ctx, fmm.Fields{Scalar: v}, in), "--dipoles")
	wantError(t, p.Eval(ctx, out, fmm.Fields{Scalar: u}), "--gradient")
	wantError(t, p.Adjoint(ctx, fmm.Fields{Scalar: u}, out), "--gradient")
	wantError(t, p.Adjoint(ctx, in, fmm.Fields{Scalar: v}), "--dipoles")
	if !slices.Equal(v, before) {
		t.Error("the output changed")
	}
}

func TestCalibrationIsCached(t *testing.T) {
	if testing.Short() {
		t.Skip("calibration runs large products")
	}
	t.Setenv("FMMPLAN_CACHE", t.TempDir())
	var calibrations int
	var files [2][]byte
	for i := range files {
		p, err := fmm.Build(ctx, clouds.Sphere(1000), 5, fmm.Options{Progress: func(stage string, _, _ int) {
			if stage == "calibrating" {
				calibrations++
			}
		}})
		if err != nil {
			t.Fatal(err)
		}
		_, files[i] = save(t, p)
		p.Close()
	}
	if calibrations != 1 || !bytes.Equal(files[0], files[1]) {
		t.Errorf("%d calibrations, or the plans differ", calibrations)
	}
}
