package replay

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/fmmplan/fmm/plan"
)

func TestEveryTaskRunsOnceInOrder(t *testing.T) {
	setProcs(t, 8)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		for seed := range uint64(48) {
			b := randomPass(seed, []int{0, 1, 3, 40, 300, 2000}[seed%6], 1+int(seed%7))
			r := b.runner(t, Config{Schedule: s, Workers: int(seed % 5 * 2)})
			c := newChecker(b, r)
			c.extra = func(_, task int) error {
				if (task+c.round)%401 == 0 { // long enough for the others to rescue and park
					time.Sleep(2 * spinTime)
				}
				return nil
			}
			for range 4 {
				c.complete(t, r, nil)
			}
			r.Close()
		}
	})
}

func TestGOMAXPROCSMayChange(t *testing.T) {
	setProcs(t, 8)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		b := layeredPass(32, 6, 3, 8)
		r := b.runner(t, Config{Schedule: s})
		c := newChecker(b, r)
		for _, procs := range []int{8, 1, 3, 2, 8} {
			runtime.GOMAXPROCS(procs)
			clear(c.calls)
			c.complete(t, r, nil)
			for w := procs; w < r.Workers(); w++ {
				if c.calls[w] > 0 {
					t.Errorf("worker %d ran with GOMAXPROCS %d", w, procs)
				}
			}
		}
		c.extra = func(_, task int) error {
			if task == 40 {
				runtime.GOMAXPROCS(1)
			}
			return nil
		}
		c.complete(t, r, nil)
		runtime.GOMAXPROCS(8)
	})
}

func TestRecord(t *testing.T) {
	setProcs(t, 4)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		b := randomPass(5, 500, 4)
		r := b.runner(t, Config{Schedule: s})
		c := newChecker(b, r)
		record, ranOn := make([]plan.Slot, 500), make([]int32, 500)
		c.extra = func(worker, task int) error { ranOn[task] = int32(worker); return nil }
		c.complete(t, r, record)
		for task, slot := range record {
			if slot.Lane != ranOn[task] || slot.Start < 0 || slot.End < slot.Start {
				t.Fatalf("task %d ran on worker %d and is recorded as %v", task, ranOn[task], slot)
			}
			for _, p := range b.graph.Preds(task) {
				if record[p].End > slot.Start {
					t.Fatalf("task %d is recorded before its predecessor %d", task, p)
				}
			}
		}
		if r.Run(t.Context(), idle, record[1:]) == nil {
			t.Error("a short record was accepted")
		}
	})
}

func TestStoppedRunsDrainAndRecover(t *testing.T) {
	setProcs(t, 4)
	failure := errors.New("failure")
	var cancel context.CancelFunc
	var panicked *PanicError
	faults := []struct {
		cause func() error
		is    func(error) bool
	}{
		{func() error { return failure }, func(err error) bool { return err == failure }},
		{func() error { cancel(); return nil }, func(err error) bool { return err == context.Canceled }},
		{func() error { panic("boom") }, func(err error) bool { return errors.As(err, &panicked) && panicked.Value == "boom" }},
	}
	eachSchedule(t, func(t *testing.T, s Schedule) {
		b := layeredPass(8, 5, 8, 4)
		r := b.runner(t, Config{Schedule: s})
		c := newChecker(b, r)
		for victim := range 24 {
			fault := faults[victim%len(faults)]
			var ctx context.Context
			ctx, cancel = context.WithCancel(t.Context())
			var running atomic.Int32
			err := r.Run(ctx, bodyFunc(func(_, task int) error {
				running.Add(1)
				defer running.Add(-1)
				if task/8 == victim/8 {
					time.Sleep(time.Duration(task%3) * 2 * spinTime)
				}
				if task == victim {
					return fault.cause()
				}
				if task/8 == victim/8+1 {
					t.Errorf("task %d ran after its predecessor %d stopped the run", task, victim)
				}
				return nil
			}), nil)
			cancel()
			if !fault.is(err) || running.Load() != 0 {
				t.Fatalf("fault in task %d: error %v with %d tasks running", victim, err, running.Load())
			}
			c.complete(t, r, nil)
		}
	})
}

// One worker is held in a task until every task that does not depend on it has
// run, those later in its own lane included.
func TestAStalledWorkerHoldsUpOnlyItsTask(t *testing.T) {
	setProcs(t, 2)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		for held := range 2 {
			b := newBuilder()
			for i := range 400 {
				b.add(i % 2)
			}
			var others sync.WaitGroup
			others.Add(399)
			err := b.runner(t, Config{Schedule: s}).Run(t.Context(), bodyFunc(func(_, task int) error {
				if task == held {
					others.Wait()
				} else {
					others.Done()
				}
				return nil
			}), nil)
			if err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestRunDoesNotAllocate(t *testing.T) {
	setProcs(t, 2)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		r := layeredPass(16, 4, 2, 2).runner(t, Config{Schedule: s})
		record := make([]plan.Slot, 16*6)
		const runs = 500
		var before, after runtime.MemStats // testing.AllocsPerRun would leave one worker
		runtime.ReadMemStats(&before)
		for range runs {
			if err := r.Run(t.Context(), idle, record); err != nil {
				t.Fatal(err)
			}
		}
		runtime.ReadMemStats(&after)
		if n := after.Mallocs - before.Mallocs; n > runs/10 {
			t.Errorf("%d allocations in %d runs", n, runs)
		}
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func TestIdleRunnerParksAndLetsGo(t *testing.T) {
	setProcs(t, 4)
	goroutines := runtime.NumGoroutine()
	b := layeredPass(16, 4, 2, 4)
	r := b.runner(t, Config{})
	c := newChecker(b, r)
	c.complete(t, r, nil)
	body := weak.Make(c)
	eventually(t, "the helpers park", func() bool { return r.resting.count.Load() == 3 })
	eventually(t, "the body is collected", func() bool { runtime.GC(); return body.Value() == nil })
	r.Close()
	eventually(t, "the helpers end", func() bool { return runtime.NumGoroutine() <= goroutines })
	if err := r.Run(t.Context(), idle, nil); err != ErrClosed {
		t.Errorf("running after Close: %v", err)
	}
}

func TestConcurrentRunsTakeTurns(t *testing.T) {
	b := randomPass(1, 200, 2)
	r := b.runner(t, Config{})
	c := newChecker(b, r)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 50 {
				if err := r.Run(t.Context(), bodyFunc(func(worker, _ int) error { c.calls[worker]++; return nil }), nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	callers.Wait()
	if total := c.calls[0] + c.calls[1]; total != 4*50*200 {
		t.Errorf("%d tasks ran", total)
	}
}

func TestWorkers(t *testing.T) {
	oneLane := []plan.Slot{{Lane: 0, End: 1}, {Lane: plan.Floating, Start: 1, End: 5}, {Lane: plan.Floating, Start: 5, End: 9}}
	floatingSideBySide := []plan.Slot{{Lane: 0, End: 1}, {Lane: plan.Floating, Start: 1, End: 5}, {Lane: plan.Floating, Start: 1, End: 5}}
	fourLanes := []plan.Slot{{Lane: 3, End: 1}}
	for i, c := range []struct {
		slots []plan.Slot
		cfg   Config
		want  int
	}{
		{oneLane, Config{Workers: 8}, 1},
		{oneLane, Config{Workers: 8, Schedule: Steal}, 8},
		{floatingSideBySide, Config{Workers: 8}, 2},
		{fourLanes, Config{}, 4},
		{fourLanes, Config{Workers: 3}, 3},
	} {
		if got := c.cfg.workers(&plan.Pass{Slots: c.slots}); got != c.want {
			t.Errorf("case %d: %d workers, want %d", i, got, c.want)
		}
	}
}

func TestParseSchedule(t *testing.T) {
	for s := range Steal + 1 {
		if got, err := ParseSchedule(s.String()); got != s || err != nil {
			t.Errorf("%v parsed as %v, %v", s, got, err)
		}
	}
	if _, err := ParseSchedule("fastest"); err == nil {
		t.Error("an unknown name was accepted")
	}
}
