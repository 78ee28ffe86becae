// Command fmmexec replays the plans that fmmplan builds.
package main

import (
	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
)

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fmmexec",
		Short: "Replay a plan of the product v = G u, with G(x, y) = exp(ik|x-y|) / (4 pi |x-y|)",
	}
	root.AddCommand(applyCommand(), demoCommand())
	return root
}
