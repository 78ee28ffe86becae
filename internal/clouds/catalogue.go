package clouds

import (
	"fmt"
	"math"
	"strings"
)

// Cloud is a named shape that can be sampled at any size.
type Cloud struct {
	Name string
	// Points returns exactly n points.
	Points func(n int) [][3]float64
	// K returns the natural wavenumber for n points: about 10 points per
	// wavelength where they are thinnest, except for "sparse", which is always
	// a thousand wavelengths across.
	K func(n int) float64
}

// tenPerWavelength is for points that share a length, area or volume evenly.
func tenPerWavelength(dimension, measure float64) func(int) float64 {
	return func(n int) float64 { return 2 * math.Pi / 10 * math.Pow(float64(n)/measure, 1/dimension) }
}

// All returns every cloud: the regular ones first, then the awkward ones.
func All() []Cloud {
	const sphere = 4 * math.Pi
	return []Cloud{
		{"sphere", Sphere, tenPerWavelength(2, sphere)},
		{"cube", Cube, tenPerWavelength(3, 1)},
		{"torus", Torus, tenPerWavelength(2, 11.84)},
		{"ellipsoid", Ellipsoid, tenPerWavelength(2, 3.97)},
		{"line", Line, tenPerWavelength(1, 1)},
		{"plate", Plate, tenPerWavelength(2, 1)},
		{"lattice", Lattice, tenPerWavelength(3, 1)},
		{"duplicates", Duplicates, tenPerWavelength(2, 2*sphere)},
		{"ulp-pairs", UlpPairs, tenPerWavelength(2, 2*sphere)},
		{"cluster", Cluster, tenPerWavelength(2, 2*sphere)},
		{"graded", Graded, tenPerWavelength(2, sphere*math.Log(1e4))},
		{"offset", Offset, tenPerWavelength(2, sphere)},
		{"nano", Nano, tenPerWavelength(2, sphere*1e-18)},
		{"two-bodies", TwoBodies, tenPerWavelength(2, 2*sphere)},
		{"sparse", Cube, func(int) float64 { return 2000 * math.Pi }},
	}
}

// Names lists the names of All.
func Names() []string {
	var names []string
	for _, c := range All() {
		names = append(names, c.Name)
	}
	return names
}

// ByName returns the cloud of that name.
func ByName(name string) (Cloud, error) {
	for _, c := range All() {
		if c.Name == name {
			return c, nil
		}
	}
	return Cloud{}, fmt.Errorf("no cloud is named %q; there are %s", name, strings.Join(Names(), ", "))
}
