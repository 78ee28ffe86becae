package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
)

// manyPoints is the size from which the trees that the search discards are worth collecting early.
// For one rank it is four times that: a smaller plan peaks later, when its proof runs the whole product.
const manyPoints = 1 << 19

type buildFlags struct {
	wavenumber                cli.Wavenumber
	output, targets, platform string
	options                   fmm.Options
}

func buildCommand() *cobra.Command {
	var f buildFlags
	cmd := &cobra.Command{
		Use:   "build POINTS -k K -o PLAN",
		Short: "Plan the product for a point cloud and a wavenumber",
		Long: `Plan the product for a point cloud and a wavenumber, and prove the plan
against the direct sum. POINTS is a .npy array of shape (N,3), or text with
three columns.`,
		Example: `  fmmplan build points.npy -k 16.7 -o body.plan
  fmmplan build points.csv --freq 1000 --speed 343 --tol 1e-6 --dipoles --gradient -o body.plan`,
		Args: cli.Args("POINTS"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.wavenumber.Register(flags)
	cli.Tolerance(flags, &f.options.Tol)
	flags.StringVarP(&f.output, "output", "o", "", "write the plan to `PLAN`")
	flags.StringVar(&f.targets, "targets", "", "evaluate at these `POINTS` and not at the sources")
	flags.BoolVar(&f.options.Dipoles, "dipoles", false, "plan for dipole sources as well as charges")
	flags.BoolVar(&f.options.Gradient, "gradient", false, "plan for gradients as well as potentials")
	cli.Positive(flags, &f.options.RHS, "rhs", 1, "tune for batches of `N` right-hand sides; any number may be applied")
	cli.Positive(flags, &f.options.Workers, "workers", 0, "plan for `N` workers (default: the platform's cores)")
	cli.Positive(flags, &f.options.Ranks, "ranks", 0, "plan for `R` MPI ranks (default: the platform's nodes)")
	flags.StringVar(&f.platform, "platform", "", "plan for the machine in this platform `FILE` (default: this one)")
	return cmd
}

func (f *buildFlags) run(cmd *cobra.Command, points string) error {
	k, err := f.wavenumber.Value()
	if err != nil {
		return err
	}
	if f.output == "" || f.output == arrayio.Standard {
		return cli.Usagef("name a file for the plan with -o")
	}
	if err := cli.CheckOutputs([]string{points, f.targets, f.platform}, f.output); err != nil {
		return err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	ctx, options := cmd.Context(), f.options
	options.Progress = progress.Report
	if f.platform != "" {
		if options.Platform, err = costmodel.Read(f.platform); err != nil {
			return err
		}
	}
	progress.Report("reading points", 0, 0)
	sources, err := readPoints(ctx, points)
	if err != nil {
		return err
	}
	if f.targets != "" {
		if options.Targets, err = readPoints(ctx, f.targets); err != nil {
			return err
		}
	}
	forRanks := options.Ranks > 1 || options.Ranks == 0 && options.Platform != nil && options.Platform.Nodes > 1
	if n := len(sources) + len(options.Targets); n >= 4*manyPoints || n >= manyPoints && forRanks {
		cli.CollectOften()
	}

	start := time.Now()
	p, err := fmm.Build(ctx, sources, k, options)
	if err != nil {
		return fmt.Errorf("%s: %w", points, err)
	}
	defer p.Close()
	planning := time.Since(start).Seconds()
	progress.Report("writing the plan", 0, 0)
	if err := p.Save(f.output); err != nil {
		return err
	}
	progress.Stop()
	info, largest := p.Info(), ""
	if info.Ranks > 1 {
		largest = fmt.Sprintf(", with %s on the largest of %d ranks", spell.Bytes(info.RankBytes), info.Ranks)
	}
	_, err = fmt.Fprintf(cli.Results(cmd, f.output), "%s: %s planned in %s; measured error %.1e; predicted %s and %s a product%s\n",
		f.output, cli.Count(info.Sources, "source"), spell.Seconds(planning), info.MeasuredError,
		spell.Seconds(info.PredictedSeconds), spell.Bytes(info.PredictedBytes), largest)
	return err
}

func readPoints(ctx context.Context, path string) ([][3]float64, error) {
	return cli.Await(ctx, func() ([][3]float64, error) { return arrayio.ReadPoints(path) })
}
