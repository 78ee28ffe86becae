package schedule

import (
	"testing"

	"github.com/fmmplan/fmm/plan"
)

// With as much near work as far, a small problem needs no field to change cores.
func TestSmallFarFieldsStayOnOneCore(t *testing.T) {
	b := newBuilder(1)
	load := b.stage(plan.Load, 0, 1, plan.UnitPoint, 5e3, 0)
	up := b.stage(plan.Aggregate, 2, 6, plan.UnitWave32, 20e3, 0, load)
	across := b.stage(plan.Translate, 2, 6, plan.UnitDiagonal32, 20e3, 6, up)
	far := b.stage(plan.Disaggregate, 2, 6, plan.UnitWave32, 20e3, 6, across)
	near := b.stage(plan.Near, 0, 24, plan.UnitPair32, 20e3, 0, load)
	b.stage(plan.Store, 0, 1, plan.UnitPoint, 5e3, 0, far, near)
	m, err := cpuPlatform(2).Machine(1, 2)
	if err != nil {
		t.Fatal(err)
	}
	s, err := Plan(&b.Problem, m)
	if err != nil {
		t.Fatal(err)
	}
	for i, slot := range s.Slots {
		if op := s.Tasks[i].Op; op < plan.Near && slot.Lane != 0 {
			t.Errorf("a %v task is on lane %d", op, slot.Lane)
		}
	}
	if bound := s.Bound.Makespan(); s.Makespan() > bound+bound/10 {
		t.Errorf("%d ns against a bound of %d", s.Makespan(), bound)
	}
}
