package fmm

import (
	"cmp"
	"context"
	"slices"

	"github.com/fmmplan/fmm/exec"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
)

// Part is one rank's part of a plan for several. Its vectors are distributed: they
// have one row for each of the points that Sources or Targets lists.
//
// The methods that take a context are collective: every
// rank calls the same ones in the same order. Wrong arguments on one rank fail the
// call on all, and the part stays usable. A call that is cut short, as by its
// context, fails on all ranks and so does every later one.
//
// On CPUs, a product has the same bits as that of the whole Plan in one process.
type Part struct {
	local   *Plan // over the share
	share   *plan.Share
	info    Info
	batches []int32
	group   comm.Group
	largest []uint64

	path   string
	digest uint64
	rows   [][2]int // how many sources and targets each rank has
}

// Info describes the whole plan.
func (p *Part) Info() Info { return p.info }

// Sources lists the indices of the sources that this rank owns, in rising order.
// It may be empty. Unless the targets are separate, Targets gives the same.
func (p *Part) Sources() []int32 { return slices.Clone(p.share.Sources) }

// Targets lists the indices of the targets that this rank owns, in rising order.
func (p *Part) Targets() []int32 { return slices.Clone(p.share.Targets) }

// Rows counts the points that this rank owns on a side.
func (p *Part) Rows(s Side) int {
	own, _ := p.side(s)
	return len(own)
}

// Configure is [Plan.Configure] for this rank. All ranks must agree on OwnNear.
func (p *Part) Configure(options RunOptions) error { return p.local.Configure(options) }

// Close frees the part's workers, tables and fields. It leaves the Comm open, and Scatter
// and Gather still work, so whole vectors need not be in memory beside the fields.
func (p *Part) Close() { p.local.Close() }

// The collective calls, as the ranks compare them.
const (
	callPrepare = 2 * (1 + iota) // one more for the adjoint, or at the targets
	callEval
	callCheck
	callScatter
	callGather
	callTrace
)

func callFact(call int) comm.Fact {
	return comm.Fact{Value: uint64(call), Mismatch: "the ranks are out of step: they do not make the same calls"}
}

// enter waits for the turn of a part that is open.
func (p *Part) enter(ctx context.Context) error {
	if err := p.local.enter(context.Background()); err != nil {
		return err
	}
	return p.stay(ctx)
}

// enterAnyway is enter for calls that a closed part can serve.
func (p *Part) enterAnyway(ctx context.Context) error {
	p.local.turn <- struct{}{}
	return p.stay(ctx)
}

// stay keeps the turn unless ctx has ended. A rank that gives up would leave the others waiting, so it ends the job.
func (p *Part) stay(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		defer p.local.leave()
		return p.group.Fail(err)
	}
	return nil
}

// Prepare is [Plan.Prepare] on all ranks. It returns when all are ready.
func (p *Part) Prepare(ctx context.Context) error {
	if err := p.enter(ctx); err != nil {
		return err
	}
	defer p.local.leave()
	e := p.local.engines[0]
	err := e.reserve(ctx, p.local.options, 1)
	shedGarbage(e.Layout.Problem)
	return p.group.Agree(ctx, err, callFact(callPrepare))
}

// Apply is [Plan.Apply] for this rank's rows of v and u.
func (p *Part) Apply(ctx context.Context, v, u []complex128) error {
	return p.Eval(ctx, Fields{Scalar: v}, Fields{Scalar: u})
}

// Eval is [Plan.Eval] for this rank's rows. Where it has none, the slices may be nil.
func (p *Part) Eval(ctx context.Context, out, in Fields) error {
	return p.apply(ctx, exec.Call{Out: out, In: in})
}

// Adjoint is [Plan.Adjoint] for this rank's rows.
func (p *Part) Adjoint(ctx context.Context, out, in Fields) error {
	return p.apply(ctx, exec.Call{Out: out, In: in, Conjugate: true})
}

// partsOf tells which parts some fields have, as a fact: 0 for neither.
func partsOf(f Fields) (parts uint64) {
	if len(f.Scalar) > 0 {
		parts |= 1
	}
	if len(f.Vector) > 0 {
		parts |= 2
	}
	return parts
}

// emptyFields returns fields of no rows that have these parts.
func emptyFields(parts uint64) Fields { return newFields(0, parts&1 != 0, parts&2 != 0) }

func (p *Part) apply(ctx context.Context, call exec.Call) error {
	if err := p.enter(ctx); err != nil {
		return err
	}
	defer p.local.leave()
	if err := p.agreeOnShape(ctx, &call, callEval); err != nil {
		return err
	}
	pass := 0
	if call.Conjugate {
		pass = len(p.batches) - 1
	}
	e := p.local.engines[pass]
	call.Batch, p.local.last = int(p.batches[pass]), nil

	// All ranks scale by the largest input anywhere. One more value says if any has failed.
	p.largest = slices.Grow(p.largest[:0], 2*call.RHS+1)[:2*call.RHS+1]
	call.Largest, p.largest[0] = p.largest[1:], 0
	own := cmp.Or(exec.Largest(call.Largest, call.In), e.prepare(ctx, p.local.options, min(call.Batch, call.RHS)))
	if own != nil {
		p.largest[0] = 1
	}
	if err := p.group.Max(ctx, p.largest); err != nil {
		return err
	} else if p.largest[0] != 0 {
		return p.group.Agree(ctx, own)
	}
	if err := e.program.Apply(ctx, e, call); err != nil {
		return p.group.Fail(err)
	}
	if p.local.options.Record {
		p.local.last = e
	}
	return nil
}

// agreeOnShape checks a call against this rank's rows and against the calls of the
// other ranks, from which it learns what its own empty slices cannot tell.
func (p *Part) agreeOnShape(ctx context.Context, call *exec.Call, kind int) (err error) {
	from, to := len(p.share.Sources), len(p.share.Targets)
	if call.Conjugate {
		from, to, kind = to, from, kind+1
	}
	call.RHS, err = countRows(&p.local.file.Problem, call.Out, call.In, call.Conjugate, from, to)
	facts := [...]comm.Fact{
		callFact(kind),
		{Value: uint64(call.RHS), Mismatch: "the ranks have different numbers of right-hand sides"},
		{Value: partsOf(call.In), Mismatch: "the ranks differ in which inputs they give"},
		{Value: partsOf(call.Out), Mismatch: "the ranks differ in which outputs they ask for"},
		{Value: 1, Mismatch: "the ranks differ in RunOptions.OwnNear"},
	}
	if p.local.options.OwnNear {
		facts[4].Value++
	}
	if err := p.group.Agree(ctx, err, facts[:]...); err != nil {
		return err
	}
	if call.RHS = int(facts[1].Value); from == 0 {
		call.In = emptyFields(facts[2].Value)
	}
	if to == 0 {
		call.Out = emptyFields(facts[3].Value)
	}
	return nil
}

// NearLoans counts the parcels of near intervals that this rank lent to others,
// and that it summed for them, in the last batch of Eval.
func (p *Part) NearLoans() (lent, borrowed int) {
	if p.local.enter(context.Background()) != nil {
		return 0, 0
	}
	defer p.local.leave()
	if x := p.local.engines[0].exchange; x != nil {
		return x.Lent, x.Borrowed
	}
	return 0, 0
}
