// Command ranks measures products over MPI on this machine, and simulates them on a cluster.
package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
)

func main() {
	root := &cobra.Command{Use: "ranks", Short: "Benchmark plans for several ranks, on a sphere of ten points to a wavelength"}
	root.AddCommand(efficiencyCommand(), imbalanceCommand(), simulateCommand(), peakCommand())
	cli.Main(root)
}

// wavenumber gives ten points to a wavelength on the unit sphere.
func wavenumber(points int) complex128 { return complex(math.Sqrt(math.Pi*float64(points))/10, 0) }
