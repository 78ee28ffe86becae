package fmm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
)

// Side tells the sources from the targets.
type Side int

// The sides.
const (
	AtSources Side = iota
	AtTargets
)

// side returns this rank's rows on a side, and how many there are on all ranks.
func (p *Part) side(s Side) (own []int32, all int) {
	if s == AtTargets {
		return p.share.Targets, p.info.Targets
	}
	return p.share.Sources, p.info.Sources
}

// shape is the number of right-hand sides in fields of n rows: 0 if they are empty.
func shape(f Fields, n int) (int, error) {
	rhs := max(len(f.Scalar), len(f.Vector)/3) / max(n, 1)
	if len(f.Scalar) > 0 && len(f.Scalar) != rhs*n || len(f.Vector) > 0 && len(f.Vector) != 3*rhs*n {
		return 0, fmt.Errorf("%d scalar and %d vector values do not fit %d points", len(f.Scalar), len(f.Vector), n)
	}
	return rhs, nil
}

// agreeOnFields returns the right-hand sides and the parts of fields that some ranks have.
func (p *Part) agreeOnFields(ctx context.Context, call int, s Side, f Fields, n int, own error) (rhs int, parts uint64, err error) {
	if s != AtSources && s != AtTargets {
		s, own = AtSources, fmt.Errorf("there is no side %d", s)
	}
	rhs, err = shape(f, n)
	facts := [...]comm.Fact{callFact(call + int(s)),
		{Value: uint64(rhs), Mismatch: "the ranks have different numbers of right-hand sides"},
		{Value: partsOf(f), Mismatch: "the ranks have different parts of the fields"}}
	err = p.group.Agree(ctx, cmp.Or(own, err), facts[:]...)
	return int(facts[1].Value), facts[2].Value, err
}

// Scatter returns this rank's rows of the whole fields that rank 0 gives. What
// other ranks give is ignored. If rank 0 gives nothing, all get nil slices.
func (p *Part) Scatter(ctx context.Context, whole Fields, s Side) (Fields, error) {
	if err := p.enterAnyway(ctx); err != nil {
		return Fields{}, err
	}
	defer p.local.leave()
	own, all := p.side(s)
	var notFinite error
	if p.group.Rank() > 0 {
		whole = Fields{}
	} else if rhs, _ := shape(whole, all); rhs > 0 {
		notFinite = exec.Largest(make([]uint64, 2*rhs), whole) // here the message can name the user's point
	}
	rhs, parts, err := p.agreeOnFields(ctx, callScatter, s, whole, all, notFinite)
	if err != nil {
		return Fields{}, err
	}
	rows := newFields(len(own)*rhs, parts&1 != 0, parts&2 != 0)
	if err := p.spread(ctx, whole.Scalar, rows.Scalar, s, rhs, true); err != nil {
		return Fields{}, err
	}
	return rows, p.spread(ctx, whole.Vector, rows.Vector, s, 3*rhs, true)
}

// Gather collects every rank's rows into the whole fields of rank 0. Other ranks' whole is ignored.
func (p *Part) Gather(ctx context.Context, whole, rows Fields, s Side) error {
	if err := p.enterAnyway(ctx); err != nil {
		return err
	}
	defer p.local.leave()
	own, all := p.side(s)
	var misfit error
	f, n := rows, len(own)
	if rhs, err := shape(rows, n); err != nil || n > 0 && rhs == 0 {
		misfit = cmp.Or(err, errors.New("there are no rows to gather"))
	} else if p.group.Rank() == 0 {
		if f, n = whole, all; partsOf(whole) == 0 || len(own) > 0 &&
			(len(whole.Scalar) != len(rows.Scalar)/len(own)*all || len(whole.Vector) != len(rows.Vector)/len(own)*all) {
			misfit = errors.New("the whole fields do not have the shape of the rows")
		}
	}
	rhs, _, err := p.agreeOnFields(ctx, callGather, s, f, n, misfit)
	if err != nil {
		return err
	}
	if err := p.spread(ctx, whole.Scalar, rows.Scalar, s, rhs, false); err != nil {
		return err
	}
	return p.spread(ctx, whole.Vector, rows.Vector, s, 3*rhs, false)
}

// spreadValues is about how many values move at once between whole and distributed vectors.
const spreadValues = 1 << 16

// spread moves rows of some width out of the whole array on rank 0, or into it.
func (p *Part) spread(ctx context.Context, whole, own []complex128, s Side, width int, out bool) error {
	step, root, leaf := max(1, spreadValues/max(width, 1)), p.group.Put, p.group.Get
	if !out {
		root, leaf = leaf, root
	}
	mine, _ := p.side(s)
	if p.group.Rank() > 0 { // names its rows as they go, so that rank 0 need not keep them
		for lo := 0; lo < len(mine) && len(own) > 0; lo += step {
			rows := mine[lo:min(lo+step, len(mine))]
			if err := p.group.Put(ctx, 0, comm.Bytes(rows)); err != nil {
				return err
			}
			if err := leaf(ctx, 0, comm.Bytes(own[lo*width:][:len(rows)*width])); err != nil {
				return err
			}
		}
		return nil
	}
	if len(whole) == 0 {
		return nil
	}
	copyRows := func(rows []int32, packed []complex128) {
		for i, row := range rows {
			if here, there := whole[int(row)*width:][:width], packed[i*width:][:width]; out {
				copy(there, here)
			} else {
				copy(here, there)
			}
		}
	}
	copyRows(mine, own)
	buffer := make([]complex128, min(len(whole), step*width))
	names := make([]int32, len(buffer)/width)
	for rank := 1; rank < len(p.rows); rank++ {
		for left := p.rows[rank][s]; left > 0; left -= step {
			rows := names[:min(left, step)]
			if err := p.group.Get(ctx, rank, comm.Bytes(rows)); err != nil {
				return err
			}
			if out {
				copyRows(rows, buffer)
			}
			if err := root(ctx, rank, comm.Bytes(buffer[:len(rows)*width])); err != nil {
				return err
			}
			if !out {
				copyRows(rows, buffer)
			}
		}
	}
	return nil
}

// timing is when and where a task of the whole pass ran.
type timing struct {
	task, worker int32
	start, end   int64
}

// RecordedTrace is [Plan.RecordedTrace] over all ranks. It returns the trace on
// rank 0, which opens the whole plan for it, and nil elsewhere. Each rank's times
// count from its own start.
func (p *Part) RecordedTrace(ctx context.Context) (*trace.Trace, error) {
	if err := p.enter(ctx); err != nil {
		return nil, err
	}
	defer p.local.leave()
	var whole *Plan
	var err error
	e := p.local.last
	if e == nil {
		err = errNoRecord
	} else if p.group.Rank() == 0 {
		whole, err = p.loadWhole()
	}
	if err := p.group.Agree(ctx, err, callFact(callTrace)); err != nil {
		return nil, err
	}
	pass := slices.Index(p.local.engines, e)
	var timings []timing
	for i, slot := range e.record {
		timings = append(timings, timing{p.share.Passes[pass].Origin[i], slot.Lane, slot.Start, slot.End})
	}
	if p.group.Rank() > 0 {
		return nil, p.group.PutSized(ctx, 0, comm.Bytes(timings))
	}
	all := [][]timing{timings}
	for rank := 1; rank < p.group.Size(); rank++ {
		data, err := p.group.GetSized(ctx, rank)
		if err != nil {
			return nil, err
		}
		all = append(all, make([]timing, len(data)/len(comm.Bytes(make([]timing, 1)))))
		copy(comm.Bytes(all[rank]), data)
	}
	return whole.traceOfRanks(whole.engines[pass], e, all)
}

// traceOfRanks makes the trace of a whole pass from the timings of each rank, and the engine of one.
func (p *Plan) traceOfRanks(e, local *engine, all [][]timing) (*trace.Trace, error) {
	t, _, err := p.newTrace(e)
	if err != nil {
		return nil, err
	}
	t.Source, t.Actual = trace.Measured, make([]plan.Slot, len(e.Tasks))
	for rank, timings := range all {
		first, workers := int32(len(t.Lanes)), p.file.Workers
		for _, x := range timings {
			if int(x.task) >= len(e.Tasks) {
				return nil, errors.New("the shares of the plan do not match its whole")
			}
			t.Actual[x.task], workers = plan.Slot{Lane: first + x.worker, Start: x.start, End: x.end}, max(workers, int(x.worker)+1)
		}
		for _, name := range trace.Workers(workers) {
			t.Lanes = append(t.Lanes, fmt.Sprint("rank ", rank, " ", name))
		}
		for _, x := range timings {
			if number, ok := e.devices[e.Slots[x.task].Lane]; ok {
				t.Lanes[first+x.worker] = fmt.Sprint("rank ", rank, " ", trace.GPU, number)
			}
		}
	}
	batch := *e
	batch.program = local.program
	rhs, in, out := local.program.LastBatch()
	t.Work, t.Settings = batch.recordedWork(), append(t.Settings, runSettings(local.options, p.file.Workers, rhs, in, out)...)
	return t, t.Validate()
}
