package comm

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/fmmplan/fmm/internal/parallel"
)

// GroupTag is the tag of a Group's messages. Others must not use it.
const GroupTag = 0

// A waiting rank polls without pause at first, then naps, and at last sleeps.
const (
	napAfter   = 200 * time.Microsecond
	sleepAfter = 200 * time.Millisecond
)

// Group runs the steps that wait for other ranks. If one is cut short, the ranks
// are out of step for good: it aborts them all, and every later step fails.
type Group struct {
	Comm
	err          error
	done         []int
	mine, theirs []uint64
}

// Fail ends the group on all ranks because of err, and returns err.
func (g *Group) Fail(err error) error {
	if g.err == nil {
		g.err = fmt.Errorf("the job has failed: %w", err)
		if !errors.As(err, new(*PeerError)) {
			g.Abort(err.Error())
		}
	}
	return err
}

// Put sends data and waits until the buffer is free again.
func (g *Group) Put(ctx context.Context, peer int, data []byte) error {
	if g.err != nil {
		return g.err
	}
	g.Send(0, peer, GroupTag, data)
	return g.wait(ctx)
}

// Get waits for the data of a Put.
func (g *Group) Get(ctx context.Context, peer int, data []byte) error {
	if g.err != nil {
		return g.err
	}
	g.Receive(0, peer, GroupTag, data)
	return g.wait(ctx)
}

// PutSized is Put for a peer that does not know the length.
func (g *Group) PutSized(ctx context.Context, peer int, data []byte) error {
	if err := g.Put(ctx, peer, Bytes([]int64{int64(len(data))})); err != nil {
		return err
	}
	return g.Put(ctx, peer, data)
}

// GetSized waits for the data of a PutSized.
func (g *Group) GetSized(ctx context.Context, peer int) ([]byte, error) {
	size := make([]int64, 1)
	if err := g.Get(ctx, peer, Bytes(size)); err != nil {
		return nil, err
	}
	data := make([]byte, size[0])
	return data, g.Get(ctx, peer, data)
}

func (g *Group) wait(ctx context.Context) (err error) {
	for start := time.Now(); ; {
		if g.done, err = g.Poll(g.done[:0]); err == nil && len(g.done) > 0 {
			return nil
		} else if err == nil {
			err = ctx.Err()
		}
		switch waited := time.Since(start); {
		case err != nil:
			return g.Fail(err)
		case waited > sleepAfter:
			time.Sleep(time.Millisecond)
		case waited > napAfter:
			parallel.Nap()
		default:
			runtime.Gosched()
		}
	}
}

// Max sets each value to its maximum over the ranks.
func (g *Group) Max(ctx context.Context, values []uint64) error {
	g.theirs = slices.Grow(g.theirs[:0], len(values))[:len(values)]
	return Reduce(ctx, g, values, g.theirs, func(most, other []uint64) {
		for i := range most {
			most[i] = max(most[i], other[i])
		}
	})
}

// Reduce merges the values of all ranks, up and down a binomial tree, with scratch
// space of the same length. No rank returns before all have called it.
func Reduce[T any](ctx context.Context, g *Group, values, scratch []T, merge func(into, other []T)) error {
	rank, step := g.Rank(), 1
	var err error
	for ; err == nil && step < g.Size() && rank&step == 0; step *= 2 {
		if rank+step < g.Size() {
			if err = g.Get(ctx, rank+step, Bytes(scratch)); err == nil {
				merge(values, scratch)
			}
		}
	}
	if err == nil && rank > 0 {
		if err = g.Put(ctx, rank-step, Bytes(values)); err == nil {
			err = g.Get(ctx, rank-step, Bytes(values))
		}
	}
	for step /= 2; err == nil && step > 0; step /= 2 {
		if rank+step < g.Size() {
			err = g.Put(ctx, rank+step, Bytes(values))
		}
	}
	return err
}

// Fact is something that all ranks must have alike. A rank that has no opinion leaves Value 0.
type Fact struct {
	Value    uint64
	Mismatch string // the error if ranks differ
}

// MaxFacts is the most facts of one Agree.
const MaxFacts = 6

// Agree makes all ranks fail together, and stay in step, if one has an error or
// if they differ in a fact. Otherwise it fills in the facts. The first rank at
// fault, or else rank 0, gets the error itself, and the others a [*PeerError].
func (g *Group) Agree(ctx context.Context, own error, facts ...Fact) error {
	g.mine = slices.Grow(g.mine[:0], 1+2*MaxFacts)[:1+2*MaxFacts]
	clear(g.mine)
	if own != nil {
		g.mine[0] = uint64(g.Size() - g.Rank())
	}
	for i, f := range facts {
		if f.Value != 0 { // the maximum of the complements gives the minimum
			g.mine[1+2*i], g.mine[2+2*i] = f.Value, ^f.Value
		}
	}
	if err := g.Max(ctx, g.mine); err != nil {
		return err
	}
	if g.mine[0] != 0 {
		return g.blame(ctx, g.Size()-int(g.mine[0]), own)
	}
	for i := range facts {
		if most := g.mine[1+2*i]; most != 0 && most != ^g.mine[2+2*i] {
			return g.blame(ctx, 0, errors.New(facts[i].Mismatch))
		}
		facts[i].Value = g.mine[1+2*i]
	}
	return nil
}

// blame spreads the error of one rank.
func (g *Group) blame(ctx context.Context, origin int, err error) error {
	if g.Rank() != origin {
		reason, err := g.GetSized(ctx, origin)
		if err != nil {
			return err
		}
		return &PeerError{origin, string(reason)}
	}
	for peer := range g.Size() {
		if peer != origin && g.PutSized(ctx, peer, []byte(err.Error())) != nil {
			break
		}
	}
	return err
}
