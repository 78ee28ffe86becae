package bem

import (
	"context"
	"errors"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/bem/series"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/mesh"
)

// uncalibrated keeps the tests from timing the machine.
func uncalibrated() Options { return Options{Platform: costmodel.Host(costmodel.Prior())} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cut(theta float64, count int, step float64) (directions []Direction) {
	for i := range count {
		directions = append(directions, Direction{theta, float64(i) * step})
	}
	return directions
}

// join returns one mesh of a, and of b moved by shift.
func join(a, b *mesh.Mesh, shift vec) *mesh.Mesh {
	vertices, triangles, n := slices.Clone(a.Vertices), slices.Clone(a.Triangles), int32(len(a.Vertices))
	for _, v := range b.Vertices {
		vertices = append(vertices, v.Add(shift))
	}
	for _, t := range b.Triangles {
		triangles = append(triangles, [3]int32{t[0] + n, t[1] + n, t[2] + n})
	}
	return must(mesh.New(vertices, triangles))
}

func TestConductingSphere(t *testing.T) {
	// 2.7437 is the first resonance of the cavity.
	for _, k := range []float64{1e-4, 0.063, 1, 2.7437} {
		c := must(NewConductor(t.Context(), mesh.Sphere(1, 5), k, uncalibrated()))
		defer c.Close()
		currents := must(c.Illuminate(t.Context(), Direction{90, 0}))
		worst := 0.0
		for _, got := range must(currents.Bistatic(t.Context(), cut(90, 5, 45))) {
			vv, hh := series.Conductor(1, k, got.Phi*math.Pi/180)
			worst = max(worst, math.Abs(Decibels(got.VV/vv)), math.Abs(Decibels(got.HH/hh)))
		}
		r := c.Report()
		if !(worst < 0.15) || r.Formulation != "CFIE" || r.Residual > DefaultTol || r.Iterations > 40 {
			t.Errorf("k = %g: %.3f dB from the series, %+v", k, worst, r)
		}
	}
}

func TestAcousticSphere(t *testing.T) {
	m := mesh.Sphere(1, 6)
	points := [][3]float64{{0, 0, 3}, {2, 0, 0}, {0, 1, -4}, {0.7, 0.6, 0.5}, {0, -0.8, -0.8}}
	for _, c := range []struct {
		boundary Boundary
		k        float64
	}{{Soft, 0.01}, {Soft, math.Pi}, {Rigid, 0.3}, {Rigid, 2.0816}, {Rigid, math.Pi}} { // the larger k are interior resonances
		a := must(NewAcoustic(t.Context(), m, complex(c.k, 0), c.boundary, uncalibrated()))
		defer a.Close()
		sound := must(a.Scatter(t.Context(), vec{Z: 2}))
		var difference, size float64
		for i, got := range must(sound.Pressure(t.Context(), points)) {
			want := series.Scattered(1, c.k, c.boundary == Rigid, points[i])
			difference = math.Hypot(difference, cmplx.Abs(got-cmplx.Rect(1, c.k*points[i][2])-want))
			size = math.Hypot(size, cmplx.Abs(want))
		}
		if !(difference < 0.01*size) {
			t.Errorf("%+v: the scattered pressure is %.2g from the series", c, difference/size)
		}

		special := [][3]float64{{0.1, 0.2, 0.3}, m.Vertices[7].Array(), m.Centroid(100).Array()}
		for i, got := range must(sound.Pressure(t.Context(), special)) {
			var want complex128 // inside, and on a soft surface
			if p := special[i]; i > 0 && c.boundary == Rigid {
				want = cmplx.Rect(1, c.k*p[2]) + series.Scattered(1, c.k, true, p)
			}
			if !(cmplx.Abs(got-want) < 0.06) {
				t.Errorf("%+v: the pressure at %v is %.3f, want %.3f", c, special[i], got, want)
			}
		}
	}
}

// disc returns a disc of unit radius in z = 0, with triangles that narrow towards the rim.
func disc() *mesh.Mesh {
	square := mesh.Plate(2, 2, 16, 16)
	var vertices []vec
	for _, v := range square.Vertices {
		if r := v.Norm(); r > 0 {
			v = v.Scale(max(math.Abs(v.X), math.Abs(v.Y)) / r)
		}
		vertices = append(vertices, v)
	}
	return must(mesh.New(vertices, square.Triangles))
}

// A small disc scatters as its static polarisabilities say.
func TestOpenDisc(t *testing.T) {
	const k, far = 0.02, 1e5
	c := must(NewConductor(t.Context(), disc(), k, uncalibrated()))
	defer c.Close()
	curve := must(c.Monostatic(t.Context(), []Direction{{0, 0}, {90, 30}}, nil))
	broadside := math.Pow(k, 4) / (4 * math.Pi) * 16 / 3 * 16 / 3
	for _, ratio := range []float64{curve[0].VV / broadside, curve[0].HH / broadside, curve[1].HH / (broadside * 9 / 4)} {
		if !(math.Abs(Decibels(ratio)) < 0.4) || c.Report().Formulation != "EFIE" {
			t.Errorf("the cross section is %.3f of Rayleigh's; %+v", ratio, c.Report())
		}
	}
	for boundary, want := range map[Boundary]float64{Soft: 2 / math.Pi, Rigid: 2 * k * k / (3 * math.Pi)} {
		a := must(NewAcoustic(t.Context(), disc(), k, boundary, uncalibrated()))
		defer a.Close()
		pressure := must(must(a.Scatter(t.Context(), vec{Z: 1})).Pressure(t.Context(), [][3]float64{{0, 0, far}}))
		if got := far * cmplx.Abs(pressure[0]-cmplx.Rect(1, k*far)); !(math.Abs(got/want-1) < 0.04) {
			t.Errorf("boundary %d: the amplitude is %g, want %g", boundary, got, want)
		}
	}
}

// A closed box, thousands of times thinner than its triangles, scatters as a sheet.
func TestThinWall(t *testing.T) {
	sheet, up := mesh.Plate(1, 1, 8, 8), vec{Z: 2e-5}
	walls := join(sheet, sheet, up)
	vertices, triangles := slices.Clone(walls.Vertices), slices.Clone(walls.Triangles)
	for _, e := range sheet.Edges {
		if a, b, n := sheet.Vertices[e.Vertices[0]], sheet.Vertices[e.Vertices[1]], int32(len(vertices)); e.Count == 1 {
			vertices = append(vertices, a, b, b.Add(up), a.Add(up))
			triangles = append(triangles, [3]int32{n, n + 1, n + 2}, [3]int32{n, n + 2, n + 3})
		}
	}
	var results []CrossSection
	for _, m := range []*mesh.Mesh{sheet, must(mesh.New(vertices, triangles))} {
		c := must(NewConductor(t.Context(), m, 4, uncalibrated()))
		defer c.Close()
		results = append(results, must(c.Monostatic(t.Context(), []Direction{{20, 10}}, nil))...)
	}
	if a, b := results[0], results[1]; !(math.Abs(Decibels(a.VV/b.VV))+math.Abs(Decibels(a.HH/b.HH)) < 0.4) {
		t.Errorf("the sheet gives %+v and the box %+v", a, b)
	}
}

func TestSweepSolvesOnlyTheRank(t *testing.T) {
	m := join(mesh.Sphere(0.5, 3), mesh.Plate(1, 1.5, 5, 7), vec{X: 0.6, Z: 0.8})
	c := must(NewConductor(t.Context(), m, 2, uncalibrated()))
	defer c.Close()
	directions := cut(70, 181, 1)
	curve := must(c.Monostatic(t.Context(), directions, nil))
	if r := c.Report(); r.Solved > 30 || r.Formulation != "CFIE and EFIE" || len(curve) != len(directions) {
		t.Errorf("%d results, %+v", len(curve), r)
	}
	for _, i := range []int{0, 77, 180} {
		alone := must(must(c.Illuminate(t.Context(), directions[i])).Bistatic(t.Context(), directions[i:i+1]))[0]
		if !(math.Abs(Decibels(curve[i].VV/alone.VV))+math.Abs(Decibels(curve[i].HH/alone.HH)) < 0.05) {
			t.Errorf("the sweep gives %+v, and a solve of its own %+v", curve[i], alone)
		}
	}
}

func TestRefusals(t *testing.T) {
	m := mesh.Sphere(1, 4)
	if _, err := NewConductor(t.Context(), m, 5, uncalibrated()); !errors.Is(err, ErrTooCoarse) {
		t.Errorf("four edges to a wavelength: %v", err)
	}
	for _, k := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		if _, err := NewConductor(t.Context(), m, k, uncalibrated()); err == nil {
			t.Errorf("k = %g was accepted", k)
		}
	}
	if _, err := NewAcoustic(t.Context(), mesh.Plate(1, 1, 1, 1), 0.1, Rigid, uncalibrated()); err == nil {
		t.Error("a mesh without unknowns was accepted")
	}
	options := uncalibrated()
	options.MaxIterations = 1
	c := must(NewConductor(t.Context(), m, 2, options))
	defer c.Close()
	if curve, err := c.Monostatic(t.Context(), cut(90, 2, 10), nil); !errors.Is(err, ErrNotConverged) || len(curve) > 0 {
		t.Errorf("one iteration gave %v, %v", curve, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := NewConductor(ctx, m, 2, options); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled assembly gave %v", err)
	}
}
