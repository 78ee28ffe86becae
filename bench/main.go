// Command bench measures the product's speed, error and memory.
//
// Speed is counted in pair-times per point: the median seconds of one product,
// divided by the number of points and by the time that one core takes for one
// term of the plain direct sum, both measured in the same run. A time counts
// only if its measured error is within the tolerance.
package main

import (
	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
)

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	root := tableCommand()
	root.CompletionOptions.DisableDefaultCmd = true
	root.AddCommand(frequencyCommand(), accuracyCommand(), smallCommand(), featuresCommand(), interfacesCommand(), toolsCommand(), stageCommand())
	return root
}
