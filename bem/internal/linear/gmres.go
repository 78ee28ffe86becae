package linear

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/kernels"
)

// ErrNotConverged is the cause of a solve that stopped above its tolerance.
var ErrNotConverged = errors.New("GMRES did not converge")

// Solver is restarted block GMRES with a right preconditioner M.
//
// It is the residual-based form: each step searches along the dominant
// directions of the current residuals, and the stored basis spans A·M times the
// directions so far (adaptive simpler GMRES). Directions that have converged cost no more products.
type Solver[T kernels.Float] struct {
	Apply          func(ctx context.Context, dst, src Block[T]) error // dst = A·src
	Preconditioner *Patches[T]
	Tol            float64 // on the relative residual of every right-hand side
	MaxIterations  int     // for each group of right-hand sides
	Restart        int     // the vectors that a cycle may store; zero chooses by memory
	Round          int     // Apply is fastest on a multiple of this many vectors

	// Progress hears of each step: the right-hand sides from lo to hi have reached this residual.
	Progress func(lo, hi int, residual float64)

	Workspace[T]
	Stats
}

// Stats counts the work of a solver so far.
type Stats struct {
	Iterations int
	Products   int     // vectors that A was applied to
	Solved     int     // independent right-hand sides
	Residual   float64 // the largest true relative residual
}

// group is a set of right-hand sides of unit length: each is within its entry
// of rest from its column of basis·weights.
type group[T kernels.Float] struct {
	first   int
	basis   Block[T]
	weights Matrix
	rest    []float64
}

// restartLength returns how many vectors a cycle may store for a group of this rank.
func restartLength(vectorBytes, rank int) int {
	const longest, free = 2400, 128 << 20
	return min(longest, max(32*rank, free/vectorBytes))
}

// worst returns the largest relative residual in g, and the directions to search next.
func (s *Solver[T]) worst(g *group[T], residuals Block[T]) (float64, Matrix) {
	const fraction = 0.03 // directions weaker than this share of the strongest wait for their turn
	next := dominant(s.inner(residuals, residuals), g.weights, s.Tol/2, fraction, s.Round)
	worst := 0.0
	for a, length := range next.lengths {
		worst = max(worst, length+g.rest[a])
	}
	s.Progress(g.first, g.first+len(g.rest), worst)
	return worst, next.mix
}

// solve returns X such that X·weights solves the group. It accepts only the
// true residual, from a fresh product.
func (s *Solver[T]) solve(ctx context.Context, g *group[T]) (Block[T], error) {
	n, rank := g.basis.N, g.basis.Count
	x, residuals := NewBlock[T](n, rank), NewBlock[T](n, rank)
	scratch := [3]Block[T]{NewBlock[T](n, rank), NewBlock[T](n, rank), NewBlock[T](n, rank)}
	copy(residuals.data, g.basis.data)
	start, previous := s.Iterations, math.Inf(1)
	for {
		worst, search := s.worst(g, residuals)
		if worst <= s.Tol {
			s.Solved += rank
			s.Residual = max(s.Residual, worst)
			return x, nil
		}
		if steps := s.Iterations - start; steps >= s.MaxIterations || !(worst < 0.98*previous) {
			how := "is still"
			if steps < s.MaxIterations {
				how = "has stalled at"
			}
			return x, fmt.Errorf("%w: after %d iterations the residual %s %.2g, above the tolerance %.2g", ErrNotConverged, steps, how, worst, s.Tol)
		}
		previous = worst
		update, err := s.cycle(ctx, g, residuals, search, scratch, start+s.MaxIterations)
		if err != nil {
			return x, err
		}
		s.Preconditioner.AddProduct(x, update, &s.Workspace)
		s.Products += rank
		if err := s.Apply(ctx, residuals, x); err != nil {
			return x, err
		}
		for i, b := range g.basis.data {
			residuals.data[i] = b - residuals.data[i]
		}
	}
}

// step records one iteration j, with basis vectors C and residuals R:
//
//	A·M·Z·search = C_j + C_{<j}·overlap,   R_{j+1} = R_j − C_j·removed.
//
// Z is R_j or, in an Arnoldi step, C_{j−1}.
type step struct {
	search, overlap, removed Matrix
	arnoldi                  bool
}

// stagnation is the share of their squared length that the residuals must lose
// in a step to point somewhere new. Otherwise an Arnoldi step follows.
const stagnation = 0.1

// cycle iterates from the residuals start until a restart is due, and returns
// the vectors that M turns into the correction to the solutions.
func (s *Solver[T]) cycle(ctx context.Context, g *group[T], start Block[T], search Matrix, scratch [3]Block[T], lastIteration int) (Block[T], error) {
	residuals := scratch[2]
	copy(residuals.data, start.data)
	var basis []Block[T]
	var steps []step
	arnoldi := false
	stored, room := 0, cmp.Or(s.Restart, restartLength(start.N*Bytes[T](), start.Count))
	for stored < room && s.Iterations < lastIteration && search.Cols > 0 {
		source, choice := residuals, search
		if arnoldi {
			source = basis[len(basis)-1]
			choice = identity(source.Count)
		}
		directions, preconditioned := scratch[0].combine(choice, source), scratch[1].Slice(0, choice.Cols)
		clear(preconditioned.data)
		s.Preconditioner.AddProduct(preconditioned, directions, &s.Workspace)
		images := directions
		if err := s.Apply(ctx, images, preconditioned); err != nil {
			return start, err
		}
		s.Iterations++
		s.Products += images.Count
		fresh, mix, overlap := s.extend(images, 0, basis...)
		if fresh.Count == 0 {
			break
		}
		basis, stored = append(basis, fresh), stored+fresh.Count
		removed := s.project(residuals, fresh)
		steps = append(steps, step{choice.times(mix), overlap, removed, arnoldi})
		lost := removed.times(search).Data
		arnoldi = real(cmplxs.Dot(lost, lost)) < stagnation*float64(fresh.Count)
		var worst float64
		if worst, search = s.worst(g, residuals); !(worst > 0.95*s.Tol) {
			break
		}
	}
	ofStart, ofBasis := unwind(steps, stored, start.Count)
	update := scratch[0].combine(ofStart, start)
	update.add(-1, ofBasis, basis...)
	return update, nil
}

// unwind solves the triangular system of a cycle. The search directions are not
// stored: each is a mix of the first residuals R and the basis C, so the update
// is R·ofStart − C·ofBasis.
func unwind(steps []step, stored, rank int) (ofStart, ofBasis Matrix) {
	y := Matrix{Rows: stored, Cols: rank}
	for _, s := range steps {
		y.Data = append(y.Data, s.removed.Data...)
	}
	ofStart, ofBasis = NewMatrix(rank, rank), NewMatrix(stored, rank)
	for _, s := range slices.Backward(steps) {
		first, count := s.overlap.Rows, s.overlap.Cols
		ofBasis.band(first, count).addProduct(1, s.removed, ofStart)
		if s.arnoldi {
			ofBasis.band(first-s.search.Rows, s.search.Rows).addProduct(-1, s.search, y.band(first, count))
		} else {
			ofStart.addProduct(1, s.search, y.band(first, count))
		}
		y.addProduct(-1, s.overlap, y.band(first, count))
	}
	return ofStart, ofBasis
}
