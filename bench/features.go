package main

import (
	"context"
	"fmt"
	"io"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/peak"
	"github.com/fmmplan/fmm/internal/spell"
)

// features lists the operators that are timed, each with the most that one of
// its right-hand sides should cost in plain products; 0 if no target is set.
var features = []struct {
	operator
	target float64
}{
	{plainOperator, 0},
	{operator{RHS: 1, Targets: true}, 0},
	{operator{RHS: 1, Dipoles: true}, 0},
	{operator{RHS: 1, Gradient: true}, 0},
	{operator{RHS: 1, Dipoles: true, Gradient: true}, 2},
	{operator{RHS: 1, Adjoint: true}, 1.05},
	{operator{RHS: 16}, 0.6},
}

func featuresCommand() *cobra.Command {
	var s selection
	var products uint
	cmd := &cobra.Command{
		Use:   "features [WORKLOAD | CLOUD | FILE]...",
		Short: "Dipoles, gradients, the adjoint and blocks against the plain product; memory over many products",
		RunE: func(cmd *cobra.Command, names []string) error {
			if s.tols == nil {
				s.tols = []float64{1e-3}
			}
			workloads, err := s.workloads(names, "sphere-100k", "sphere-low")
			if err != nil {
				return err
			}
			// First, while the process's peak is still this workload's own.
			if err := printGrowth(cmd.Context(), cmd.OutOrStdout(), workloads[0], products); err != nil {
				return err
			}
			for _, w := range workloads {
				if err := printFeatures(cmd.Context(), cmd.OutOrStdout(), w); err != nil {
					return err
				}
			}
			return nil
		},
	}
	s.register(cmd.Flags())
	cmd.Flags().UintVar(&products, "products", 1000, "watch the first workload's memory over `N` products")
	return cmd
}

func printFeatures(ctx context.Context, out io.Writer, w workload) error {
	var trials []*trial
	for _, feature := range features {
		w.operator = feature.operator
		p, _, err := build(ctx, w)
		if err != nil {
			return err
		}
		defer p.Close()
		trials = append(trials, newTrial(w, p))
	}
	timings, err := timeInTurns(ctx, trials)
	if err != nil {
		return err
	}
	t := newTable(out, "  operator", "time", "cost", "of plain", "target", "error")
	unit, plain := pairTime(), 0.0
	for i, feature := range features {
		w, timing := trials[i].workload, timings[i]
		cost := timing.cost(w, unit)
		if w.operator == plainOperator {
			plain = cost
			fmt.Fprintln(out, w)
		}
		t.row("  "+w.describe(), spell.Seconds(timing.median()), decimal(cost), ratio(cost/plain),
			against(cost/plain, feature.target), scientific(timing.Error))
	}
	return t.Flush()
}

func printGrowth(ctx context.Context, out io.Writer, w workload, products uint) error {
	if products == 0 {
		return nil
	}
	return withTrial(ctx, w, func(t *trial) error {
		var stats [2]runtime.MemStats
		var peaks [2]int64
		for i, n := range []uint{3, products} {
			for range n {
				if err := t.product(ctx); err != nil {
					return err
				}
			}
			runtime.GC()
			runtime.ReadMemStats(&stats[i])
			peaks[i] = peak.Own()
		}
		_, err := fmt.Fprintf(out, "%v\n  over %d products: %d allocations, live heap %s to %s, peak %s to %s\n", t.workload, products,
			stats[1].Mallocs-stats[0].Mallocs, mebibytes(int64(stats[0].HeapAlloc)), mebibytes(int64(stats[1].HeapAlloc)),
			mebibytes(peaks[0]), mebibytes(peaks[1]))
		return err
	})
}
