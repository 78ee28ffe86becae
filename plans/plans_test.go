package plans

import (
	"math"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

func TestExamplesHaveTheirMachines(t *testing.T) {
	for _, c := range []struct {
		name              string
		ranks, cpus, gpus int
	}{
		{"zen3-2core", 0, 2, 0},
		{"node-64", 0, 64, 0},
		{"h100", 0, 15, 1},
		{"averell-1gpu", 0, 15, 1},
		{"averell-2gpu", 0, 14, 2},
		{"mirage", 8, 8 * 9, 8 * 3},
		{"mirage", 0, 64 * 9, 64 * 3},
	} {
		p, err := Platform(c.name)
		if err != nil {
			t.Fatal(c.name, err)
		}
		m, err := p.Machine(c.ranks, 0)
		if err != nil {
			t.Fatal(c.name, err)
		}
		if gpus := len(m.Spaces) - m.Ranks; gpus != c.gpus || len(m.Lanes) != c.cpus+c.gpus {
			t.Errorf("%s has %d lanes, %d of them GPUs", c.name, len(m.Lanes), gpus)
		}
	}
}

func TestAverellGivesTheThesisTimes(t *testing.T) {
	// The work of table 4.2a, and the totals of tables 4.3 and 4.4 without their shifts.
	work := plan.Work{
		plan.UnitDiagonal32: 2.616e9, plan.UnitPair32: 4.966e7, plan.UnitTerm32: 4.966e7,
		plan.UnitWave32: 1.12e8, plan.UnitResample32: 2.938e9,
	}
	for _, name := range []string{"averell-1gpu", "averell-2gpu"} {
		p, err := Platform(name)
		if err != nil {
			t.Fatal(err)
		}
		for want, costs := range map[float64]plan.Costs{59.41: p.CPUCosts(), 72.36: plan.Costs(p.Node.GPUs()[0].Costs)} {
			if got := costs.Time(&work) / 1e9; math.Abs(got/want-1) > 1e-3 {
				t.Errorf("%s: %.2f s, want %.2f", name, got, want)
			}
		}
	}
}
