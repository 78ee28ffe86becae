package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/spell"
)

func frequencyCommand() *cobra.Command {
	return sweepCommand("frequency [CLOUD | FILE]", "Cost against k times the size, from 0 to 10 points per wavelength", frequencySweep)
}

// frequencySweep raises k from 0 to the workload's own, by factors of √2.
func frequencySweep(cmd *cobra.Command, s *selection, names []string) (*chart, error) {
	const steps = 15
	if s.tols == nil {
		s.tols = []float64{1e-3, 1e-6, 1e-9}
	}
	workloads, err := s.workloads(names, "sphere")
	if err != nil {
		return nil, err
	}
	out := cmd.OutOrStdout()
	c := &chart{x: "k times the size", y: "pair-times per point", fromZero: true}
	for _, top := range workloads {
		points, err := top.points()
		if err != nil {
			return nil, err
		}
		_, size := clouds.Bounds(points)
		top.N, c.title = len(points), fmt.Sprintf("Cost of one product, %d points", len(points))
		fmt.Fprintf(out, "up to %v\n%10s %10s %8s %8s %9s\n", top, "k·size", "time", "cost", "step", "error")
		unit, last, largest := pairTime(), 0.0, 1.0
		for step := range steps + 1 {
			w, scale := top, math.Exp2(float64(step-steps)/2)
			if step == 0 {
				scale = 0
			}
			w.K = [2]float64{top.K[0] * scale, top.K[1] * scale}
			t, err := timeHere(cmd.Context(), &w)
			if err != nil {
				return nil, err
			}
			x, cost := math.Hypot(w.K[0], w.K[1])*size, t.cost(w, unit)
			if step == 0 {
				last = cost
			}
			fmt.Fprintf(out, "%10.3g %10s %8.1f %8s %9.1e\n", x, spell.Seconds(t.median()), cost, ratio(cost/last), t.Error)
			c.add(fmt.Sprintf("%s, tolerance %.0e", w.Name, w.Tol), joined, x, cost)
			last, largest = cost, max(largest, cost/last, last/cost)
		}
		fmt.Fprintf(out, "largest step %s, target %s\n\n", ratio(largest), against(largest, 2))
	}
	return c, nil
}

func accuracyCommand() *cobra.Command {
	return sweepCommand("accuracy [CLOUD | FILE]...", "Achieved against requested error, on every cloud", accuracySweep)
}

// accuracySweep runs each cloud at its own wavenumber and at a fiftieth of it.
func accuracySweep(cmd *cobra.Command, s *selection, names []string) (*chart, error) {
	if s.tols == nil {
		s.tols = []float64{1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9}
	}
	if s.n == 0 && len(names) == 0 {
		s.n = 30_000
	}
	workloads, err := s.workloads(names, clouds.Names()...)
	if err != nil {
		return nil, err
	}
	out := cmd.OutOrStdout()
	c := &chart{title: "Achieved against requested error", x: "tolerance", y: "measured relative error"}
	for _, tol := range s.tols {
		c.add("tolerance", guide, tol, tol)
	}
	var failures []error
	var worst float64
	fmt.Fprintf(out, "%-12s %10s %7s %9s %9s %9s\n", "cloud", "k", "tol", "random", "smooth", "of tol")
	for _, w := range workloads {
		for range 2 {
			random, smooth, err := errorsOf(cmd.Context(), w)
			if err := cmd.Context().Err(); err != nil {
				return nil, err
			}
			if err == nil {
				both := timing{Error: max(random, smooth)}
				fmt.Fprintf(out, "%-12s %10s %7.0e %9.1e %9.1e %9.2f\n", w.Name, w.shortK(), w.Tol, random, smooth, both.Error/w.Tol)
				c.add("random density", scattered, w.Tol/1.1, random)
				c.add("smooth density", scattered, w.Tol*1.1, smooth)
				worst, err = max(worst, both.Error/w.Tol), both.within(w)
			}
			failures = append(failures, err)
			w.K = [2]float64{w.K[0] / 50, w.K[1] / 50}
		}
	}
	fmt.Fprintf(out, "the largest error is %.2f of its tolerance\n", worst)
	return c, errors.Join(failures...)
}

func errorsOf(ctx context.Context, w workload) (random, smooth float64, err error) {
	points, err := w.points()
	if err != nil {
		return 0, 0, err
	}
	err = withTrial(ctx, w, func(t *trial) error {
		for _, result := range []*float64{&random, &smooth} {
			if err := t.product(ctx); err != nil {
				return err
			}
			if *result, err = t.check(ctx); err != nil {
				return err
			}
			density := clouds.Smooth(points)
			for _, field := range [][]complex128{t.in.Scalar, t.in.Vector} {
				for i := range field {
					field[i] = density[i/(len(field)/len(density))]
				}
			}
		}
		return nil
	})
	return random, smooth, err
}

func smallCommand() *cobra.Command {
	return sweepCommand("small [CLOUD]...", "The product against the vector direct sum, from 100 points up", smallSweep)
}

func smallSweep(cmd *cobra.Command, s *selection, names []string) (*chart, error) {
	ctx, out, largest := cmd.Context(), cmd.OutOrStdout(), s.n
	if largest == 0 {
		largest = 20_000
	}
	if s.tols == nil {
		s.tols = []float64{1e-3, 1e-9}
	}
	c := &chart{title: "The product against the vector direct sum", x: "points", y: "speed-up"}
	fmt.Fprintf(out, "%-12s %7s %7s %10s %10s %9s %9s\n", "cloud", "N", "tol", "product", "direct", "speed-up", "error")
	for i := 0; ; i++ {
		if s.n = []int{1, 2, 5}[i%3] * int(math.Pow10(2+i/3)); s.n > largest {
			return c, nil
		}
		workloads, err := s.workloads(names, "sphere")
		if err != nil {
			return nil, err
		}
		c.add("direct sum", guide, float64(s.n), 1)
		for _, w := range workloads {
			product, direct, err := againstDirect(ctx, w)
			if err != nil {
				return nil, err
			}
			speedUp := direct.median() / product.median()
			fmt.Fprintf(out, "%-12s %7d %7.0e %10s %10s %9s %9.1e\n", w.Name, w.N, w.Tol,
				spell.Seconds(product.median()), spell.Seconds(direct.median()), ratio(speedUp), product.Error)
			c.add(fmt.Sprintf("%s, tolerance %.0e", w.Name, w.Tol), joined, float64(w.N), speedUp)
		}
	}
}

func againstDirect(ctx context.Context, w workload) (product, direct timing, err error) {
	points, err := w.points()
	if err != nil {
		return product, direct, err
	}
	err = withTrial(ctx, w, func(t *trial) error {
		if product, err = t.time(ctx); err != nil {
			return err
		}
		direct, err = repeatedly(w.Repeat, func() error { return fmm.Direct(ctx, t.out, t.in, points, nil, w.k()) })
		return errors.Join(err, product.within(w))
	})
	return product, direct, err
}
