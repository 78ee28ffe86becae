// Command simulated compares the static schedule with run-time policies on the
// example platforms. It builds real plans, but every time that it prints comes
// from the simulator: nothing is measured.
package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plans"
	"github.com/fmmplan/fmm/schedule"
)

// A study is one problem on several platforms.
type study struct {
	platforms    []string
	points, runs int
	noise        float64
}

func main() { cli.Main(command()) }

func command() *cobra.Command {
	var s study
	cmd := &cobra.Command{
		Use:   "simulated",
		Short: "Simulate static and dynamic schedules of a sphere on the example platforms",
		Args:  cli.Args(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.platforms, "platforms", []string{"node-64", "averell-1gpu", "averell-2gpu"}, "names of files in plans/")
	cli.Positive(flags, &s.points, "points", 1_000_000, "points on the sphere, ten to a wavelength")
	cli.Positive(flags, &s.runs, "runs", 10, "noisy runs to average")
	flags.Float64Var(&s.noise, "noise", 0.1, "standard deviation of each task's time over its prediction")
	return cmd
}

func (s *study) run(ctx context.Context, w io.Writer) error {
	k := math.Sqrt(math.Pi*float64(s.points)) / 10
	fmt.Fprintf(w, "SIMULATED, not measured: a sphere of %d points, k = %.4g, tolerance %g.\n", s.points, k, fmm.DefaultTol)
	fmt.Fprintf(w, "Each time is followed by its excess over the lower bound. Noisy times are means of %d runs.\n\n", s.runs)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "platform\ttasks\terror\tnoise\tbound")
	for policy := range schedule.NumPolicies {
		fmt.Fprintf(table, "\t%v", policy)
	}
	fmt.Fprintln(table)
	for _, name := range s.platforms {
		if err := s.platform(ctx, table, name, k); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return table.Flush()
}

// platform plans for one platform and writes its rows, without and with noise.
func (s *study) platform(ctx context.Context, w io.Writer, name string, k float64) error {
	platform, err := plans.Platform(name)
	if err != nil {
		return err
	}
	machine, err := platform.Machine(0, 0)
	if err != nil {
		return err
	}
	p, err := fmm.Build(ctx, clouds.Sphere(s.points), complex(k, 0), fmm.Options{Platform: platform})
	if err != nil {
		return err
	}
	defer p.Close()
	problem, pass, err := p.Problem()
	if err != nil {
		return err
	}
	bound, err := schedule.LowerBound(problem, machine)
	if err != nil {
		return err
	}
	least := float64(bound.Makespan())
	for _, noise := range []float64{0, s.noise} {
		fmt.Fprintf(w, "%s\t%d\t%.1e\t%g%%\t%s", name, len(pass.Tasks), p.Info().MeasuredError, 100*noise, spell.Seconds(least/1e9))
		for policy := range schedule.NumPolicies {
			if policy == schedule.Fixed && len(platform.Node.GPUs()) == 0 {
				fmt.Fprint(w, "\t-")
				continue
			}
			sum, err := schedule.Repeat(ctx, problem, machine, schedule.Options{Policy: policy, Pass: pass, Noise: noise, Seed: 1}, s.runs)
			if err != nil {
				return err
			}
			fmt.Fprintf(w, "\t%s %+.2f%%", spell.Seconds(sum.Mean/1e9), 100*(sum.Mean/least-1))
		}
		fmt.Fprintln(w)
	}
	return nil
}
