package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/mesh"
	"github.com/fmmplan/fmm/plan/diff"
	"github.com/fmmplan/fmm/plan/trace"
)

// mostSolved is the most points at which the solver's set-up is timed.
const mostSolved = 500_000

func toolsCommand() *cobra.Command {
	var s selection
	cmd := &cobra.Command{
		Use:   "tools [WORKLOAD | CLOUD | FILE]...",
		Short: "Traces and their diff, and reading and setting up a mesh with as many triangles as points",
		RunE: func(cmd *cobra.Command, names []string) error {
			workloads, err := s.workloads(names, "torus")
			for i := 0; i < len(workloads) && err == nil; i++ {
				err = printTools(cmd.Context(), cmd.OutOrStdout(), workloads[i])
			}
			return err
		},
	}
	s.register(cmd.Flags())
	return cmd
}

// steps times pieces of work in turn, until one fails.
type steps struct {
	table
	err error
}

func (s *steps) time(name string, work func() error) {
	if s.err == nil {
		var seconds float64
		seconds, s.err = stopwatch(work)
		s.row("  "+name, spell.Seconds(seconds))
	}
}

func printTools(ctx context.Context, out io.Writer, w workload) error {
	var s steps
	err := withTrial(ctx, w, func(t *trial) error {
		fmt.Fprintln(out, t.workload)
		w, s.table = t.workload, newTable(out, "  step", "time")
		return s.traces(ctx, t)
	})
	if err != nil {
		return err
	}
	options, err := w.options(nil)
	if err != nil {
		return err
	}
	if s.meshes(ctx, w.N, bem.Options{Platform: options.Platform}); s.err != nil {
		return s.err
	}
	return s.Flush()
}

func (s *steps) traces(ctx context.Context, t *trial) error {
	if _, err := t.profile(ctx); err != nil {
		return err
	}
	var file bytes.Buffer
	var planned, recorded *trace.Trace
	s.time(fmt.Sprintf("writing a trace of %d tasks", t.plan.Info().Tasks), func() (err error) {
		if recorded, err = t.plan.RecordedTrace(); err != nil {
			return err
		}
		return recorded.Write(&file)
	})
	s.time("reading it", func() (err error) {
		recorded, err = trace.Read(&file)
		return err
	})
	s.time("its diff with the plan, as a page", func() (err error) {
		if planned, err = t.plan.PredictedTrace(); err != nil {
			return err
		}
		return diff.Compare("plan", planned, "run", recorded).WriteHTML(io.Discard)
	})
	return s.err
}

// meshes works on an ellipsoid of about so many triangles, with ten edges to a wavelength.
func (s *steps) meshes(ctx context.Context, triangles int, options bem.Options) {
	cuts := max(2, int(math.Round(math.Sqrt(float64(triangles)/20))))
	m, k := mesh.Sphere(1, cuts), 2*math.Pi*float64(cuts)/12
	var file []byte
	for _, v := range m.Vertices {
		file = fmt.Appendf(file, "v %.9g %.9g %.9g\n", v.X, 0.8*v.Y, 0.6*v.Z)
	}
	for _, t := range m.Triangles {
		file = fmt.Appendf(file, "f %d %d %d\n", t[0]+1, t[1]+1, t[2]+1)
	}
	s.time(fmt.Sprintf("reading and repairing an OBJ file of %d triangles", len(m.Triangles)), func() (err error) {
		m, err = mesh.Parse(file, ".obj")
		return err
	})
	if triangles > mostSolved {
		return
	}
	s.time("setting it up as a conductor", func() error {
		solver, err := bem.NewConductor(ctx, m, k, options)
		if err == nil {
			solver.Close()
		}
		return err
	})
	s.time("setting it up as a rigid body", func() error {
		solver, err := bem.NewAcoustic(ctx, m, complex(k, 0), bem.Rigid, options)
		if err == nil {
			solver.Close()
		}
		return err
	})
}
