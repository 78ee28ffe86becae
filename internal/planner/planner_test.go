package planner

import (
	"context"
	"slices"
	"testing"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plan"
)

func choose(t *testing.T, points [][3]float64, k complex128, eps float64, costs plan.Costs) *plan.Layout {
	t.Helper()
	problem := &plan.Problem{Sources: points, K: k, Tol: eps, RHS: 1}
	method, err := Choose(context.Background(), Request{Problem: problem, Costs: costs, Eps: eps})
	if err != nil {
		t.Fatal(err)
	}
	layouts, err := plan.Layouts(problem, method)
	if err != nil {
		t.Fatal(err)
	}
	return layouts[0]
}

func count(l *plan.Layout) (work plan.Work) {
	for _, task := range l.Whole() {
		w := l.Work(task, 1)
		work.Add(&w, 1)
	}
	return work
}

func TestMethodFollowsTheCosts(t *testing.T) {
	points := clouds.Sphere(10000)
	with := func(factor float64, units ...plan.Unit) plan.Work {
		costs := costmodel.Prior()
		for _, u := range units {
			costs[u] *= factor
		}
		return count(choose(t, points, 12, 1e-3, costs))
	}
	usual := with(1)
	if w := with(0.05, plan.UnitPair32, plan.UnitShort32, plan.UnitTerm32); w[plan.UnitTerm32] < 2*usual[plan.UnitTerm32] {
		t.Error("cheap pairs do not make the leaves larger")
	}
	if w := with(100, plan.UnitDiagonal32); w[plan.UnitDiagonal32] > usual[plan.UnitDiagonal32]/4 || w[plan.UnitDense32] == 0 {
		t.Error("dear plane waves do not give way to dense levels")
	}
}

func TestPrecisionFollowsTheAccuracy(t *testing.T) {
	for eps, double := range map[float64]bool{1e-3: false, 1e-7: true} {
		l := choose(t, clouds.Sphere(10000), 25, eps, costmodel.Prior())
		if l.Method.Double != double || slices.Contains(l.Exact, !double) {
			t.Errorf("eps %g: float64 fields %t, or near groups in the other precision", eps, l.Method.Double)
		}
	}
}

// Predicted time for each point stays level as the points grow fourfold at a fixed wavenumber.
func TestCostIsNearLinear(t *testing.T) {
	costs := costmodel.Prior()
	for _, cloud := range clouds.All() {
		if cloud.Name == "sparse" || testing.Short() && cloud.Name != "cluster" {
			continue
		}
		const n = 5000
		k := complex(min(cloud.K(n), 100*cloud.K(n)/cloud.K(100)), 0)
		small, large := Nanos(choose(t, cloud.Points(n), k, 4e-4, costs), &costs, false), Nanos(choose(t, cloud.Points(4*n), k, 4e-4, costs), &costs, false)
		if large > 4*1.5*small {
			t.Errorf("%s: %.3g ns for %d points and %.3g for four times as many", cloud.Name, small, n, large)
		}
	}
}
