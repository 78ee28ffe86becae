package main

import (
	"math"
	"strings"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/internal/cli"
)

const maxDirections = 1_000_000

// angles reads one angle, or FROM:TO:STEP with both ends included.
func angles(flag, text string) ([]float64, error) {
	if !strings.Contains(text, ":") {
		return numbers(flag, text, "ANGLE", ":")
	}
	v, err := numbers(flag, text, "FROM:TO:STEP", ":")
	if err != nil {
		return nil, err
	}
	from, to, step := v[0], v[1], v[2]
	if from == to {
		return v[:1], nil
	}
	steps := (to - from) / step
	if step == 0 || steps < 0 {
		return nil, cli.Usagef("--%s %s: steps of %g never lead from %g to %g", flag, text, step, from, to)
	}
	if steps >= maxDirections {
		return nil, cli.Usagef("--%s %s has more than %d angles", flag, text, maxDirections)
	}
	list := make([]float64, int(math.Floor(steps+1e-6))+1)
	for i := range list {
		list[i] = math.Round((from+float64(i)*step)*1e9)/1e9 + 0 // 0.3, not 0.30000000000000004; 0, not -0
	}
	return list, nil
}

// grid returns every pair of angles, φ running fastest.
func grid(theta, phi string) ([]bem.Direction, error) {
	thetas, err := angles("theta", theta)
	if err != nil {
		return nil, err
	}
	phis, err := angles("phi", phi)
	if err != nil {
		return nil, err
	}
	if len(thetas)*len(phis) > maxDirections {
		return nil, cli.Usagef("--theta and --phi give more than %d directions", maxDirections)
	}
	var directions []bem.Direction
	for _, t := range thetas {
		for _, p := range phis {
			directions = append(directions, bem.Direction{Theta: t, Phi: p})
		}
	}
	return directions, nil
}
