package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/plan/diff"
	"github.com/fmmplan/fmm/plan/trace"
)

func diffCommand() *cobra.Command {
	var asJSON bool
	var page string
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare two plans or traces, in any pairing",
		Example: `  fmmplan diff coarse.plan fine.plan
  fmmplan diff sphere.plan run.json --html diff.html`,
		Args: cli.Args("A", "B"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := cli.CheckOutputs(args, page); err != nil {
				return err
			}
			report, err := cli.Await(cmd.Context(), func() (*diff.Report, error) { return compareFiles(args[0], args[1]) })
			if err != nil {
				return err
			}
			switch page {
			case "":
			case "-":
				err = report.WriteHTML(cmd.OutOrStdout())
			default:
				err = atomicfile.Write(page, report.WriteHTML)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return cli.JSON(cli.Results(cmd, page), report)
			}
			return report.WriteText(cli.Results(cmd, page))
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&page, "html", "", "also write a page with Gantt charts to `FILE`")
	return cmd
}

func compareFiles(pathA, pathB string) (*diff.Report, error) {
	a, err := loadSchedule(pathA)
	if err != nil {
		return nil, err
	}
	b, err := loadSchedule(pathB)
	if err != nil {
		return nil, err
	}
	return diff.Compare(pathA, a, pathB, b), nil
}

// loadSchedule reads a trace, or a plan as its prediction.
func loadSchedule(path string) (*trace.Trace, error) {
	if t, err := trace.Load(path); !errors.Is(err, trace.ErrNotTrace) {
		return t, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe cannot be read again
		return nil, fmt.Errorf("%s: not a trace, and a plan must be given as a regular file", path)
	}
	p, err := fmm.Load(path)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	t, err := p.PredictedTrace()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}
