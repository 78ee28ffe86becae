package main

import (
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/bem/series"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/mesh"
)

func demoCommand() *cobra.Command {
	var defaults solveFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Solve a built-in conducting sphere and compare it with the Mie series",
		Args:  cli.Args(),
		RunE:  func(cmd *cobra.Command, _ []string) error { return demo(cmd, &defaults) },
	}
	defaults.platform.register(cmd.Flags())
	return cmd
}

func demo(cmd *cobra.Command, defaults *solveFlags) error {
	const radius, k, allowed = 1, 2 * math.Pi, 0.2
	ctx, out, start := cmd.Context(), cmd.OutOrStdout(), time.Now()
	fmt.Fprintln(out, "A conducting sphere of radius 1 m, two wavelengths across, lit from +x")
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	conductor, err := bem.NewConductor(ctx, mesh.Sphere(radius, 12), k, defaults.options(progress))
	if err != nil {
		return err
	}
	defer conductor.Close()
	currents, err := conductor.Illuminate(ctx, bem.Direction{Theta: 90})
	if err != nil {
		return err
	}
	directions, err := grid("90", "0:180:20")
	if err != nil {
		return err
	}
	curve, err := currents.Bistatic(ctx, directions)
	if err != nil {
		return err
	}
	progress.Stop()
	fmt.Fprintf(out, "%5s %10s %8s %10s %8s\n", "phi", "VV dBsm", "series", "HH dBsm", "series")
	worst := 0.0
	for _, c := range curve {
		vv, hh := series.Conductor(radius, k, c.Phi*math.Pi/180)
		fmt.Fprintf(out, "%5g %10.3f %8.3f %10.3f %8.3f\n", c.Phi, bem.Decibels(c.VV), bem.Decibels(vv), bem.Decibels(c.HH), bem.Decibels(hh))
		worst = max(worst, math.Abs(bem.Decibels(c.VV/vv)), math.Abs(bem.Decibels(c.HH/hh)))
	}
	if !(worst <= allowed) {
		return fmt.Errorf("the curve is %.3f dB from the series, more than the %g dB expected", worst, allowed)
	}
	fmt.Fprintf(out, "largest difference %.3f dB\n", worst)
	return defaults.summarise(out, conductor.Report(), start)
}
