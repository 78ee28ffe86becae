package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/internal/parallel"
	"github.com/fmmplan/fmm/kernels"
)

// Sweep is a list of right-hand sides, in items of Width that belong together.
// Fill and Use are called from several goroutines.
type Sweep struct {
	N, Items, Width int
	Fill            func(item int, b [][]complex128) // adds the right-hand sides to zeros
	Use             func(item int, x [][]complex128) // receives the solutions, for the time of the call
	Finished        func(items int) error            // hears when the first items have all been used
}

const (
	// truncation is the share of the tolerance that each of the two
	// compressions of the right-hand sides may spend.
	truncation = 0.05
	// mostInGroup bounds the small matrices.
	mostInGroup = 2048
)

// groupRank returns the rank at which a group is closed: enough for its members
// to share a Krylov space, within about 2 GiB for that space.
func groupRank(vectorBytes int) int { return min(max((2<<30)/(32*vectorBytes), 4), 112) }

// SweepBytes estimates the memory that Solve needs for right-hand sides of this
// rank, each of n values of the given size.
func SweepBytes(n, valueBytes, rank int) int64 {
	const typicalSteps = 40
	vectorBytes := n * valueBytes
	rank = min(rank, groupRank(vectorBytes))
	return int64(vectorBytes) * int64(min(restartLength(vectorBytes, rank), typicalSteps*rank, n)+9*rank)
}

// Solve works through a sweep in consecutive groups. For each it finds an
// orthonormal basis of the right-hand sides and solves only for that.
func (s *Solver[T]) Solve(ctx context.Context, sweep Sweep) error {
	limit := groupRank(sweep.N * Bytes[T]())
	batch := max(1, min(sweep.Items, 16, limit/2/sweep.Width))
	buffer := NewBlock[T](sweep.N, batch*sweep.Width)
	norms := make([]float64, sweep.Items*sweep.Width)
	// each runs do for a batch of items, with room for their vectors.
	each := func(count int, do func(i int, vectors [][]complex128)) {
		parallel.Ranges(count, 1, func() func(int, int) {
			vectors := slices.Collect(slices.Chunk(make([]complex128, sweep.Width*sweep.N), sweep.N))
			return func(i, _ int) { do(i, vectors) }
		})
	}
	for lo := 0; lo < sweep.Items; {
		var found span[T]
		hi := lo
		for hi < sweep.Items && found.rank < limit && len(found.rest) < mostInGroup {
			if err := ctx.Err(); err != nil {
				return err
			}
			count := min(batch, sweep.Items-hi)
			each(count, func(i int, b [][]complex128) {
				for _, vector := range b {
					clear(vector)
				}
				sweep.Fill(hi+i, b)
				for j, vector := range b {
					norm := math.Sqrt(real(cmplxs.Dot(vector, vector)))
					norms[(hi+i)*sweep.Width+j] = norm
					buffer.Set(i*sweep.Width+j, 1/max(norm, 1e-300), vector)
				}
			})
			hi += count
			if !(slices.Max(norms[lo*sweep.Width:hi*sweep.Width]) <= math.MaxFloat64) {
				return errors.New("the incident field is not finite on the surface")
			}
			found.add(buffer.Slice(0, count*sweep.Width), truncation*s.Tol, &s.Workspace)
		}
		g := found.group(sweep.N, lo*sweep.Width, truncation*s.Tol)
		found = span[T]{}
		x, err := s.solve(ctx, g)
		if err != nil {
			return err
		}
		for at := lo; at < hi; at += batch {
			count := min(batch, hi-at)
			solutions := buffer.combine(g.weights.columns((at-lo)*sweep.Width, count*sweep.Width), x)
			each(count, func(i int, x [][]complex128) {
				for j, vector := range x {
					solutions.Get(vector, norms[(at+i)*sweep.Width+j], i*sweep.Width+j)
				}
				sweep.Use(at+i, x)
			})
		}
		if err := sweep.Finished(hi); err != nil {
			return err
		}
		lo = hi
	}
	return nil
}

// span is an orthonormal basis that grows to hold the vectors that it is given.
type span[T kernels.Float] struct {
	basis   []Block[T]
	rank    int
	weights []Matrix  // of each batch of vectors, in the basis as it then was
	rest    []float64 // the distance of each vector from that
}

// add extends the basis until the vectors of b lie within floor of it, and overwrites b.
func (s *span[T]) add(b Block[T], floor float64, w *Workspace[T]) {
	weights := w.project(b, s.basis...)
	for {
		next := dominant(w.inner(b, b), identity(b.Count), floor, 1e-2, 1)
		var fresh Block[T]
		if next.mix.Cols > 0 {
			fresh, _, _ = w.extend(NewBlock[T](b.N, next.mix.Cols).combine(next.mix, b), 0.1, s.basis...)
		}
		if fresh.Count == 0 {
			s.weights, s.rest = append(s.weights, weights), append(s.rest, next.lengths...)
			return
		}
		s.basis, s.rank = append(s.basis, fresh), s.rank+fresh.Count
		more := w.project(b, s.basis...)
		cmplxs.Add(more.Data[:len(weights.Data)], weights.Data)
		weights = more
	}
}

// group turns the basis so that its vectors come in order of importance, and
// drops those that no right-hand side needs more than floor of.
func (s *span[T]) group(n, first int, floor float64) *group[T] {
	weights, column := NewMatrix(s.rank, len(s.rest)), 0
	for _, batch := range s.weights {
		for i := range batch.Rows {
			copy(weights.Row(i)[column:], batch.Row(i))
		}
		column += batch.Cols
	}
	turn := dominant(identity(s.rank), weights, floor, 0, 1)
	if floor < 1e-6 { // below what the pivots resolve
		turn = selection{mix: identity(s.rank)}
	}
	for a, rest := range turn.rest {
		s.rest[a] = math.Hypot(s.rest[a], rest)
	}
	basis := NewBlock[T](n, turn.mix.Cols).combine(turn.mix, s.basis...)
	return &group[T]{first, basis, turn.mix.adjoint().times(weights), s.rest}
}
