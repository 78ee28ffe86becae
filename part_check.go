package fmm

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/plan"
)

// checkedSources is how many sources a check sums at once, which bounds its memory.
const checkedSources = 1 << 14

// Check is [Plan.Check] for this rank's rows. Each rank sums its own sources at
// all sampled points, and all get the errors of the whole result.
func (p *Part) Check(ctx context.Context, out, in Fields, samples int, adjoint bool) (Errors, error) {
	if err := p.enter(ctx); err != nil {
		return Errors{}, err
	}
	defer p.local.leave()
	call := exec.Call{Out: out, In: in, Conjugate: adjoint}
	if err := p.agreeOnShape(ctx, &call, callCheck); err != nil {
		return Errors{}, err
	}
	var wrong error
	if samples < 1 {
		wrong = fmt.Errorf("a check needs at least one sample, not %d", samples)
	}
	if err := p.group.Agree(ctx, wrong, comm.Fact{Value: uint64(samples), Mismatch: "the ranks check different numbers of points"}); err != nil {
		return Errors{}, err
	}
	e, side := p.local.engines[0], AtTargets
	if adjoint {
		e, side = p.local.engines[len(p.local.engines)-1], AtSources
	}
	own, all := p.side(side)
	ref := &reference{rows: sampleRows(min(samples, all), all), rhs: call.RHS}
	n := len(ref.rows) * call.RHS
	ref.want, ref.got = newFields(n, true, call.Out.Vector != nil), newFields(n, call.Out.Scalar != nil, call.Out.Vector != nil)

	// Each sample is set by its owner and is zero elsewhere, so a sum spreads it.
	sampled, places := map[int32]int{}, make([]complex128, 3*len(ref.rows))
	for i, row := range ref.rows {
		if at, mine := slices.BinarySearch(own, int32(row)); mine {
			sampled[int32(at)] = i
			copyRow(ref.got, i, call.Out, at, call.RHS)
		}
	}
	eachRow(e.Tasks, plan.Store, e.Layout.Lists.Targets, func(row int32, point [3]float64) {
		if i, ok := sampled[row]; ok {
			for axis, x := range point {
				places[3*i+axis] = complex(x, 0)
			}
		}
	})
	if err := p.sum(ctx, places, ref.got.Scalar, ref.got.Vector); err != nil {
		return Errors{}, err
	}
	if err := p.group.Agree(ctx, e.sumDirectly(ctx, ref.want, call, places)); err != nil {
		return Errors{}, err
	}
	if err := p.sum(ctx, ref.want.Scalar, ref.want.Vector); err != nil {
		return Errors{}, err
	}
	return ref.errors(0), nil
}

// sumDirectly adds to sums the fields of the sources that this rank loads.
func (e *engine) sumDirectly(ctx context.Context, sums Fields, call exec.Call, places []complex128) (err error) {
	problem := &plan.Problem{K: e.Layout.Problem.K}
	for x := range slices.Chunk(places, 3) {
		problem.Targets = append(problem.Targets, [3]float64{real(x[0]), real(x[1]), real(x[2])})
	}
	in, rhs := call.In, call.RHS
	chunk := newFields(checkedSources*rhs, in.Scalar != nil, in.Vector != nil)
	call.Out, call.Batch = newFields(len(problem.Targets)*rhs, true, sums.Vector != nil), autoBatch
	flush := func() {
		if n := len(problem.Sources) * rhs; n > 0 && err == nil {
			call.In = Fields{Scalar: chunk.Scalar[:min(n, len(chunk.Scalar))], Vector: chunk.Vector[:min(3*n, len(chunk.Vector))]}
			err = exec.Direct(ctx, problem, call)
			cmplxs.Add(sums.Scalar, call.Out.Scalar)
			cmplxs.Add(sums.Vector, call.Out.Vector)
		}
		problem.Sources = problem.Sources[:0]
	}
	eachRow(e.Tasks, plan.Load, e.Layout.Lists.Sources, func(row int32, point [3]float64) {
		copyRow(chunk, len(problem.Sources), in, int(row), rhs)
		if problem.Sources = append(problem.Sources, point); len(problem.Sources) == checkedSources {
			flush()
		}
	})
	flush()
	return err
}

// eachRow visits the rows of the vectors that some tasks load or store, with their points.
func eachRow(tasks []plan.Task, op plan.Op, c *octree.Cloud, visit func(row int32, point [3]float64)) {
	for _, t := range tasks {
		for i := t.Items.Lo; t.Op == op && i < t.Items.Hi; i++ {
			for row := range c.Users(i) {
				visit(row, c.Points[i])
			}
		}
	}
}

// copyRow copies the values at one point, of the parts that to has.
func copyRow(to Fields, i int, from Fields, j, rhs int) {
	if to.Scalar != nil {
		copy(to.Scalar[i*rhs:][:rhs], from.Scalar[j*rhs:])
	}
	if to.Vector != nil {
		copy(to.Vector[3*i*rhs:][:3*rhs], from.Vector[3*j*rhs:])
	}
}

// sum sets some arrays to their sums over the ranks.
func (p *Part) sum(ctx context.Context, arrays ...[]complex128) error {
	for _, values := range arrays {
		if err := comm.Reduce(ctx, &p.group, values, make([]complex128, len(values)), cmplxs.Add); err != nil {
			return err
		}
	}
	return nil
}
