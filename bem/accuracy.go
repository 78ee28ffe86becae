package bem

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fmmplan/fmm/internal/parallel"
)

// accuracy derives the product's tolerance from the solver's, and says whether
// float32 will do for the matrices and vectors. In the equation itself,
// rounding errors grow by the factor cancellation.
func (s *surface) accuracy(tol, cancellation float64) (productTol float64, single bool) {
	const (
		coarsest, finest = 1e-3, 1e-10
		ordinary         = 10   // a factor that the margins below already allow for
		rounding         = 2e-6 // float32's error, with a margin
	)
	crowding := s.crowding()
	productTol = min(tol, coarsest) * min(1, ordinary/crowding)
	return max(productTol, finest), tol >= rounding*max(cancellation, crowding, ordinary)
}

// crowding is the root mean square of the largest gradient that a point of the
// product sees from one other, for unit density. It is about 0.1, but far more
// across a thin wall, where the correction must cancel it to leave about 0.5.
func (s *surface) crowding() float64 {
	if !s.gradient {
		return 0
	}
	const grain = 256
	sums := make([]float64, len(s.triangles)/grain+1)
	parallel.Split(len(s.triangles), grain, func(lo, hi int) {
		var near []int32
		for i := lo; i < hi; i++ {
			t := &s.triangles[i]
			for _, n := range t.rule() {
				x, largest := t.at(n), 0.0
				near = s.tree.near(near[:0], s.triangles, x, 0)
				for _, j := range near {
					source := &s.triangles[j]
					for _, m := range source.rule() {
						if r := source.at(m).Sub(x); r != (vec{}) {
							largest = max(largest, m.weight*source.area/(4*math.Pi*r.Dot(r)))
						}
					}
				}
				sums[lo/grain] += largest * largest
			}
		}
	})
	return math.Sqrt(floats.Sum(sums) / float64(s.pointCount()))
}
