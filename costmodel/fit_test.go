package costmodel

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

func TestFitRecoversCostsDespiteInterruptions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	truth := Prior()
	for u := range truth {
		truth[u] *= 2
	}
	truth[plan.UnitWave32] *= 6
	truth[plan.UnitDense64] /= 3
	units := []plan.Unit{plan.UnitWave32, plan.UnitDense64, plan.UnitDiagonal32, plan.UnitResample32, plan.UnitPair32}
	var samples []Sample
	var total plan.Work
	var undisturbed float64
	for i := range 1000 {
		var s Sample
		u := units[i%len(units)]
		s.Work[plan.UnitTask], s.Work[u] = 1, math.Pow(100, random.Float64())*2e3/truth[u]
		s.Work[plan.UnitTerm32] = s.Work[plan.UnitPair32] // never seen apart
		s.Nanos = truth.Time(&s.Work) * (0.9 + 0.1*random.ExpFloat64())
		total.Add(&s.Work, 1)
		if undisturbed += s.Nanos; random.IntN(20) == 0 {
			s.Nanos += 4e6
		}
		samples = append(samples, s)
	}
	got := Fit(Prior(), samples)
	for u := range plan.NumUnits {
		if math.Abs(got[u]/truth[u]-1) > 0.1 {
			t.Errorf("%v costs %g, want %g", u, got[u], truth[u])
		}
	}
	if bias := got.Time(&total)/undisturbed - 1; math.Abs(bias) > 0.01 {
		t.Errorf("the total is off by %.1f%%", 100*bias)
	}
}

func TestFitOfDegenerateSamples(t *testing.T) {
	one := plan.Work{plan.UnitPair32: 1e6}
	useless := []Sample{{}, {Nanos: 5}, {one, 0}, {one, -1}, {one, math.NaN()}, {one, math.Inf(1)}}
	if got := Fit(Prior(), useless); got != Prior() {
		t.Errorf("useless samples give %v", got)
	}
	// More work in less time would take a negative cost to explain.
	more := plan.Work{plan.UnitPair32: 1e6, plan.UnitBox: 1e4}
	for u, cost := range Fit(Prior(), []Sample{{one, 5e5}, {more, 3e5}}) {
		if !(cost > 0) {
			t.Errorf("%v costs %g", plan.Unit(u), cost)
		}
	}
}
