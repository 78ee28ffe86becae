package replay

import (
	"context"
	"errors"
	"sync"
	"testing"
)

// postponer leaves every third task pending, and runs it in a later idle poll.
type postponer struct {
	*checker
	lock sync.Mutex
	held []int
	deaf bool // never end them
}

func (p *postponer) Do(worker, task int) error {
	if task%3 != 0 {
		return p.checker.Do(worker, task)
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.held = append(p.held, task)
	return ErrPending
}

func (p *postponer) Poll(worker int, idle bool, end func(int)) (Activity, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	last := len(p.held) - 1
	switch {
	case last < 0:
		return Quiet, nil
	case !idle || p.deaf:
		return Waiting, nil
	}
	task := p.held[last]
	p.held = p.held[:last]
	err := p.checker.Do(worker, task)
	end(task)
	return Worked, err
}

func TestPendingTasksEndInPolls(t *testing.T) {
	setProcs(t, 3)
	eachSchedule(t, func(t *testing.T, s Schedule) {
		for workers := 1; workers <= 3; workers++ {
			b := randomPass(uint64(workers), 300, 3)
			r := b.runner(t, Config{Schedule: s, Workers: workers, Pending: true})
			p := &postponer{checker: newChecker(b, r)}
			for p.round = 1; p.round <= 3; p.round++ {
				if err := r.Run(t.Context(), p, nil); err != nil {
					t.Fatal(err)
				}
				for task, round := range p.ended {
					if round != p.round {
						t.Fatalf("%d workers: task %d did not run", workers, task)
					}
				}
			}
		}
	})
}

func TestCancellationReachesPollingWorkers(t *testing.T) {
	eachSchedule(t, func(t *testing.T, s Schedule) {
		b := randomPass(1, 100, 2)
		r := b.runner(t, Config{Schedule: s, Pending: true})
		ctx, cancel := context.WithTimeout(t.Context(), 20*spinTime)
		defer cancel()
		p := &postponer{checker: newChecker(b, r), deaf: true}
		p.round = 1
		if err := r.Run(ctx, p, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v, want the context's error", err)
		}
	})
}
