package fmm

import (
	"cmp"
	"context"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/plan"
)

// reference is the direct sum at sampled points, and a plan's result at the same ones.
type reference struct {
	rows      []int
	rhs       int
	want, got Fields
}

// referenceSources is the most sources that a reference sums at once.
const referenceSources = 1 << 15

// newReference sums an input that it asks for in parts, in rising order.
func newReference(ctx context.Context, p *plan.Problem, in func(lo, hi int) Fields, rhs int, gradient, adjoint bool, samples int) (*reference, error) {
	from, to := ends(p, adjoint)
	samples = min(samples, len(to))
	ref := &reference{rows: sampleRows(samples, len(to)), rhs: rhs, want: newFields(samples*rhs, true, gradient)}
	sampled := &plan.Problem{K: p.K}
	for _, row := range ref.rows {
		sampled.Targets = append(sampled.Targets, to[row])
	}
	// The sources come in parts, so that a check adds little to a product's memory.
	part := newFields(samples*rhs, true, gradient)
	for lo := 0; lo < len(from); lo += referenceSources {
		hi := min(lo+referenceSources, len(from))
		sampled.Sources = from[lo:hi]
		call := exec.Call{Out: part, In: in(lo, hi), RHS: rhs, Batch: autoBatch, Conjugate: adjoint}
		if err := exec.Direct(ctx, sampled, call); err != nil {
			return nil, err
		}
		cmplxs.Add(ref.want.Scalar, part.Scalar)
		cmplxs.Add(ref.want.Vector, part.Vector)
	}
	return ref, nil
}

// sampleRows draws one row from each of equal ranges of n.
func sampleRows(samples, n int) (rows []int) {
	rng := rand.New(rand.NewPCG(uint64(samples), 6))
	for i := range samples {
		lo, hi := i*n/samples, (i+1)*n/samples
		rows = append(rows, lo+rng.IntN(hi-lo))
	}
	return rows
}

// rowsOf views some of the n rows of f.
func rowsOf(f Fields, n, lo, hi int) Fields {
	rows := func(values []complex128) []complex128 { return values[lo*(len(values)/n) : hi*(len(values)/n)] }
	return Fields{Scalar: rows(f.Scalar), Vector: rows(f.Vector)}
}

// sample returns some rows of a result with so many right-hand sides.
func sample(out Fields, rows []int, rhs int) Fields {
	sampled := newFields(len(rows)*rhs, out.Scalar != nil, out.Vector != nil)
	for i, row := range rows {
		copyRow(sampled, i, out, row, rhs)
	}
	return sampled
}

// keep takes the sampled result of one right-hand side.
func (r *reference) keep(sampled Fields, column int) {
	if r.got.Scalar == nil {
		r.got = newFields(len(r.rows)*r.rhs, true, sampled.Vector != nil)
	}
	for i, z := range sampled.Scalar {
		r.got.Scalar[i*r.rhs+column] = z
	}
	for i, z := range sampled.Vector {
		r.got.Vector[i*r.rhs+column] = z
	}
}

// errors measures what was kept. With trim above 0 it leaves out that share of
// the points: those where the result is largest.
func (r *reference) errors(trim float64) Errors {
	return Errors{r.distance(r.got.Scalar, r.want.Scalar, 1, trim), r.distance(r.got.Vector, r.want.Vector, 3, trim)}
}

func (r *reference) distance(got, want []complex128, components int, trim float64) (worst float64) {
	type sizes struct{ difference, exact float64 }
	samples := make([]sizes, len(r.rows))
	for column := 0; column < r.rhs && got != nil; column++ {
		clear(samples)
		for i := range r.rows {
			for c := range components {
				exact, s := want[(i*components+c)*r.rhs+column], &samples[i]
				s.difference = math.Hypot(s.difference, cmplx.Abs(got[(i*components+c)*r.rhs+column]-exact))
				s.exact = math.Hypot(s.exact, cmplx.Abs(exact))
			}
		}
		slices.SortFunc(samples, func(a, b sizes) int { return cmp.Compare(a.exact, b.exact) })
		var total sizes
		for _, s := range samples[:len(samples)-int(trim*float64(len(samples)))] {
			total = sizes{math.Hypot(total.difference, s.difference), math.Hypot(total.exact, s.exact)}
		}
		if total.difference != 0 {
			worst = max(worst, total.difference/total.exact)
		}
	}
	return worst
}

// margin is how much larger an unlucky density's relative error may be. Seen from
// afar, a body's field has few degrees of freedom, and a random density can make
// all of them small. The results of independent densities, which are the first
// random columns, then correlate: by 1/n in the mean square, for n degrees.
func (r *reference) margin(random int) float64 {
	var overlap, size float64
	for a := range random {
		for b := range a {
			var product complex128
			var sizeA, sizeB float64
			for row := range slices.Chunk(r.want.Scalar, r.rhs) {
				// Each point counts alike, however large its field.
				if scale := complex(cmplxs.Norm(row[:random], 2), 0); scale != 0 {
					x, y := row[a]/scale, row[b]/scale
					product += x * cmplx.Conj(y)
					sizeA, sizeB = sizeA+real(x*cmplx.Conj(x)), sizeB+real(y*cmplx.Conj(y))
				}
			}
			overlap, size = overlap+real(product*cmplx.Conj(product)), size+sizeA*sizeB
		}
	}
	if size == 0 {
		return 1
	}
	return 1 + 15*(overlap/size)*(overlap/size) // fails about one density in a thousand at n = 1
}
