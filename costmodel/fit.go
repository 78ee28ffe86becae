package costmodel

import (
	"math"
	"slices"
	"strconv"

	"github.com/fmmplan/fmm/plan"
)

// Sample is the measured time of some work.
type Sample struct {
	Work  plan.Work
	Nanos float64
}

const (
	scatter   = 0.15 // the relative residual beyond which a sample's pull stops growing
	preempted = 3    // a sample this many times slower than the fit was interrupted
	floor     = 0.02 // no cost falls below this part of its rescaled prior
)

// Fit gives the costs that best explain the samples.
//
// It minimises Huber's loss of the relative errors, so that interrupted tasks
// barely move it, with a weak pull towards the prior rescaled to the samples'
// speed, which settles the units that the samples lack or cannot tell apart.
// Timings scatter upwards, so a robust fit is too fast on average: the result
// is scaled to match the total time of all but the interrupted samples.
// Costs are never negative, and are rounded to four digits.
func Fit(prior plan.Costs, samples []Sample) plan.Costs {
	var ratios []float64
	samples = slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool {
		r := s.Nanos / prior.Time(&s.Work)
		if !(s.Nanos > 0 && r > 0) || math.IsInf(r, 0) {
			return true
		}
		ratios = append(ratios, r)
		return false
	})
	if len(samples) == 0 {
		return prior
	}
	slices.Sort(ratios)
	for u := range prior {
		prior[u] *= ratios[(len(ratios)-1)/2]
	}

	costs := prior
	const rounds = 30
	for round := range rounds {
		// Until the fit has settled, a slow sample may just be a unit that the prior underrates.
		if round == 2*rounds/3 {
			samples = uninterrupted(&costs, samples)
		}
		costs = reweightedStep(&prior, costs, samples)
	}

	var measured, predicted float64
	for i := range samples {
		measured += samples[i].Nanos
		predicted += costs.Time(&samples[i].Work)
	}
	for u, c := range costs {
		costs[u], _ = strconv.ParseFloat(strconv.FormatFloat(c*measured/predicted, 'e', 3, 64), 64)
	}
	return costs
}

// uninterrupted drops the samples that are far slower than predicted, unless that is all of them.
func uninterrupted(costs *plan.Costs, samples []Sample) []Sample {
	kept := slices.DeleteFunc(slices.Clone(samples), func(s Sample) bool { return s.Nanos > preempted*costs.Time(&s.Work) })
	if len(kept) == 0 {
		return samples
	}
	return kept
}

// reweightedStep solves one bounded least-squares problem, with weights taken
// from the present costs. The unknowns are the costs over their priors.
func reweightedStep(prior *plan.Costs, costs plan.Costs, samples []Sample) plan.Costs {
	var mean float64
	for i := range samples {
		mean += costs.Time(&samples[i].Work) / float64(len(samples))
	}
	var gram [plan.NumUnits][plan.NumUnits]float64
	var rhs, x, row [plan.NumUnits]float64
	for i := range samples {
		s := &samples[i]
		t := costs.Time(&s.Work)
		// Long tasks count for more, but short ones must still fix the overheads.
		weight := math.Sqrt(t/mean) * min(1, scatter/math.Abs(s.Nanos/t-1))
		for u := range row {
			row[u] = s.Work[u] * prior[u] / t
		}
		for u, a := range row {
			if a == 0 {
				continue
			}
			rhs[u] += weight * a * s.Nanos / t
			for v, b := range row {
				gram[u][v] += weight * a * b
			}
		}
	}
	// The pull grows with the samples because the model's own error does not average out.
	pull := 0.005 + 5e-5*float64(len(samples))
	for u := range x {
		x[u] = 1
		if prior[u] > 0 {
			x[u] = costs[u] / prior[u]
		}
		w := pull / (x[u] * max(x[u], 1)) // close to a pull on the logarithm
		gram[u][u] += w
		rhs[u] += w
	}
	for range 200 { // projected Gauss-Seidel
		for u := range x {
			residual := rhs[u]
			for v := range x {
				residual -= gram[u][v] * x[v]
			}
			x[u] = max(floor, x[u]+residual/gram[u][u])
		}
	}
	for u := range x {
		costs[u] = x[u] * prior[u]
	}
	return costs
}
