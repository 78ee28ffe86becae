package fmm_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
)

func TestToleranceSweep(t *testing.T) {
	points := clouds.Sphere(6000)
	tols := []float64{1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-9}
	if testing.Short() {
		tols = tols[:2]
	}
	for _, k := range []complex128{0.5, 14} {
		for _, tol := range tols {
			t.Run(fmt.Sprint(k, tol), func(t *testing.T) {
				p := build(t, points, k, fmm.Options{Tol: tol})
				holds(t, p, points, k)
				if info := p.Info(); info.MeasuredError > tol/2 || tol >= 1e-7 && len(info.Levels) == 0 {
					t.Errorf("the plan measured %g and has %d levels", info.MeasuredError, len(info.Levels))
				}
			})
		}
	}
}

func TestEveryWavenumber(t *testing.T) {
	points := append(clouds.Ellipsoid(3500), clouds.Graded(1500)...)
	seen := ""
	for _, k := range []complex128{0, 1e-300, 1e-8, 5, -20, 20 + 1i, -20 + 3i, 2.5 + 1i, 4i, 60i, 40 + 40i, 2000i} {
		t.Run(fmt.Sprint(k), func(t *testing.T) {
			p := build(t, points, k, fmm.Options{})
			holds(t, p, points, k)
			seen += kinds(p) + " "
			if pairs := p.Info().NearPairs; pairs > 5000*1000 {
				t.Errorf("%d pairs are summed directly", pairs)
			}
		})
	}
	for _, want := range []string{"ww", "wd", "dd"} {
		if !strings.Contains(seen, want) {
			t.Errorf("no plan has the levels %s: %s", want, seen)
		}
	}
}

func TestEveryCloud(t *testing.T) {
	const n = 4000
	for _, cloud := range clouds.All() {
		for _, share := range []float64{0, 0.5} {
			if testing.Short() && share == 0 {
				continue
			}
			t.Run(fmt.Sprint(cloud.Name, share), func(t *testing.T) {
				points, k := cloud.Points(n), complex(share*cloud.K(n), 0)
				p := build(t, points, k, fmm.Options{Tol: 3e-4})
				holds(t, p, points, k)
				info := p.Info()
				if direct := cloud.Name == "sparse" && share > 0; direct != (len(info.Levels) == 0) || !direct && info.NearPairs > n*n/5 {
					t.Errorf("%d levels and %d near pairs", len(info.Levels), info.NearPairs)
				}
			})
		}
	}
}

// Where j1(k) = 0, the field of a linear density on the unit sphere all but cancels.
func TestLinearDensityAtAResonance(t *testing.T) {
	points := clouds.Sphere(20000)
	u := make([]complex128, len(points))
	for i, p := range points {
		u[i] = complex(p[0], 0)
	}
	for _, k := range []complex128{4.4934, 7.7253, -11} {
		v := apply(t, build(t, points, k, fmm.Options{Tol: 1e-2, Platform: examplePlatform}), u)
		if found := errorsOf(fmm.Fields{Scalar: v}, fmm.Fields{Scalar: u}, points, points, k).Scalar; !(found <= 1e-2) {
			t.Errorf("k = %v: error %g", k, found)
		}
	}
}

func TestFewPoints(t *testing.T) {
	for _, points := range [][][3]float64{
		{{1, 2, 3}},
		{{0, 0, 0}, {0, 0, 1}},
		{{5, 5, 5}, {5, 5, 5}, {5, 5, 5}},
		{{1, 0, 0}, {math.Nextafter(1, 2), 0, 0}},
		{{1e-20, 0, 0}, {2e-20, 0, 0}, {1, 1, 1}},
		{{0, 0, 0}, {math.Copysign(0, -1), 0, 0}, {0, 1, 0}},
		{{1e90, 0, 0}, {-1e90, 1e89, 0}},
		{{1e90, 0, 0}, {1e90, 1e-30, 0}},
		{{1e90, 1e90, 1e90}},
		{{1e-90, 0, 0}, {0, 3e-90, 0}},
		clouds.Lattice(8),
		clouds.Cube(100),
	} {
		_, size := clouds.Bounds(points)
		for _, tol := range []float64{1e-3, 1e-12} {
			k := complex(3/max(size, 1e-95), 0)
			holds(t, build(t, points, k, fmm.Options{Tol: tol}), points, k)
		}
	}
}

// Float32 fields must not limit the size of the densities.
func TestDensitiesOfAnySize(t *testing.T) {
	points := clouds.Sphere(2000)
	p := build(t, points, 8, fmm.Options{})
	u := clouds.Normal(len(points), 1)
	want := apply(t, p, u)
	scales := []complex128{0x1p-900, 0x1p900, 0, 1}
	block := make([]complex128, 0, len(u)*len(scales))
	for _, z := range u {
		for _, s := range scales {
			block = append(block, z*s)
		}
	}
	v := apply(t, p, block)
	for r, s := range scales {
		exact := slices.Clone(want)
		cmplxs.Scale(s, exact)
		if found := distance(column(v, r, len(scales)), exact); !(found < 2e-4) {
			t.Errorf("scaled by %v, the result is off by %g", s, found)
		}
	}
}

func TestDirectIsExact(t *testing.T) {
	sources, targets := clouds.Duplicates(700), clouds.Cube(90)
	in := fmm.Fields{Scalar: clouds.Normal(700, 1), Vector: clouds.Normal(2100, 2)}
	out := fmm.Fields{Scalar: make([]complex128, 90), Vector: make([]complex128, 270)}
	for _, k := range []complex128{0, 30, -3 + 2i} {
		if err := fmm.Direct(ctx, out, in, sources, targets, k); err != nil {
			t.Fatal(err)
		}
		if found := errorsOf(out, in, sources, targets, k); !(max(found.Scalar, found.Vector) < 1e-13) {
			t.Errorf("k = %v: errors %+v", k, found)
		}
	}
}

func TestCheckSeesAWrongResult(t *testing.T) {
	points := clouds.Sphere(500)
	p := build(t, points, 3, fmm.Options{})
	u := clouds.Normal(2*500, 1)
	v := apply(t, p, u)
	for i := 1; i < len(v); i += 2 {
		v[i] *= 1.25
	}
	found, err := p.Check(ctx, fmm.Fields{Scalar: v}, fmm.Fields{Scalar: u}, 40, false)
	if err != nil || math.Abs(found.Scalar-0.25) > 1e-3 {
		t.Errorf("got %+v, %v; want an error of 0.25", found, err)
	}
}
