package fmm_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

// counting is a link that counts what it sends outside the collective steps.
type counting struct {
	fmm.Comm
	sends *int
}

func (c counting) Send(id, peer, tag int, data []byte) {
	if tag > 0 {
		*c.sends++
	}
	c.Comm.Send(id, peer, tag, data)
}

func TestLargeFieldsTravelInPlaceWithTheSameBits(t *testing.T) {
	const n, rhs = 12000, 2
	p := build(t, clouds.Sphere(n), 60, fmm.Options{Ranks: 2, Workers: 1, Tol: 1e-2})
	_, pass, err := p.Problem()
	if err != nil {
		t.Fatal(err)
	}
	planned := len(slices.DeleteFunc(pass.Tasks, func(t plan.Task) bool { return t.Op != plan.Send }))
	path, sends := savedAt(t, p), make([]int, 2)
	in, want := fmm.Fields{Scalar: clouds.Normal(n*rhs, 1)}, fmm.Fields{Scalar: make([]complex128, n*rhs)}
	err = errors.Join(onRanks(fmm.LocalComms(2), func(c fmm.Comm) error {
		part, err := fmm.LoadPart(ctx, path, counting{c, &sends[c.Rank()]})
		if err != nil {
			return err
		}
		defer part.Close()
		return errors.Join(part.Configure(fmm.RunOptions{OwnNear: true}), sameBits(p, c.Rank(), part, want, in, false))
	})...)
	if transfers := (sends[0] + sends[1]) / 2; err != nil || transfers <= planned { // of two products
		t.Errorf("%d messages took %d transfers on the levels %+v, error %v", planned, transfers, p.Info().Levels, err)
	}
}

func TestClosedPartsStillMoveVectors(t *testing.T) {
	whole, back := fmm.Fields{Scalar: clouds.Normal(300, 1)}, fmm.Fields{Scalar: make([]complex128, 300)}
	err := errors.Join(onParts(t, build(t, clouds.Sphere(300), 1, fmm.Options{Ranks: 3}), func(_ int, part *fmm.Part) error {
		part.Close()
		rows, err := part.Scatter(ctx, whole, fmm.AtSources)
		if refusal := part.Apply(ctx, slices.Clone(rows.Scalar), rows.Scalar); !errors.Is(refusal, fmm.ErrClosed) {
			t.Errorf("a product on a closed part: %v", refusal)
		}
		return errors.Join(err, part.Gather(ctx, back, rows, fmm.AtSources))
	})...)
	if err != nil || !slices.Equal(back.Scalar, whole.Scalar) {
		t.Errorf("the vector has changed, or %v", err)
	}
}
