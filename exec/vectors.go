package exec

import (
	"math"

	"github.com/fmmplan/fmm/plan"
)

// pointChunk is how many points move at once, so that all the columns of their
// rows in the user's arrays are used while those rows are in cache.
const pointChunk = 256

// column is one component of one right-hand side in a user's array.
type column struct {
	values []complex128 // point i is at i*stride
	stride int
	vector bool
}

// column returns a component of a right-hand side of the batch, of which 0 is the scalar.
func (b *batch) column(f Fields, r, component int) column {
	n, r := b.call.RHS, b.first+r
	switch {
	case component > 0:
		return column{f.Vector[(component-1)*n+r:], 3 * n, true}
	case f.Scalar == nil:
		return column{}
	}
	return column{f.Scalar[r:], n, false}
}

// factors are the multipliers for the real and imaginary parts.
func (b *batch) factors(scale float64) (re, im float64) {
	if b.call.Conjugate {
		return scale, -scale
	}
	return scale, scale
}

// firstComponent is that of the first strength at a source: 1 if there are no charges.
func (b *batch) firstComponent() int { return 1 - b.in%3 }

// load brings the strengths of a span of sources into tree order, adding those at one place.
func (p *Program) load(points plan.Span) {
	cloud := p.layout.Lists.Sources
	for lo := points.Lo; lo < points.Hi; lo += pointChunk {
		users := cloud.User[lo:min(lo+pointChunk, points.Hi)]
		for plane := range p.rhs * p.in {
			r := plane / p.in
			from, scale := p.column(p.call.In, r, p.firstComponent()+plane%p.in), p.scales[p.first+r]
			if from.vector {
				scale /= p.layout.Method.Root.Edge
			}
			a, b := p.factors(scale)
			re, im := p.sources.from(3+2*plane, lo)[:len(users)], p.sources.from(4+2*plane, lo)[:len(users)]
			for i, user := range users {
				z := from.values[int(user)*from.stride]
				re[i], im[i] = a*real(z), b*imag(z)
			}
			if cloud.Twin == nil {
				continue
			}
			for i, user := range users {
				for user = cloud.Twin[user]; user != 0; user = cloud.Twin[user] {
					z := from.values[int(user)*from.stride]
					re[i], im[i] = re[i]+a*real(z), im[i]+b*imag(z)
				}
			}
		}
	}
}

// store adds the near and far sums of a span of targets into the user's order and units.
func (p *Program) store(points plan.Span) {
	cloud, edge := p.layout.Lists.Targets, p.layout.Method.Root.Edge
	for lo := points.Lo; lo < points.Hi; lo += pointChunk {
		users := cloud.User[lo:min(lo+pointChunk, points.Hi)]
		for plane := range p.rhs * p.out {
			r := plane / p.out
			to, scale := p.column(p.call.Out, r, plane%p.out), 1/(4*math.Pi*edge)/p.scales[p.first+r]
			if to.values == nil {
				continue
			}
			if to.vector {
				scale /= edge
			}
			a, b := p.factors(scale)
			nearRe, nearIm := p.nearSums.from(2*plane, lo)[:len(users)], p.nearSums.from(2*plane+1, lo)[:len(users)]
			farRe, farIm := p.farSums.from(2*plane, lo)[:len(users)], p.farSums.from(2*plane+1, lo)[:len(users)]
			for i, user := range users {
				to.values[int(user)*to.stride] = complex(a*(nearRe[i]+farRe[i]), b*(nearIm[i]+farIm[i]))
			}
			if cloud.Twin == nil {
				continue
			}
			for _, user := range users {
				for twin := cloud.Twin[user]; twin != 0; twin = cloud.Twin[twin] {
					to.values[int(twin)*to.stride] = to.values[int(user)*to.stride]
				}
			}
		}
	}
}
