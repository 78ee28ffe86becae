package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/comm"
)

type applyFlags struct {
	plan, trace       string
	paths             paths
	columns, schedule string
	run               fmm.RunOptions
	product           productOptions
	json              bool
}

func applyCommand() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{
		Use:   "apply PLAN IN -o OUT",
		Short: "Apply a plan to charges",
		Long: `Apply a plan to the charges in IN, a .npy array of shape (N,) or (N,R), real or
complex, or text. OUT is complex and in the order of the points. It is text if
its name ends in .txt, .dat, .csv or .tsv, and otherwise .npy.

With - as both IN and OUT, the plan stays loaded and answers each .npy array on
standard input as it comes. IN may be left out if there are --dipoles.

A plan for R ranks takes the same line after mpirun -n R.`,
		Example: `  fmmexec apply body.plan u.npy -o v.npy --check 200
  fmmexec apply body.plan u.npy --dipoles d.npy -o v.npy --gradient g.npy
  fmmexec apply body.plan - -o -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && f.paths.dipoles != "" {
				return nil
			}
			return cli.Args("PLAN", "IN")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.plan = args[0]; len(args) > 1 {
				f.paths.in = args[1]
			}
			return f.apply(cmd)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.paths.out, "output", "o", "", "write the potentials to `OUT`")
	flags.StringVar(&f.paths.dipoles, "dipoles", "", "add the dipoles in `FILE`, of shape (N,3) or (N,3,R)")
	flags.StringVar(&f.paths.gradient, "gradient", "", "write the gradients to `FILE`")
	flags.BoolVar(&f.product.adjoint, "adjoint", false, "apply the conjugate transpose: inputs on the targets, outputs on the sources")
	flags.StringVar(&f.columns, "columns", "auto", "`HOW` to read text without a header: real columns, or complex as pairs of columns")
	cli.Positive(flags, &f.product.repeat, "repeat", 1, "compute the product `N` times, and time each")
	flags.UintVar(&f.product.check, "check", 0, "compare `M` sampled points with the direct sum, and fail if over the tolerance")
	flags.BoolVar(&f.json, "json", false, "print one JSON object")
	flags.StringVar(&f.schedule, "schedule", "static", "give tasks to workers by the schedule `NAME`: static, dynamic or steal")
	cli.Positive(flags, &f.run.Workers, "workers", 0, "use at most `N` workers (default: as planned)")
	flags.BoolVar(&f.run.Pin, "pin", false, "pin each worker to a CPU")
	flags.BoolVar(&f.run.OwnNear, "own-near", false, "under mpirun, keep each rank to its own near field")
	flags.StringVar(&f.trace, "trace", "", "record the last product in `FILE`, for Perfetto and fmmplan diff")
	complete := func(flag string, choices ...string) {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	complete("schedule", "static", "dynamic", "steal")
	complete("columns", "auto", "real", "complex")
	return cmd
}

var columnNames = map[string]arrayio.Columns{"auto": arrayio.Auto, "real": arrayio.Real, "complex": arrayio.Pairs}

// validate refuses what can be refused without reading a file.
func (f *applyFlags) validate(rank int) (err error) {
	if _, ok := columnNames[f.columns]; !ok {
		return cli.Usagef("--columns %q is not auto, real or complex", f.columns)
	}
	if f.run.Schedule, err = replay.ParseSchedule(f.schedule); err != nil {
		return cli.Usagef("--schedule: %v", err)
	}
	if f.trace == arrayio.Standard {
		return cli.Usagef("--trace needs the name of a file")
	}
	f.run.Record = f.trace != ""
	if err := f.paths.validate(); err != nil || rank > 0 { // only rank 0 writes
		return err
	}
	return cli.CheckOutputs([]string{f.plan, f.paths.in, f.paths.dipoles}, f.paths.out, f.paths.gradient, f.trace)
}

func (f *applyFlags) apply(cmd *cobra.Command) error {
	rank, size := comm.Launched()
	if err := f.validate(rank); err != nil {
		return err
	}
	if size > 1 {
		return f.applyUnderMPI(cmd, rank)
	}
	return f.lead(cmd, loadAlone)
}

// lead is the work of the process that reads and writes the files.
func (f *applyFlags) lead(cmd *cobra.Command, load func(path string) (operator, error)) error {
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	progress.Report("loading the plan", 0, 0)
	start := time.Now()
	p, err := load(f.plan)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := p.Configure(f.run); err != nil {
		return err
	}
	r := newRunner(p, f.product, progress.Report)
	r.loadSeconds = time.Since(start).Seconds()
	want := r.expect()
	want.Columns = columnNames[f.columns]
	if r.streaming = f.paths.streaming(); r.streaming {
		progress.Stop()
		return f.serve(cmd, r, want)
	}

	progress.Report("reading", 0, 0)
	in, err := cli.Await(cmd.Context(), func() (fields, error) { return f.paths.read(want) })
	if err != nil {
		return err
	}
	out, report, err := f.compute(cmd.Context(), r, in)
	if err != nil {
		return err
	}
	progress.Report("writing", 0, 0)
	if err := f.paths.write(cmd.OutOrStdout(), out, f.traceOutput(p)...); err != nil {
		return err
	}
	progress.Stop()
	report.noteDrift(cmd.ErrOrStderr(), p)
	return report.print(cli.Results(cmd, f.paths.out, f.paths.gradient, f.trace), f.json)
}

// serve answers the arrays on standard input until it ends.
func (f *applyFlags) serve(cmd *cobra.Command, r *runner, want arrayio.Expect) error {
	ctx, stream := cmd.Context(), arrayio.NewStream(cmd.InOrStdin(), "standard input")
	if err := r.prepare(ctx, 1); err != nil {
		return fmt.Errorf("%s: %w", f.plan, err)
	}
	var in fields
	for answered := 0; ; answered++ {
		next, err := cli.Await(ctx, func() (fields, error) { return f.paths.next(stream, want, in) })
		if err == io.EOF && answered == 0 {
			return nil
		} else if err == io.EOF {
			return atomicfile.WriteAll(f.traceOutput(r.plan)...)
		} else if err != nil {
			return err
		}
		in = next
		out, report, err := f.compute(ctx, r, in)
		if err != nil {
			return err
		}
		if err := f.paths.write(cmd.OutOrStdout(), out); err != nil {
			return err
		}
		if f.json {
			if err := report.print(cmd.ErrOrStderr(), true); err != nil {
				return err
			}
		}
	}
}

func (f *applyFlags) compute(ctx context.Context, r *runner, in fields) (fields, report, error) {
	out, report, err := r.run(ctx, in, f.paths.out != "", f.paths.gradient != "")
	if err != nil {
		return out, report, fmt.Errorf("%s: %w", f.plan, err)
	}
	report.Schedule = f.run.Schedule.String()
	return out, report, nil
}

// traceOutput is the file of the last product's trace, if one is asked for.
func (f *applyFlags) traceOutput(p operator) []atomicfile.Output {
	if f.trace == "" {
		return nil
	}
	return []atomicfile.Output{{Path: f.trace, Fill: func(w io.Writer) error {
		t, err := p.RecordedTrace()
		if err != nil {
			return err
		}
		return t.Write(w)
	}}}
}
