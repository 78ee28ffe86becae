// Command validate scores the solver against the Austin RCS Benchmark Suite and
// against series, and measures its time and memory.
//
//	go run ./bench/validate [--data DIR] [--plot FILE] [CASE...]
package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/bem/chart"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/peak"
	"github.com/fmmplan/fmm/internal/spell"
)

// outcome is what a case found.
type outcome struct {
	scores           [2]float64
	report           bem.Report
	curve, reference []bem.CrossSection
}

// trial is one case.
type trial struct {
	name, title string
	unit        string // of the scores, and what each is of
	limit       float64
	run         func(ctx context.Context, data string, options bem.Options) (outcome, error)
}

func main() {
	cli.CollectOften() // as fmmsolve does
	var data, plot, platform string
	var names []string
	for _, t := range trials {
		names = append(names, t.name)
	}
	root := &cobra.Command{
		Use:       "validate [CASE...]",
		Long:      "Scores the solver against reference curves. With no CASE it runs them all:\n  " + strings.Join(names, "\n  "),
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if plot != "" && len(args) != 1 {
				return cli.Usagef("--plot needs exactly one case")
			}
			var options bem.Options
			if platform != "" {
				var err error
				if options.Platform, err = costmodel.Read(platform); err != nil {
					return err
				}
			}
			var missed []string
			for _, t := range trials {
				if len(args) > 0 && !slices.Contains(args, t.name) {
					continue
				}
				passed, err := t.measure(cmd, data, plot, options)
				if err != nil {
					return fmt.Errorf("%s: %w", t.name, err)
				}
				if !passed {
					missed = append(missed, t.name)
				}
			}
			if len(missed) > 0 {
				return fmt.Errorf("over the limit: %s", strings.Join(missed, ", "))
			}
			return nil
		},
	}
	root.Flags().StringVar(&data, "data", "../shared/data", "`DIR` whose folder austin holds the suite's meshes and curves")
	root.Flags().StringVar(&plot, "plot", "", "draw the curve and its reference in `FILE`")
	root.Flags().StringVar(&platform, "platform", "", "plan for the machine in `FILE` instead of calibrating this one")
	cli.Main(root)
}

// measure runs a case and prints its line.
func (t trial) measure(cmd *cobra.Command, data, plot string, options bem.Options) (passed bool, err error) {
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	start, before := time.Now(), cpuSeconds()
	options.Progress = func(p bem.Progress) { progress.Report(p.Stage, p.Done, p.Total) }
	o, err := t.run(cmd.Context(), data, options)
	if err != nil {
		return false, err
	}
	progress.Stop()
	r, bytes := o.report, peak.Own()
	fmt.Fprintf(cmd.OutOrStdout(), "%s: %.3f / %.3f %s, limit %g\n", t.name, o.scores[0], o.scores[1], t.unit, t.limit)
	fmt.Fprintf(cmd.OutOrStdout(), "  %s, %d unknowns, %d points, %d solved, %d iterations, %d products, residual %.2g\n",
		r.Formulation, r.Unknowns, r.Points, r.Solved, r.Iterations, r.Products, r.Residual)
	fmt.Fprintf(cmd.OutOrStdout(), "  %.1f s, %.1f CPU s; the process's peak so far is %s, %.2f kB an unknown\n",
		time.Since(start).Seconds(), cpuSeconds()-before, spell.Bytes(bytes), float64(bytes)/1e3/float64(r.Unknowns))
	if plot != "" {
		format, err := chart.Format(plot)
		if err != nil {
			return false, err
		}
		if err := atomicfile.Write(plot, func(w io.Writer) error { return chart.Write(w, format, t.title, o.curve, o.reference) }); err != nil {
			return false, err
		}
	}
	return max(o.scores[0], o.scores[1]) <= t.limit, nil
}
