package schedule

import (
	"math"
	"slices"

	"github.com/fmmplan/fmm/plan"
)

// A search tries recipes and keeps the best.
type search struct {
	*model
	bound Bound

	noises []stretch // under which layouts are judged; a nil one is calm

	recipe recipe // the last that was the best
	layout layout
	score  float64
}

// addNoise has layouts judged under noise from now on: one that is tight at
// the predicted times can be the slower one in practice.
func (s *search) addNoise() {
	s.noises = nil
	// Few tasks average less noise away, and are quick to replay.
	for i := range uint64(min(6, 1+60_000/(s.n+1))) {
		s.noises = append(s.noises, s.disturbance(Options{Noise: 0.1, Seed: ^i}))
	}
}

// judge scores a layout by the mean time of its replays.
func (s *search) judge(l layout) (score float64) {
	for _, noise := range s.noises {
		score += float64(s.replay(l, false, noise).now) / float64(len(s.noises))
	}
	return score
}

// keep takes a layout if its score is the best so far even when multiplied by the handicap.
func (s *search) keep(l layout, handicap float64) bool {
	score := s.judge(l)
	better := s.layout.lane == nil || handicap*score < s.score
	if better {
		s.layout, s.score = l, score
	}
	return better
}

func (s *search) try(r recipe, handicap float64) {
	if s.keep(s.list(r), handicap) {
		s.recipe = r
	}
}

// imitate tries what run-time schedulers would do at the predicted times, with
// the near tasks that they leave to the CPUs set afloat.
func (s *search) imitate(policy Policy, handicap float64) {
	urgency := s.upward(s.fastest)
	for _, tn := range s.tunings(policy) {
		run := s.deal(tn, urgency, nil)
		l := layout{run.started, make([]int32, s.n)}
		for t, slot := range run.slots {
			if l.lane[t] = slot.Lane; s.Tasks[t].Op == plan.Near && !s.isGPU(slot.Lane) {
				l.lane[t] = plan.Floating
			}
		}
		s.keep(l, handicap)
	}
}

// within reports whether the best score exceeds the bound by at most this part of it.
func (s *search) within(excess float64) bool {
	return s.score <= (1+excess)*float64(s.bound.Makespan())
}

// uniform plans for CPUs alone. The simulation knows nothing of caches, so the
// local order is given up only for a clear gain.
func (s *search) uniform() {
	s.noises = []stretch{nil}
	sides := s.cpuSides()
	if s.try(s.byLocality(sides), 1); s.within(0.01) {
		return
	}
	s.addNoise()
	s.score = s.judge(s.layout)
	s.try(s.byUpwardRank(sides), 1.005)
	if !s.within(0.02) {
		s.imitate(Dynamic, 1.005)
	}
}

// mixed plans for CPUs and GPUs. Nothing makes up for a late GPU as filler
// does for a late core, so all plans are judged under noise.
func (s *search) mixed() {
	s.addNoise()
	try := func(r recipe, reach float64) {
		r.reach = reach
		s.try(r, 1)
	}
	var seen [][]side
	share := func(sides []side) {
		if !slices.ContainsFunc(seen, func(old []side) bool { return slices.Equal(old, sides) }) {
			seen = append(seen, sides)
			try(s.byUpwardRank(sides), 0.96)
		}
	}

	if len(s.ForGPU) == int(s.n) {
		sides := s.cpuSides()
		for t, meant := range s.ForGPU {
			if meant && len(s.gpus[s.rank[t]]) > 0 {
				sides[t] = onGPU
			}
		}
		share(sides)
	}

	// A GPU waits for inputs from the CPUs, so it can seldom be given its whole share of the far field.
	lists := s.bySpeedup()
	for _, load := range []float64{0.95, 0.8, 0.6, 0.3} {
		share(s.allot(lists, load))
	}
	if !s.within(0.01) {
		// Devices that divide the tree by place exchange only what lies along the border.
		for _, load := range []float64{1, 0.85} {
			try(s.byLocality(s.allot(s.byPlace(), load)), 0.96)
		}
		// With the whole far field on the GPUs, only charges and potentials cross the links.
		for i, tasks := range lists {
			lists[i] = slices.DeleteFunc(tasks, func(t int32) bool { return s.Tasks[t].Op == plan.Near })
		}
		share(s.allot(lists, math.MaxFloat32))

		free := s.cpuSides()
		share(slices.Clone(free))
		for t := range free {
			if free[t] == onCPU {
				free[t] = onEither
			}
		}
		share(free)
	}

	if s.recipe.home == nil {
		try(s.byLocality(s.recipe.sides), s.recipe.reach)
	} else {
		try(s.byUpwardRank(s.recipe.sides), s.recipe.reach)
	}
	for _, reach := range []float64{0.99, 0.9} {
		try(s.recipe, reach)
	}
	if !s.within(0.01) {
		try(s.byLocality(s.cpuSides()), 0)
		s.imitate(Dynamic, 1)
		s.imitate(Steal, 1)
	}
}
