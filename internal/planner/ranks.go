package planner

import (
	"slices"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/partition"
	"github.com/fmmplan/fmm/plan"
)

// Divide shares the passes of a problem among a machine's ranks, evenly if shares
// is nil. It returns nil for a machine of one rank.
func Divide(layouts []*plan.Layout, machine *costmodel.Machine, shares []float64) *partition.Division {
	if machine.Ranks == 1 {
		return nil
	}
	if shares == nil {
		shares = slices.Repeat([]float64{1}, machine.Ranks)
	}
	// Work weighs what it costs on the device that is best at it.
	costs := machine.Lanes[0].Costs
	for _, lane := range machine.Lanes {
		for u := range costs {
			costs[u] = min(costs[u], lane.Costs[u])
		}
	}
	d := partition.Divide(layouts, &costs, shares)
	d.Place(layouts[0], machine.Distance)
	return d
}
