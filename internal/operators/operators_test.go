package operators

import (
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/mjibson/go-dsp/fft"

	"github.com/fmmplan/fmm/kernels"
)

func inBox(n int) [][3]float64 {
	rng := rand.New(rand.NewPCG(1, 1))
	points := make([][3]float64, n)
	for i := range points {
		points[i] = [3]float64{rng.Float64() - 0.5, rng.Float64() - 0.5, rng.Float64() - 0.5}
	}
	return points
}

func lane(cells []float64, cell, l int) complex128 {
	return complex(cells[cell*kernels.Cell+l], cells[cell*kernels.Cell+kernels.Lanes+l])
}

func TestGridsIntegrateTheirHighestDegree(t *testing.T) {
	for n := 1; n <= 70; n++ {
		g := NewGrid(n)
		var sum float64
		for c, s := range g.Directions {
			sum += 8 * g.weight[c/n] * math.Pow(s[2], float64(4*n-2))
		}
		if want := 4 * math.Pi / float64(4*n-1); math.Abs(sum/want-1) > 1e-12 {
			t.Errorf("%d rings: got %g, want %g", n, sum, want)
		}
	}
}

func TestBesselWronskian(t *testing.T) {
	for _, z := range []complex128{0.3, math.Pi, -7, 40 + 2i, 300} {
		j, h := make([]complex128, 60), make([]complex128, 60)
		bessel(j, z)
		hankel(h, z)
		for l := 1; l < len(j); l++ {
			if w := (j[l]*h[l-1] - j[l-1]*h[l]) * z * z; cmplx.Abs(w-1i) > 1e-11 {
				t.Fatalf("z = %v, degree %d: %v, want i", z, l, w)
			}
		}
	}
}

// Translations with the order that Truncation picks reach the error asked for.
func TestPlaneWaveTranslation(t *testing.T) {
	offsets := [][3]float64{{2, 0, 0}, {-1, 2, 0}, {2, -1, 1}, {0, 1, -2}, {-3, -2, 2}, {1, 2, 2}}
	points := inBox(400)
	for _, kappa := range []complex128{3, -6, 6 + 0.5i, 14} {
		for _, eps := range []float64{1e-3, 1e-5} {
			g := NewGrid(NewTruncation(kappa, points).Rings(eps, 0x1p-51))
			table := make([]float64, TranslationSize(g.N, len(offsets)))
			if err := Translations(context.Background(), table, g, 0, g.N, kappa, offsets, 1); err != nil {
				t.Fatal(err)
			}
			var wrong, all float64
			for i := range len(points) - 1 {
				op, d := i%len(offsets), along(points[i], -1, points[i+1])
				var sum complex128
				for c, s := range g.Directions {
					at := c*len(offsets) + op
					for l := range 8 {
						sum += lane(table, at, l) * wave(-kappa, image(s, l), d)
					}
				}
				want := green(kappa, along(offsets[op], 1, d))
				wrong, all = wrong+abs2(sum-want), all+abs2(want)
			}
			if found := math.Sqrt(wrong / all); !(found < 2*eps) || found < eps/1000 {
				t.Errorf("kappa %v, %d rings: error %.2g for %g", kappa, g.N, found, eps)
			}
		}
	}
}

// In large boxes, pairs beyond the degree have errors near 1, and must be rarer than eps².
func TestLargeBoxesCoverTheirCorners(t *testing.T) {
	const kappa = 200
	if degree := 2*NewTruncation(kappa, inBox(400)).Rings(4e-4, 0x1p-23) - 1; degree < 1.6*kappa || degree > 1.8*kappa {
		t.Errorf("degree %d, against %.0f for the diagonal", degree, math.Sqrt(3)*kappa)
	}
}

func TestPlaneWavesHaveAFloor(t *testing.T) {
	errors := NewTruncation(math.Pi/4, inBox(400))
	if single, double := errors.Rings(1e-4, 0x1p-23), errors.Rings(1e-4, 0x1p-51); single != 0 || double == 0 || errors.Rings(1e-7, 0x1p-51) != 0 {
		t.Errorf("an eighth of a wavelength has %d and %d rings at 1e-4, or reaches 1e-7", single, double)
	}
}

// resample applies Resampling by the definition of its matrices.
func resample(from, to *Grid, cells []float64, ringsToo bool) func(cell, l int) complex128 {
	rings, azimuths := Resampling[float64](from, to)
	return func(cell, l int) (sum complex128) {
		for c := range from.Directions {
			var classes [8]complex128
			for o := range classes {
				classes[o] = lane(cells, c, o)
			}
			hadamard(&classes)
			for class, z := range classes {
				w := rings[(cell/to.N*from.N+c/from.N)*8+class]
				if !ringsToo {
					w = max(0, 1-math.Abs(float64(cell/to.N-c/from.N))) / 8
				}
				sum += scale(z, Parity(class, l)*w*azimuths[(cell%to.N*from.N+c%from.N)*8+class])
			}
		}
		return sum
	}
}

func TestResamplingAPlaneWave(t *testing.T) {
	f := func(s [3]float64) complex128 { return wave(3, s, [3]float64{0.4, -0.3, 0.45}) }
	for _, n := range []int{9, 13, 14} {
		from, to := NewGrid(9), NewGrid(n)
		at := resample(from, to, Sample[float64](from, f), true)
		for c, s := range to.Directions {
			if got, want := at(c, c%8), f(image(s, c%8)); cmplx.Abs(got-want) > 1e-12 {
				t.Fatalf("%d rings, cell %d: got %v, want %v", n, c, got, want)
			}
		}
	}
}

func TestAzimuthsAgainstAFourierSeries(t *testing.T) {
	from, to := NewGrid(5), NewGrid(7)
	f := func(s [3]float64) complex128 { return wave(9, s, [3]float64{1, 0.7, 0}) } // too rough for the grid
	n, ring := 4*from.N, 4
	values := make([]complex128, n)
	for j := range values {
		sin, cos := math.Sincos(from.azimuth(j))
		values[j] = f([3]float64{from.sin[ring] * cos, from.sin[ring] * sin})
	}
	modes, at := fft.FFT(values), resample(from, to, Sample[float64](from, f), false)
	for j := range to.N {
		angle := to.azimuth(j) - from.azimuth(0)
		want := scale(modes[n/2], math.Cos(float64(n/2)*angle))
		for m := 1 - n/2; m < n/2; m++ {
			want += modes[(m+n)%n] * cmplx.Rect(1, float64(m)*angle)
		}
		if got := at(ring*to.N+j, 0); cmplx.Abs(got-scale(want, 1/float64(n))) > 1e-12 {
			t.Errorf("azimuth %d: got %v, want %v", j, got, scale(want, 1/float64(n)))
		}
	}
}

func TestFactorsAreAsNarrowAsTheErrorAllows(t *testing.T) {
	const n = 48
	// Its singular values are 1, 1/2, 1/4 and so on, so a width of w leaves a squared error of 4/3 of 4^-w.
	m := tabulate(n, n, func(i, j int) (sum complex128) {
		for s := range n {
			sum += cmplx.Rect(math.Ldexp(1.0/n, -s), 2*math.Pi*float64(s*(i+5*j))/n)
		}
		return sum
	})
	for _, width := range []int{4, 8, 16} {
		allowed := math.Ldexp(4, -2*width)
		factors := m.factors(allowed)
		if len(factors) != 2 || factors[0].Cols != width {
			t.Fatalf("%d factors, the first %d wide; want a width of %d", len(factors), factors[0].Cols, width)
		}
		rest := factors[0].times(factors[1])
		for i, z := range m.Data {
			rest.Data[i] -= z
		}
		if found := energy(rest.Data); !(found <= allowed) {
			t.Errorf("width %d: a squared error of %.3g for %.3g", width, found, allowed)
		}
	}
	if factors := m.factors(1e-14); len(factors) != 1 {
		t.Error("factors of half the rank were kept")
	}
}

func TestRankReachesItsError(t *testing.T) {
	points := inBox(120)
	for _, kappa := range []complex128{0, 3, -6} {
		for _, eps := range []float64{4e-3, 4e-4, 1e-5, 4e-7} {
			if testing.Short() && eps < 1e-4 {
				continue
			}
			b := NewBasis(kappa, Rank(kappa, eps), false)
			v := b.outer.apply(b.Members, len(points), func(i, j int) complex128 {
				return green(kappa, along(b.outer.at(j), -1, points[i]))
			})
			var wrong, all float64
			for _, d := range [][3]float64{{2, 0, 0}, {0, 2, 1}, {1, 1, 2}, {3, 2, 1}, {2, 2, 0}, {3, 0, 1}} {
				factors := b.Transfer(d, 0.8*eps)
				m := v.corner(len(points), factors[0].Rows)
				for _, f := range factors {
					m = m.times(f)
				}
				m = m.times(v.corner(len(points), m.Cols).Transpose())
				for i, y := range points {
					for j, x := range points {
						want := green(kappa, along(along(d, 1, x), -1, y))
						wrong, all = wrong+abs2(m.At(i, j)-want), all+abs2(want)
					}
				}
			}
			if found := math.Sqrt(wrong / all); !(found < 2.5*eps) || found < eps/5 {
				t.Errorf("kappa %v, rank %d: error %.2g for %g", kappa, len(b.Members), found, eps)
			}
		}
	}
}
