// Command fmmplan builds and examines plans for the Helmholtz multipole
// product. The command fmmexec replays them.
package main

import (
	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
)

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fmmplan",
		Short: "Plan the product v = G u, with G(x, y) = exp(ik|x-y|) / (4 pi |x-y|)",
	}
	root.AddCommand(buildCommand(), calibrateCommand(), diffCommand(), showCommand(), simulateCommand())
	return root
}
