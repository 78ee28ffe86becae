package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/mesh"
)

// meshFlags say how a file becomes the surface.
type meshFlags struct {
	scale  float64
	refine uint
}

func (f *meshFlags) register(flags *pflag.FlagSet) {
	flags.Float64Var(&f.scale, "scale", 1, "multiply the mesh's coordinates by `S`, such as 0.001 for millimetres")
	flags.UintVar(&f.refine, "refine", 0, "cut every triangle into four, `N` times")
}

func (f *meshFlags) read(ctx context.Context, path string) (*mesh.Mesh, error) {
	if !(f.scale > 0) || math.IsInf(f.scale, 0) {
		return nil, cli.Usagef("--scale must be a positive number, not %g", f.scale)
	}
	m, err := cli.Await(ctx, func() (*mesh.Mesh, error) { return mesh.Read(path) })
	if err != nil {
		return nil, err
	}
	if float64(len(m.Triangles))*math.Pow(4, float64(f.refine)) > mesh.MaxTriangles {
		return nil, fmt.Errorf("%s: --refine %d would make more than %d triangles", path, f.refine, mesh.MaxTriangles)
	}
	if f.scale != 1 {
		m, err = m.Scaled(f.scale)
	}
	for i := uint(0); i < f.refine && err == nil; i++ {
		m, err = m.Refined()
	}
	return m, about(path, err)
}

// about names the mesh in an error, and the flag that may help.
func about(path string, err error) error {
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, bem.ErrTooCoarse):
		return fmt.Errorf("%s: %w; check the units (--scale), or remesh, or use --refine", path, err)
	case errors.Is(err, bem.ErrNotConverged):
		return fmt.Errorf("%s: %w; see --max-iterations and --tol, and look for cracks with fmmsolve inspect", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// platformFlag is --platform, which is read as it is parsed.
type platformFlag struct{ value *costmodel.Platform }

func (f *platformFlag) register(flags *pflag.FlagSet) {
	flags.Func("platform", "plan the product with the costs in `FILE`, instead of calibrating this machine", func(path string) (err error) {
		f.value, err = costmodel.Read(path)
		return err
	})
}

// solveFlags are common to the commands that solve.
type solveFlags struct {
	meshFlags
	tol           float64
	maxIterations int
	output, vtk   string
	platform      platformFlag
	json          bool
}

func (f *solveFlags) register(cmd *cobra.Command, output, vtk string) {
	flags := cmd.Flags()
	f.meshFlags.register(flags)
	flags.Float64Var(&f.tol, "tol", bem.DefaultTol, "relative residual `TOL` to reach")
	cli.Positive(flags, &f.maxIterations, "max-iterations", bem.DefaultMaxIterations, "give up after `N` iterations of GMRES")
	flags.StringVarP(&f.output, "output", "o", "", output)
	flags.StringVar(&f.vtk, "vtk", "", vtk)
	f.platform.register(flags)
	flags.BoolVar(&f.json, "json", false, "print the summary as one JSON object")
}

// check refuses missing flags and a tolerance that the library would take for its default.
func (f *solveFlags) check(cmd *cobra.Command, required ...string) error {
	for _, name := range append(required, "output") {
		if cmd.Flags().Lookup(name).Value.String() == "" {
			return cli.Usagef("--%s is missing", name)
		}
	}
	if !(f.tol >= bem.MinTol && f.tol <= bem.MaxTol) {
		return cli.Usagef("--tol must be from %g to %g, not %g", bem.MinTol, bem.MaxTol, f.tol)
	}
	return nil
}

func (f *solveFlags) options(progress *cli.Progress) bem.Options {
	return bem.Options{Tol: f.tol, MaxIterations: f.maxIterations, Platform: f.platform.value, Progress: func(p bem.Progress) {
		progress.Report(p.Stage, p.Done, p.Total)
		if p.Residual > 0 {
			progress.Note(fmt.Sprintf("(residual %.1e)", p.Residual))
		}
	}}
}

// surfaceOutput is the --vtk file.
func (f *solveFlags) surfaceOutput(m *mesh.Mesh, attributes []mesh.Attribute) atomicfile.Output {
	return atomicfile.Output{Path: f.vtk, Fill: func(w io.Writer) error { return m.WriteVTK(w, attributes...) }}
}

// summarise prints what the solver did since start.
func (f *solveFlags) summarise(w io.Writer, report bem.Report, start time.Time) error {
	seconds := time.Since(start).Seconds()
	if f.json {
		return cli.JSON(w, struct {
			bem.Report
			Seconds float64 `json:"seconds"`
		}{report, seconds})
	}
	_, err := fmt.Fprintf(w, "%s, %d unknowns: %s in %s, true residual %.3g, %s\n", report.Formulation, report.Unknowns,
		cli.Count(report.Solved, "right-hand side"), cli.Count(report.Iterations, "iteration"), report.Residual, spell.Seconds(seconds))
	return err
}

// numbers reads the value of a flag whose form is such as "X,Y,Z".
func numbers(flag, text, form, separator string) ([]float64, error) {
	fields := strings.Split(text, separator)
	values := make([]float64, len(fields))
	valid := len(fields) == len(strings.Split(form, separator))
	for i, field := range fields {
		x, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		values[i], valid = x, valid && err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
	}
	if !valid {
		return nil, cli.Usagef("--%s %q must have the form %s, in finite numbers with decimal points", flag, text, form)
	}
	return values, nil
}

// radarWavenumber reads --freq for waves in free space.
func radarWavenumber(text string) (float64, error) {
	freq, err := strconv.ParseFloat(text, 64)
	if err != nil || !(freq > 0) || math.IsInf(freq, 0) {
		return 0, cli.Usagef("--freq %q is not a frequency in hertz, such as 2.58e9", text)
	}
	return 2 * math.Pi * freq / bem.SpeedOfLight, nil
}
