package operators

import (
	"math"
	"testing"
)

// coarseError is the relative error that resampling the waves of charges, or of dipoles, adds to near translations.
func coarseError(kappa complex128, n, rings int, dipoles bool) float64 {
	from, to, points := NewGrid(n), NewGrid(rings), inBox(61)
	offsets := [][3]float64{{2, 0, 0}, {0, 2, 1}, {1, 1, 2}, {2, 2, 1}, {3, 1, 0}, {1, 2, 3}}
	var wrong, all float64
	for i, y := range points[1:] {
		offset := offsets[i%len(offsets)]
		field := func(s [3]float64) complex128 { return wave(kappa, s, y) }
		size := abs2(green(kappa, offset))
		if dipoles {
			field = func(s [3]float64) complex128 { return scale(kappa*wave(kappa, s, y), s[i/len(offsets)%3]) }
			size *= abs2(1i*kappa-complex(1/norm(offset), 0)) / 3
		}
		at, series := resample(from, to, Sample[float64](from, field), true), newSeries(kappa, offset, 2*rings)
		var sum complex128
		for c, direction := range to.Directions {
			for l, t := range series.at(direction, to.weight[c/rings]) {
				s := image(direction, l)
				sum += t * (at(c, l) - field(s)) * wave(-kappa, s, points[i])
			}
		}
		wrong, all = wrong+abs2(sum), all+size
	}
	return math.Sqrt(wrong / all)
}

func TestLeafRingsReachTheirError(t *testing.T) {
	for _, c := range []struct {
		kappa complex128
		rings int
		eps   float64
	}{{3.2, 6, 4e-4}, {-4.5, 10, 1e-5}, {7, 8, 1e-3}, {4 + 2i, 7, 4e-3}, {12, 12, 1e-4}} {
		for _, dipoles := range []bool{false, true} {
			n := LeafRings(c.kappa, c.rings, c.eps, dipoles)
			if found := coarseError(c.kappa, n, c.rings, dipoles); n >= c.rings || !(found < 2*c.eps) {
				t.Errorf("%+v, dipoles %t: %d rings have an error of %.2g", c, dipoles, n, found)
			}
			if found := coarseError(c.kappa, n-2, c.rings, dipoles); found < c.eps {
				t.Errorf("%+v, dipoles %t: %d rings would do, with %.2g, and it takes %d", c, dipoles, n-2, found, n)
			}
		}
	}
}

func TestLeafRingsKeepTheGridWhereTranslationsAmplify(t *testing.T) {
	if n := LeafRings(1, 5, 1e-6, true); n != 5 {
		t.Errorf("got %d rings of 5", n)
	}
}
