package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/spell"
)

// A frontEnd is a way to reach the library from outside Go. It works on the
// files in a workshop.
type frontEnd interface {
	// build plans w and saves the plan, and returns the seconds of both.
	build(ctx context.Context, w workload) (float64, error)
	// apply loads t's plan and applies it to t's input so many times. It returns the
	// seconds of loading and of each product, and the scalar and vector outputs end to end.
	apply(ctx context.Context, t *trial, products int) (load float64, seconds []float64, out []complex128, err error)
}

func interfacesCommand() *cobra.Command {
	var s selection
	var python string
	var plain bool
	cmd := &cobra.Command{
		Use:   "interfaces [WORKLOAD | CLOUD | FILE]...",
		Short: "Planning, loading and every kind of product through Go, the commands, C and Python",
		Long: `Time planning, loading and every kind of product through Go, the commands, C and
Python, and the commands' files and stream. Every output must have the bits of
Go's, whose error is measured. Run it in the source tree: it builds what it times,
and needs make, a C compiler and a Python with NumPy.`,
		Example: "  go run ./bench interfaces torus --points 3000000 --plain",
		RunE: func(cmd *cobra.Command, names []string) error {
			workloads, err := s.workloads(names, "torus")
			if err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "fmm-bench-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			shop := workshop(dir)
			ends, err := shop.install(cmd.Context(), python)
			if err != nil {
				return err
			}
			operators := len(features)
			if plain {
				operators = 1
			}
			for _, w := range workloads {
				if err := shop.compare(cmd.Context(), cmd.OutOrStdout(), w, operators, ends); err != nil {
					return err
				}
			}
			return nil
		},
	}
	s.register(cmd.Flags())
	cmd.Flags().StringVar(&python, "python", "python3", "the Python `PROGRAM`")
	cmd.Flags().BoolVar(&plain, "plain", false, "time only the plain product, as for very large clouds")
	return cmd
}

// comparison is a row of times, Go's first.
type comparison struct {
	name    string
	seconds []float64
	err     string
}

func (shop workshop) compare(ctx context.Context, out io.Writer, w workload, operators int, ends []frontEnd) error {
	if err := shop.lay(ctx, &w); err != nil {
		return err
	}
	var rows []comparison
	for _, feature := range features[:operators] {
		w.operator = feature.operator
		more, err := shop.compareOperator(ctx, w, ends)
		if err != nil {
			return fmt.Errorf("%v: %w", w, err)
		}
		rows = append(rows, more...)
	}
	w.operator = plainOperator
	fmt.Fprintln(out, w)
	t := newTable(out, "", "error", "Go", "commands", "C", "Python")
	for _, row := range rows {
		cells := []any{row.name, row.err, spell.Seconds(row.seconds[0]), "", "", ""}
		for i, s := range row.seconds[1:] {
			cells[3+i] = spell.Seconds(s) + "  " + ratio(s/row.seconds[0])
		}
		t.row(cells...)
	}
	return t.Flush()
}

// lay writes w's points and platform, so that every interface makes the same plan.
func (shop workshop) lay(ctx context.Context, w *workload) error {
	points, err := w.points()
	if err != nil {
		return err
	}
	if err := arrayio.WritePoints(shop.path("points.npy"), points); err != nil {
		return err
	}
	if err := shop.writeRaw("points.raw", points); err != nil {
		return err
	}
	err = withTrial(ctx, probe(w.settings), func(t *trial) error {
		platform, err := t.plan.Platform()
		if err != nil {
			return err
		}
		return platform.Save(shop.path("platform.yaml"))
	})
	w.N, w.Platform, w.Schedule = len(points), shop.path("platform.yaml"), "static"
	return err
}

func (shop workshop) compareOperator(ctx context.Context, w workload, ends []frontEnd) ([]comparison, error) {
	m := measurement{Workload: w}
	if _, err := m.inChild(ctx, "plan", string(shop)); err != nil {
		return nil, err
	}
	p, loading, err := load(ctx, planPath(string(shop)))
	if err != nil {
		return nil, err
	}
	t := newTrial(w, p)
	inGo, err := t.time(ctx)
	p.Close()
	if err == nil {
		err = inGo.within(w)
	}
	if err != nil {
		return nil, err
	}
	planning := comparison{name: "planning and saving", seconds: []float64{m.PlanSeconds}}
	loads := comparison{name: "loading", seconds: []float64{loading}}
	products := comparison{w.describe(), []float64{inGo.median()}, scientific(inGo.Error)}
	for _, end := range ends {
		loading, seconds, out, err := end.apply(ctx, t, 1+len(inGo.Seconds))
		if err == nil {
			err = t.sameOutput(out)
		}
		if err != nil {
			return nil, err
		}
		loads.seconds = append(loads.seconds, loading)
		products.seconds = append(products.seconds, timing{Seconds: seconds[1:]}.median())
		if w.operator == plainOperator {
			seconds, err := end.build(ctx, w)
			if err != nil {
				return nil, err
			}
			planning.seconds = append(planning.seconds, seconds)
		}
	}
	if w.operator != plainOperator {
		return []comparison{products}, nil
	}
	files, err := commands{shop}.filesAndStream(ctx, t, loading, inGo)
	return append([]comparison{planning, loads, products}, files...), err
}

func (t *trial) sameOutput(out []complex128) error {
	if n := len(t.out.Scalar); len(out) < n || !slices.Equal(out[:n], t.out.Scalar) || !slices.Equal(out[n:], t.out.Vector) {
		return fmt.Errorf("an interface's output differs from Go's")
	}
	return nil
}

// workshop is a directory of built programs and their files.
type workshop string

func (shop workshop) path(name string) string { return filepath.Join(string(shop), name) }
