package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/fmmplan/fmm/bem"
)

// readReference reads the V and H files of a case of the suite, whose rows hold
// a frequency, θ, φ and a cross section in dBsm.
func readReference(dir, name string) (frequency float64, curve []bem.CrossSection, err error) {
	for _, polarisation := range []string{"V", "H"} {
		path := filepath.Join(dir, "ref_rcs."+name+"."+polarisation+".txt")
		data, err := os.ReadFile(path)
		if err != nil {
			return 0, nil, err
		}
		rows := strings.Split(strings.TrimSpace(string(data)), "\n")
		if polarisation == "H" && len(rows) != len(curve) {
			return 0, nil, fmt.Errorf("%s has %d rows, and the V file %d", path, len(rows), len(curve))
		}
		for i, row := range rows {
			var d bem.Direction
			var decibels float64
			if _, err := fmt.Sscan(row, &frequency, &d.Theta, &d.Phi, &decibels); err != nil {
				return 0, nil, fmt.Errorf("%s: line %d: %w", path, i+1, err)
			}
			if sigma := math.Pow(10, decibels/10); polarisation == "V" {
				curve = append(curve, bem.CrossSection{Direction: d, VV: sigma})
			} else {
				curve[i].HH = sigma
			}
		}
	}
	return frequency, curve, nil
}

// score is the suite's measure for V and for H: the mean difference in dB,
// after raising both curves to 80 dB below the reference's peak.
func score(curve, reference []bem.CrossSection) (scores [2]float64) {
	for p := range scores {
		level := func(c bem.CrossSection) float64 { return bem.Decibels([2]float64{c.VV, c.HH}[p]) }
		floor := math.Inf(-1)
		for _, c := range reference {
			floor = max(floor, level(c)-80)
		}
		for i, c := range reference {
			scores[p] += math.Abs(max(level(curve[i]), floor)-max(level(c), floor)) / float64(len(reference))
		}
	}
	return scores
}
