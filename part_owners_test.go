package fmm_test

import (
	"bytes"
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

// scattered returns p with every task on boxes or groups given to a random rank.
func scattered(t *testing.T, p *fmm.Plan, seed uint64) *fmm.Plan {
	path, data := save(t, p)
	file, err := plan.Read(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	stages, err := file.Open()
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(seed, 1))
	for _, s := range stages {
		whole := s.Layout.Whole()
		stage := func(t plan.Task) int {
			return slices.IndexFunc(whole, func(w plan.Task) bool { return w.Op == t.Op && w.Level == t.Level })
		}
		tasks := slices.DeleteFunc(s.Tasks, func(t plan.Task) bool { return t.Op.IsMessage() })
		slices.SortStableFunc(tasks, func(a, b plan.Task) int { return cmp.Compare(stage(a), stage(b)) })
		for i := range tasks {
			if !tasks[i].Op.OnHost() {
				tasks[i].Rank = rng.Int32N(int32(file.Ranks))
			}
		}
		s.Tasks, s.Slots = s.Layout.Connect(tasks), nil
		for i, task := range s.Tasks {
			if s.Slots = append(s.Slots, plan.Slot{Lane: task.Rank}); task.Op == plan.Near {
				s.Slots[i].Lane = plan.Floating
			}
		}
	}
	var encoded bytes.Buffer
	if err := errors.Join(file.Write(&encoded), os.WriteFile(path, encoded.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if p, err = fmm.Load(path); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// A file may share its tasks in ways that the planner never would, and still open.
func TestAnyOwnersOnRanksGiveTheSameBits(t *testing.T) {
	const n = 1500
	for i, cloud := range clouds.All() {
		if testing.Short() && i%4 != 0 {
			continue
		}
		t.Run(cloud.Name, func(t *testing.T) {
			opt, points := fmm.Options{Ranks: 2 + i%5, Workers: 1, Tol: 1e-2}, cloud.Points(n)
			if i%3 == 1 {
				opt.Targets = cloud.Points(n / 2)
			}
			p := build(t, points, complex(cloud.K(n)*float64(1+i%2)/3, 0), opt)
			q, in := scattered(t, p, uint64(i)), fmm.Fields{Scalar: clouds.Normal(n, 1)}
			want := fmm.Fields{Scalar: make([]complex128, p.Info().Targets)}
			if err := errors.Join(onParts(t, q, func(rank int, part *fmm.Part) error { return sameBits(p, rank, part, want, in, false) })...); err != nil {
				t.Error(err)
			}
		})
	}
}
