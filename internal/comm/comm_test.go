package comm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
)

// exercise is what one rank does to any Comm. It ends with an Abort if abort is set.
func exercise(ctx context.Context, c Comm, abort bool) error {
	g, rank, size := Group{Comm: c}, c.Rank(), c.Size()
	next, previous := (rank+1)%size, (rank+size-1)%size

	// Messages keep their order within a tag, and tags are apart.
	lengths, tags := []int{100_000, 0, 7, 7}, []int{1, 1, 1, MaxTag}
	payload := func(from, i int) []byte { return bytes.Repeat([]byte{byte(16*from + i)}, lengths[i]) }
	got := make([][]byte, len(lengths))
	for i, j := range []int{3, 0, 1, 2} {
		got[j] = make([]byte, lengths[j])
		c.Send(i, next, tags[i], payload(rank, i))
		c.Receive(4+j, previous, tags[j], got[j])
	}
	var done []int
	for err := error(nil); len(done) < 8; {
		if done, err = c.Poll(done); err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	for i := range got {
		if slices.Sort(done); !bytes.Equal(got[i], payload(previous, i)) || done[i] != i || done[4+i] != 4+i {
			return fmt.Errorf("message %d is wrong, or the ids %v", i, done)
		}
	}

	values := []uint64{uint64(rank), uint64(size - rank)}
	if err := g.Max(ctx, values); err != nil || values[0] != uint64(size-1) || values[1] != uint64(size) {
		return fmt.Errorf("the maxima are %v: %v", values, err)
	}
	facts := []Fact{{Value: uint64(9 * (rank / (size - 1)))}}
	if err := g.Agree(ctx, nil, facts...); err != nil || facts[0].Value != 9 {
		return fmt.Errorf("the last rank's fact came as %v: %v", facts, err)
	}
	blamed := func(err error, origin int, reason string) error {
		if peer, _ := errors.AsType[*PeerError](err); rank == origin && fmt.Sprint(err) == reason || peer != nil && *peer == (PeerError{origin, reason}) {
			return nil
		}
		return fmt.Errorf("got %v, want %q from rank %d", err, reason, origin)
	}
	var own error
	if rank > 0 {
		own = errors.New("no file")
	}
	err := errors.Join(blamed(g.Agree(ctx, nil, Fact{uint64(1 + rank), "unlike"}), 0, "unlike"), blamed(g.Agree(ctx, own), 1, "no file"))
	if err != nil || !abort {
		return errors.Join(err, g.Agree(ctx, nil), c.Close())
	}
	if rank == 0 {
		for peer := 1; peer < size; peer++ {
			err = errors.Join(err, g.Get(ctx, peer, nil))
		}
		return errors.Join(err, blamed(g.Fail(errors.New("lost")), 0, "lost"))
	}
	if err = g.Put(ctx, 0, nil); err == nil {
		err = g.Get(ctx, 0, nil)
	}
	return blamed(err, 0, "lost")
}

func TestLocal(t *testing.T) {
	for _, size := range []int{2, 3, 7, 8} {
		var all sync.WaitGroup
		for _, c := range Local(size) {
			all.Go(func() {
				if err := exercise(t.Context(), c, size%2 == 1); err != nil {
					t.Errorf("rank %d of %d: %v", c.Rank(), size, err)
				}
			})
		}
		all.Wait()
	}
}

func TestNobodyWaitsForARankThatHasLeft(t *testing.T) {
	ends := Local(2)
	g := Group{Comm: ends[0]}
	if err := errors.Join(ends[1].Close(), g.Agree(t.Context(), nil)); !errors.As(err, new(*PeerError)) {
		t.Errorf("got %v", err)
	}
}
