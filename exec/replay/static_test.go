package replay

import (
	"slices"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

func TestWaitsArePruned(t *testing.T) {
	b := newBuilder()
	first, second, third := b.add(0), b.add(0), b.add(0)
	own := b.add(1, first, second) // waits for the second only
	b.add(1, first, own)           // implied by the lane's order
	b.add(1, third)
	s := newStatic(b.pass.Slots, &b.graph, 2, false)
	counter := s.lanes[0].counter
	if l := &s.lanes[1]; !slices.Equal(l.waits, []wait{{counter, 2}, {counter, 3}}) || !slices.Equal(l.needs, []int32{1, 1, 2}) {
		t.Errorf("waits %v, needs %v", l.waits, l.needs)
	}
}

// expect drives a policy by hand, one take after another.
func expect(t *testing.T, got int, want int32) {
	t.Helper()
	if got != int(want) {
		t.Fatalf("took %d, want %d", got, want)
	}
}

func TestStaticPrefersLaneThenFloatingThenRescue(t *testing.T) {
	b := newBuilder()
	slow, behind := b.add(1), b.add(1)
	near := b.add(plan.Floating)
	own, last := b.add(0), b.add(0, slow)
	s := newStatic(b.pass.Slots, &b.graph, 2, false)
	s.reset()
	expect(t, s.take(1, 0), slow)
	for _, task := range []int32{own, near} {
		expect(t, s.take(0, 0), task)
		s.finish(0, int(task))
	}
	expect(t, s.take(0, patience-1), blocked)
	expect(t, s.take(0, patience), behind)
	s.finish(0, int(behind))
	expect(t, s.take(0, patience), blocked)
	s.finish(1, int(slow))
	expect(t, s.take(0, 0), last)
	expect(t, s.take(1, 0), exhausted)
}

func TestNobodyWaitsForAnAbsentWorker(t *testing.T) {
	b := newBuilder()
	first := b.add(1)
	b.add(0, first)
	s := newStatic(b.pass.Slots, &b.graph, 2, false)
	for range 2 {
		s.reset()
		expect(t, s.take(0, 0), blocked)
		expect(t, s.take(0, 1), first)
		expect(t, s.take(1, 0), blocked)
	}
}

// A wait pruned in favour of an earlier task's must still hold when that task
// was rescued without its own wait being met.
func TestRescueKeepsPrunedWaits(t *testing.T) {
	b := newBuilder()
	slow, behind := b.add(1), b.add(1)
	first, second := b.add(0, behind), b.add(0, slow)
	s := newStatic(b.pass.Slots, &b.graph, 2, false)
	s.reset()
	expect(t, s.take(1, 0), slow)
	for _, task := range []int32{behind, first} {
		expect(t, s.take(0, patience), task)
		s.finish(0, int(task))
	}
	expect(t, s.take(0, patience), blocked)
	s.finish(1, int(slow))
	expect(t, s.take(0, 0), second)
}

func TestDynamicFollowsPriorityAndData(t *testing.T) {
	b := newBuilder()
	left, right := b.add(0), b.add(1)
	leaf := b.add(0, right)
	urgent := b.add(0, right)
	b.add(0, urgent)
	for e := range b.graph.Bytes {
		b.graph.Bytes[e] = 1 << 20
	}
	d := newDynamic(b.pass.Slots, &b.graph, 2)
	d.reset()
	expect(t, d.take(0, 0), left)
	expect(t, d.take(1, 0), right)
	d.finish(0, int(left))
	d.finish(1, int(right))
	if n := d.queues[1].size.Load(); n != 2 {
		t.Fatalf("%d of 2 tasks stayed with their input", n)
	}
	expect(t, d.take(1, 0), urgent)
	expect(t, d.take(0, 0), leaf)
}
