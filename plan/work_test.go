package plan

import "testing"

func TestAGPUTakesDenseLeavesThroughCheckPoints(t *testing.T) {
	const leaves, points, checks, monomials = 10, 220, 72, 84 // of rank 44
	m := Meter{Method: &Method{Eps: 4e-4, Steep: true}, RHS: 1, In: 4, Out: 4}
	var cpu, gpu Work
	m.Leaves(&cpu, Level{Kind: Dense, Order: 44}, 0, leaves, points, false)
	m.GPU = true
	m.Leaves(&gpu, Level{Kind: Dense, Order: 44}, 0, leaves, points, false)
	const padded = points + 8*leaves
	if cpu[UnitShort32] != 0 || cpu[UnitTerm32] != padded*monomials*1.6 {
		t.Errorf("the CPU's work is %v", cpu)
	}
	if gpu[UnitShort32] != padded*checks*1.2 || gpu[UnitTerm32] != padded*checks*4.5 || gpu[UnitDense32] != leaves*4*checks*44 {
		t.Errorf("the GPU's work is %v", gpu)
	}
}

func TestAGPUTakesPairsWhole(t *testing.T) {
	for _, m := range []Meter{{RHS: 1, In: 4, Out: 4}, {RHS: 12, In: 1, Out: 1}} {
		var cpu, gpu Work
		m.Pairs(&cpu, 40, 500, 0.1, 1, 1e-4, false)
		m.GPU = true
		m.Pairs(&gpu, 40, 500, 0.1, 1, 1e-4, false)
		if gpu[UnitTerm32] != 12*40*500 || cpu[UnitTerm32] >= gpu[UnitTerm32] {
			t.Errorf("%+v: %g terms on a GPU and %g on a CPU", m, gpu[UnitTerm32], cpu[UnitTerm32])
		}
	}
}

func TestOnlyACPUUsesCoarseGridsAndOnlyIfThePlanAllows(t *testing.T) {
	for _, c := range []struct {
		coarse, gpu bool
		rings       float64
	}{{true, false, 10}, {true, true, 13}, {false, false, 13}} {
		var w Work
		m := Meter{Method: &Method{Eps: 4e-7, Coarse: c.coarse}, RHS: 1, In: 1, Out: 1, GPU: c.gpu}
		m.Leaves(&w, Level{Kind: Waves, Order: 13}, 4.7, 1, 30, true)
		if want := 30 * 8 * c.rings * c.rings; w[UnitWave32] != want {
			t.Errorf("%+v: %g waves, want %g", c, w[UnitWave32], want)
		}
	}
}
