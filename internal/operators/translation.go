package operators

import (
	"context"
	"math"

	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

// TranslationSize is the number of values in the table of Translations.
func TranslationSize(n, offsets int) int { return n * n * offsets * kernels.Cell }

// Translations fills table from its start, in the layout of kernels.Diagonal,
// with the rings [lo, hi) of factor times the weighted translation function of each
// offset. Offsets that mirror each other, or swap x and y, share one evaluation.
func Translations[T kernels.Float](ctx context.Context, table []T, g *Grid, lo, hi int,
	kappa complex128, offsets [][3]float64, factor float64,
) error {
	type member struct {
		op, lane int
		swapped  bool
	}
	var shapes [][3]float64
	families := map[[3]float64][]member{}
	for op, d := range offsets {
		shape, lane := Fold(d)
		swapped := shape[0] < shape[1]
		if swapped {
			shape[0], shape[1] = shape[1], shape[0]
		}
		if families[shape] == nil {
			shapes = append(shapes, shape)
		}
		families[shape] = append(families[shape], member{op, lane, swapped})
	}
	return parallel.For(ctx, len(shapes), func(i int) {
		series := newSeries(kappa, shapes[i], 2*g.N)
		for c := lo * g.N; c < hi*g.N && ctx.Err() == nil; c++ {
			ring := c / g.N
			values := series.at(g.Directions[c], factor*g.weight[ring])
			for _, m := range families[shapes[i]] {
				cell := c
				if m.swapped {
					cell = ring*g.N + g.N - 1 - c%g.N
				}
				cell -= lo * g.N
				out := table[(cell*len(offsets)+m.op)*kernels.Cell:][:kernels.Cell]
				for lane, z := range values {
					if m.swapped {
						lane = lane&4 | lane&1<<1 | lane&2>>1
					}
					out[lane^m.lane], out[kernels.Lanes+(lane^m.lane)] = T(real(z)), T(imag(z))
				}
			}
		}
	})
}

// series is a translation function as a sum of Legendre polynomials.
type series struct {
	axis  [3]float64
	terms []complex128
	decay []float64 // l/(l+1), of the recurrence
}

// newSeries returns the first count terms, an even number, for the offset d.
func newSeries(kappa complex128, d [3]float64, count int) *series {
	s := &series{along([3]float64{}, 1/norm(d), d), make([]complex128, count), make([]float64, count)}
	hankel(s.terms, scale(kappa, norm(d)))
	power := scale(1i*kappa, 1/(4*math.Pi))
	for l := range s.terms {
		s.terms[l] *= scale(power, float64(2*l+1))
		s.decay[l] = float64(l) / float64(l+1)
		power *= 1i
	}
	return s
}

// at evaluates weight times the series at the images of a direction. Opposite
// images differ only in the sign of the odd terms.
func (s *series) at(direction [3]float64, weight float64) (values [8]complex128) {
	for lane := 0; lane < 4; lane += 2 { // two recurrences at once hide their latency
		x, y := dot(image(direction, lane), s.axis), dot(image(direction, lane+1), s.axis)
		var xEven, xOdd, yEven, yOdd complex128
		p, q, pOdd, qOdd := 1.0, 1.0, 0.0, 0.0
		for l := 0; l+1 < len(s.terms); l += 2 {
			a, b := s.decay[l], s.decay[l+1]
			pOdd, qOdd = (1+a)*x*p-a*pOdd, (1+a)*y*q-a*qOdd
			xEven, yEven = xEven+scale(s.terms[l], p), yEven+scale(s.terms[l], q)
			xOdd, yOdd = xOdd+scale(s.terms[l+1], pOdd), yOdd+scale(s.terms[l+1], qOdd)
			p, q = (1+b)*x*pOdd-b*p, (1+b)*y*qOdd-b*q
		}
		values[lane], values[7-lane] = scale(xEven+xOdd, weight), scale(xEven-xOdd, weight)
		values[lane+1], values[6-lane] = scale(yEven+yOdd, weight), scale(yEven-yOdd, weight)
	}
	return values
}

// Gain is the factor by which a translation between the nearest boxes amplifies
// independent errors in the samples of a field on a grid of n rings.
func Gain(kappa complex128, n int) float64 {
	h := make([]complex128, 2*n)
	hankel(h, 2*kappa)
	var sum float64
	for l, z := range h {
		sum += float64(2*l+1) * abs2(z)
	}
	// With damping, the samples' sizes spread by exp(Im kappa) and errors follow the largest.
	return math.Sqrt(sum*abs2(kappa)/float64(8*n*n)/abs2(green(kappa, [3]float64{2}))) * math.Exp(imag(kappa)/2)
}
