package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/spell"
)

type tableFlags struct {
	selection
	peer string
	json bool
}

func tableCommand() *cobra.Command {
	var f tableFlags
	cmd := &cobra.Command{
		Use:   "bench [WORKLOAD | CLOUD | FILE]...",
		Short: "Measure cost, error, memory and planning, and time each kind of task",
		Long: `Measure each workload's cost in pair-times per point, its error, peak memory,
planning and loading times, and the time and rate of each kind of task.

Workloads (all by default): sphere-100k, sphere-1m, sphere-low, cube.
Clouds (100,000 points, 10 a wavelength): ` + strings.Join(clouds.Names(), ", ") + `.

A peer's COMMAND is run by sh, followed by POINTS.npy CHARGES.npy OUT.npy K_REAL
K_IMAG TOL REPEAT. It writes the potentials to OUT.npy, and prints the seconds of
each product on a line of its own.`,
		Example: `  go run ./bench
  go run ./bench sphere-1m --peer ./my-fmm
  go run ./bench torus graded --points 200000 --tol 1e-3,1e-6 --dipoles
  go run ./bench body.npy -k 16.7 --rhs 16`,
		Args: cobra.ArbitraryArgs,
		RunE: f.run,
	}
	f.register(cmd.Flags())
	f.registerOperator(cmd.Flags())
	cmd.Flags().StringVar(&f.peer, "peer", "", "time this `COMMAND` on the same workloads")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object for each workload")
	return cmd
}

func (f *tableFlags) run(cmd *cobra.Command, names []string) error {
	workloads, err := f.workloads(names, "sphere-100k", "sphere-1m", "sphere-low", "cube")
	if err != nil {
		return err
	}
	if f.peer != "" && f.operator != plainOperator {
		return cli.Usagef("a peer is compared on the plain product only")
	}
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	if _, err := (&measurement{Workload: workloads[0]}).inChild(ctx, "warm", ""); err != nil {
		return err
	}
	var done []*measurement
	var failures []error
	for _, w := range workloads {
		m, err := measure(ctx, w, f.peer)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			failures = append(failures, err)
			continue
		}
		done, failures = append(done, m), append(failures, m.within(m.Workload))
		if f.json {
			failures = append(failures, cli.JSON(out, m))
		} else {
			m.print(out)
		}
	}
	if !f.json && len(done) > 0 {
		printSummary(out, done)
	}
	return errors.Join(failures...)
}

func measure(ctx context.Context, w workload, peer string) (*measurement, error) {
	dir, err := os.MkdirTemp("", "fmm-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	m := &measurement{Workload: w}
	if m.PlanPeakBytes, err = m.inChild(ctx, "plan", dir); err != nil {
		return nil, err
	}
	m.PairSeconds = pairTime()
	if m.PeakBytes, err = m.inChild(ctx, "replay", dir); err != nil {
		return nil, err
	}
	m.Cost = m.cost(m.Workload, m.PairSeconds)
	if peer != "" {
		err = m.runPeer(ctx, peer, dir)
	}
	return m, err
}

// startCost is the cost of building, loading and one product together.
func (m *measurement) startCost() float64 {
	return (m.PlanSeconds + m.LoadSeconds + m.First) / float64(m.Workload.N) / m.PairSeconds
}

func (m *measurement) print(w io.Writer) {
	fmt.Fprintf(w, "%v\n  %s on %s (median of %d; predicted %s), %s; pair-time %.1f ns\n", m.Workload,
		spell.Seconds(m.median()), cli.Count(m.Plan.Workers, "worker"), len(m.Seconds),
		spell.Seconds(m.Plan.PredictedSeconds), m.Plan.Precision, m.PairSeconds*1e9)
	for _, l := range m.Plan.Levels {
		fmt.Fprintf(w, "  level %d: %d boxes of %.3g wavelengths, %s, order %d, %d values\n", l.Level, l.Boxes, l.Wavelengths, l.Kind, l.Order, l.Size)
	}
	printKinds(w, m.Kinds)
	fmt.Fprintln(w)
}

func printSummary(w io.Writer, all []*measurement) {
	t := newTable(w, "workload", "N", "k", "tol", "time", "cost", "target", "error", "peak", "target", "planning", "its peak", "load", "start cost")
	for _, m := range all {
		l := m.Workload
		t.row(l.Name, l.N, l.shortK(), fmt.Sprintf("%.0e", l.Tol), spell.Seconds(m.median()),
			decimal(m.Cost), against(m.Cost, l.TargetCost), scientific(m.Error),
			mebibytes(m.PeakBytes), against(float64(m.PeakBytes)/(1<<20), float64(l.TargetMiB)),
			spell.Seconds(m.PlanSeconds), mebibytes(m.PlanPeakBytes), spell.Seconds(m.LoadSeconds), decimal(m.startCost()))
		if p := m.Peer; p != nil {
			verdict := ratio(p.Cost / m.Cost)
			if p.within(l) != nil {
				verdict = "over tol"
			}
			t.row("  peer", "", "", "", spell.Seconds(p.median()), decimal(p.Cost), verdict, scientific(p.Error), mebibytes(p.PeakBytes), "", "", "", "", "")
		}
	}
	t.Flush()
	fmt.Fprintln(w, "\nCosts are in pair-times per point. The start cost is planning, loading and the first product together.")
}
