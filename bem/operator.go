package bem

import (
	"context"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

// operator is the matrix of an equation: the point product, plus its sparse correction.
type operator[T kernels.Float] struct {
	*surface
	plan       *fmm.Plan
	correction *linear.Sparse[T]
	workspace  *linear.Workspace[T]
	batch      batch

	// The input and the outputs of the product.
	charges, potentials, gradients []complex128
	tested                         [][2]T // for each shape function and vector
}

func newOperator[T kernels.Float](s *surface, plan *fmm.Plan, b batch, correction *linear.Sparse[T], w *linear.Workspace[T]) *operator[T] {
	size := s.pointCount() * b.vectors * b.densities
	o := &operator[T]{
		surface: s, plan: plan, correction: correction, workspace: w, batch: b,
		charges: make([]complex128, size), potentials: make([]complex128, size), tested: make([][2]T, 3*len(s.triangles)*b.vectors),
	}
	if s.gradient {
		o.gradients = make([]complex128, 3*size)
	}
	return o
}

// apply sets dst to the matrix times src.
func (o *operator[T]) apply(ctx context.Context, dst, src linear.Block[T]) error {
	for lo := 0; lo < src.Count; lo += o.batch.vectors {
		count := min(o.batch.vectors, src.Count-lo)
		size := o.pointCount() * count * o.batch.densities
		out := fmm.Fields{Scalar: o.potentials[:size]}
		if o.gradient {
			out.Vector = o.gradients[:3*size]
		}
		clear(o.tested)
		for first := 0; first < o.components(); first += o.batch.densities {
			o.emit(src.Slice(lo, count), first)
			if err := o.plan.Eval(ctx, out, fmm.Fields{Scalar: o.charges[:size]}); err != nil {
				return err
			}
			o.test(count, first)
		}
		o.sum(dst.Slice(lo, count))
	}
	o.correction.AddProduct(dst, src, o.workspace)
	return nil
}

// emit sets the charges: at each point, a batch of the densities of each
// vector, from the first on, times the point's weight.
func (o *operator[T]) emit(src linear.Block[T], first int) {
	span := o.batch.densities
	width := span * src.Count
	parallel.Split(len(o.triangles), 256, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			t := &o.triangles[i]
			for j, n := range t.rule() {
				x, charges := t.at(n), o.charges[(int(o.points[i])+j)*width:][:width]
				clear(charges)
				for a, unknown := range t.unknown {
					if unknown < 0 {
						continue
					}
					densities, weight := o.densities(t, a, x), t.scale[a]*n.weight*t.area
					for v := range src.Count {
						value := scaled(weight, src.At(v, int(unknown)))
						for c, d := range densities[first:][:span] {
							charges[v*span+c] += scaled(d, value)
						}
					}
				}
			}
		}
	})
}

// test adds to tested the fields of the densities that emit sent for count vectors.
func (o *operator[T]) test(count, first int) {
	span := o.batch.densities
	width := span * count
	parallel.Ranges(len(o.triangles), 256, func() func(int, int) {
		f, seen := new(field), new(response) // the other densities stay zero
		return func(lo, hi int) {
			for i := lo; i < hi; i++ {
				t := &o.triangles[i]
				for j, n := range t.rule() {
					_, tests := o.probes(t, n)
					point := int(o.points[i]) + j
					for v := range count {
						copy(seen.potential[first:], o.potentials[point*width+v*span:][:span])
						for axis := 0; axis < 3 && o.gradient; axis++ {
							copy(seen.gradient[axis][first:], o.gradients[(3*point+axis)*width+v*span:][:span])
						}
						o.collect(f, seen)
						for a := range tests {
							z, sum := tests[a].of(f), &o.tested[(3*i+a)*count+v]
							sum[0] += T(real(z))
							sum[1] += T(imag(z))
						}
					}
				}
			}
		}
	})
}

// sum sets each unknown of dst to minus the tests of its shape functions.
func (o *operator[T]) sum(dst linear.Block[T]) {
	count := dst.Count
	parallel.Split(dst.N, 1024, func(lo, hi int) {
		for v := range count {
			re, im := dst.Vector(v)
			for u := lo; u < hi; u++ {
				re[u], im[u] = 0, 0
				for _, piece := range o.shapes(u, u+1) {
					z := o.tested[int(piece)*count+v]
					re[u], im[u] = re[u]-z[0], im[u]-z[1]
				}
			}
		}
	})
}
