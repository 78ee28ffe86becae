package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/atomicfile"
)

// CheckOutputs is called before long work. It refuses an output that cannot be
// written, or that would replace an input or another output. It skips empty
// names and "-".
func CheckOutputs(inputs []string, outputs ...string) error {
	isFile := func(path string) bool { return path != "" && path != "-" }
	for i, output := range outputs {
		if !isFile(output) {
			continue
		}
		for _, input := range inputs {
			if isFile(input) && atomicfile.SameFile(output, input) {
				return fmt.Errorf("the output %s would overwrite the input %s; choose another name", output, input)
			}
		}
		for _, other := range outputs[:i] {
			if isFile(other) && atomicfile.SameFile(output, other) {
				return fmt.Errorf("the outputs %s and %s are the same file", other, output)
			}
		}
		if err := atomicfile.Probe(output); err != nil {
			return err
		}
	}
	return nil
}

// Results is where a command prints its results: standard output, unless one of
// its output files goes there.
func Results(cmd *cobra.Command, outputs ...string) io.Writer {
	for _, path := range outputs {
		if path == "-" || path == "/dev/stdout" || path == "/dev/fd/1" {
			return cmd.ErrOrStderr()
		}
	}
	return cmd.OutOrStdout()
}
