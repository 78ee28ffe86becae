package schedule

import (
	"context"
	"fmt"

	"github.com/fmmplan/fmm/costmodel"
)

// Summary describes several simulated runs of one policy. Times are in nanoseconds.
type Summary struct {
	Mean, Min, Max float64 // of the makespan
	First          *Run
}

// Repeat simulates p with the seeds opt.Seed, opt.Seed+1 and so on. Without
// noise all runs are alike, and it makes only one.
func Repeat(ctx context.Context, p *Problem, m *costmodel.Machine, opt Options, runs int) (Summary, error) {
	var s Summary
	if runs < 1 {
		return s, fmt.Errorf("schedule: cannot simulate %d runs", runs)
	}
	if opt.Noise == 0 {
		runs = 1
	}
	for range runs {
		if err := ctx.Err(); err != nil {
			return Summary{}, err
		}
		run, err := Simulate(p, m, opt)
		if err != nil {
			return Summary{}, err
		}
		time := float64(run.Makespan)
		if s.First == nil {
			s.First, s.Min = run, time
		}
		s.Mean, s.Min, s.Max = s.Mean+time/float64(runs), min(s.Min, time), max(s.Max, time)
		opt.Seed++
	}
	return s, nil
}

// Carried sums the bytes that a run moves over the links of each tier: between
// the memories of a node, from nodes to their switches, and so on upwards.
// A transfer counts once, at the highest tier that it reaches.
func (r *Run) Carried(m *costmodel.Machine) []int64 {
	bytes := []int64{0}
	for _, t := range r.Transfers {
		tier := m.Distance(m.Spaces[t.From].Rank, m.Spaces[t.To].Rank)
		for len(bytes) <= tier {
			bytes = append(bytes, 0)
		}
		bytes[tier] += t.Bytes
	}
	return bytes
}
