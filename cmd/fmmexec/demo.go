package main

import (
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/spell"
)

const (
	demoCheck     = 200
	demoMaxPoints = 100_000_000
)

type demoFlags struct {
	points, repeat int
	wavenumber     cli.Wavenumber
	tol            float64
	json           bool
}

func demoCommand() *cobra.Command {
	var f demoFlags
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Plan a built-in sphere, replay it, and print the time and the measured error",
		Long: `Plan the product for points on the unit sphere, replay it on random charges, and
compare sampled points with the direct sum. Without -k there are 10 points per
wavelength. No file is read or written, beyond the cached calibration.`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	cli.Positive(flags, &f.points, "points", 100_000, "put `N` points on the sphere")
	f.wavenumber.Register(flags)
	cli.Tolerance(flags, &f.tol)
	cli.Positive(flags, &f.repeat, "repeat", 5, "compute the product `N` times")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	return cmd
}

func (f *demoFlags) run(cmd *cobra.Command) error {
	if f.points > demoMaxPoints {
		return cli.Usagef("--points is at most %d", demoMaxPoints)
	}
	sphere, err := clouds.ByName("sphere")
	if err != nil {
		return err
	}
	k := complex(math.Round(100*sphere.K(f.points))/100, 0)
	if f.wavenumber.Given() {
		if k, err = f.wavenumber.Value(); err != nil {
			return err
		}
	}
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	points, start := sphere.Points(f.points), time.Now()
	p, err := fmm.Build(cmd.Context(), points, k, fmm.Options{Tol: f.tol, Progress: progress.Report})
	if err != nil {
		return err
	}
	defer p.Close()
	planning := time.Since(start).Seconds()
	r := newRunner(alone{p}, productOptions{repeat: f.repeat, check: demoCheck}, progress.Report)
	_, rep, err := r.run(cmd.Context(), fields{scalar: arrayio.Scalars(clouds.Normal(f.points, 1))}, true, false)
	if err != nil {
		return err
	}
	progress.Stop()
	rep.PlanSeconds, rep.Schedule = planning, replay.Static.String()
	if f.json {
		return rep.print(cmd.OutOrStdout(), true)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), `sphere    %s, k = %s, %.3g wavelengths across
planning  %s
product   %s on %s
measured  %s against the direct sum (tolerance %.3g)
`, cli.Count(f.points, "point"), cli.Complex(k), math.Abs(real(k))/math.Pi, spell.Seconds(planning),
		rep.time(), cli.Count(r.info.Workers, "worker"), rep.errors(), rep.Tol)
	return err
}
