package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
)

// loadAlone loads a plan for one process.
func loadAlone(path string) (operator, error) {
	p, err := fmm.Load(path)
	if err != nil {
		return nil, err
	}
	switch ranks := p.Info().Ranks; {
	case ranks == 1:
		return alone{p}, nil
	case comm.HasMPI:
		return nil, fmt.Errorf("%s: the plan is for %d ranks, and the job has 1: start it with mpirun -n %[2]d", path, ranks)
	default:
		return nil, fmt.Errorf("%s: the plan is for %d ranks, and this program was built without MPI: "+
			"build it with -tags mpi and start it with mpirun -n %[2]d, or build the plan with --ranks 1", path, ranks)
	}
}

// applyUnderMPI is apply for a process that mpirun has started beside others.
// A failure is reported by the rank where it began, and the others leave in silence.
func (f *applyFlags) applyUnderMPI(cmd *cobra.Command, rank int) error {
	c, err := fmm.WorldComm()
	if err == nil {
		err = f.applyOn(cmd, c)
	} else if !comm.HasMPI && rank > 0 {
		err = &fmm.PeerError{}
	}
	if errors.As(err, new(*fmm.PeerError)) {
		time.Sleep(time.Second) // the first exit ends the job, and the message must be out by then
		os.Exit(cli.StatusFailure)
	}
	return err
}

// applyOn runs one rank. Rank 0 reads and writes the files, and the others follow it.
func (f *applyFlags) applyOn(cmd *cobra.Command, c fmm.Comm) (err error) {
	j := &job{ctx: cmd.Context(), flags: f, group: comm.Group{Comm: c}}
	if c.Rank() > 0 {
		if err = j.follow(); err != nil {
			err = fmt.Errorf("rank %d: %w", c.Rank(), err)
		}
	} else if err = f.lead(cmd, j.load); err == nil {
		err = j.dismiss()
	}
	if j.Part != nil {
		j.Part.Close()
	}
	if err != nil {
		return j.group.Fail(err)
	}
	return c.Close()
}

// job is the operator of a plan for several ranks.
type job struct {
	*fmm.Part
	ctx      context.Context
	flags    *applyFlags
	group    comm.Group
	rows     fmm.Fields // of the output
	errors   fmm.Errors // of the last output
	computed bool
	ended    bool
	recorded *trace.Trace
	prepared bool
}

func (j *job) load(path string) (op operator, err error) {
	if j.Part, err = fmm.LoadPart(j.ctx, path, j.group.Comm); err != nil {
		return nil, err
	}
	f, arguments := j.flags, fnv.New64()
	fmt.Fprintf(arguments, "%q %v %t", []string{f.paths.in, f.paths.dipoles, f.paths.out, f.paths.gradient}, f.product, f.run.Record)
	return j, j.group.Agree(j.ctx, nil, comm.Fact{Value: arguments.Sum64() | 1, Mismatch: "the ranks were given different files or flags"})
}

// PrepareFor prepares all ranks for a single product, which is all that the others know of yet.
func (j *job) PrepareFor(ctx context.Context, _ int, _ bool) (err error) {
	if !j.prepared {
		j.prepared, err = true, j.Prepare(ctx)
	}
	return err
}

// Close leaves the part open: the other ranks have yet to be dismissed.
func (j *job) Close() {}

// follow takes part in the products of rank 0 until it is dismissed.
func (j *job) follow() error {
	_, err := j.load(j.flags.plan)
	if err == nil {
		err = j.Configure(j.flags.run)
	}
	if err == nil {
		err = j.Prepare(j.ctx)
	}
	for err == nil && !j.ended {
		err = j.products(j.ctx, fmm.Fields{}, fmm.Fields{}, j.flags.product, func(product func() error) error { return product() })
	}
	return err
}

// products deals the input out before the first product and gathers the output
// after the last. Each ends when all ranks have. With no input, it ends the job.
func (j *job) products(ctx context.Context, out, in fmm.Fields, options productOptions, each func(func() error) error) error {
	from, to, product := fmm.AtSources, fmm.AtTargets, j.Eval
	if options.adjoint {
		from, to, product = to, from, j.Adjoint
	}
	in, err := j.Scatter(ctx, in, from)
	if j.ended = in.Scalar == nil && in.Vector == nil; err != nil || j.ended {
		if err == nil && j.computed && j.flags.run.Record {
			j.recorded, err = j.Part.RecordedTrace(ctx)
		}
		return err
	}
	rhs := []uint64{uint64(max(len(in.Scalar), len(in.Vector)/3) / max(j.Rows(from), 1))}
	if err := j.group.Max(ctx, rhs); err != nil {
		return err
	}
	if j.flags.paths.out != "" {
		j.rows.Scalar = resize(j.rows.Scalar, j.Rows(to)*int(rhs[0]))
	}
	if j.flags.paths.gradient != "" {
		j.rows.Vector = resize(j.rows.Vector, 3*j.Rows(to)*int(rhs[0]))
	}
	for range options.repeat {
		err := each(func() error {
			if err := product(ctx, j.rows, in); err != nil {
				return err
			}
			return j.group.Agree(ctx, nil)
		})
		if err != nil {
			return err
		}
	}
	if j.computed = true; options.check > 0 {
		if j.errors, err = j.Part.Check(ctx, j.rows, in, int(min(options.check, plan.MaxPoints)), options.adjoint); err != nil {
			return err
		}
	}
	return j.Gather(ctx, out, j.rows, to)
}

// Check gives what the ranks found together, while they still had their rows.
func (j *job) Check(context.Context, fmm.Fields, fmm.Fields, int, bool) (fmm.Errors, error) {
	return j.errors, nil
}

// dismiss tells the other ranks that no input follows.
func (j *job) dismiss() error {
	if j.ended {
		return nil
	}
	return j.products(j.ctx, fmm.Fields{}, fmm.Fields{}, j.flags.product, nil)
}

// RecordedTrace ends the job, as the ranks hand in their records when they leave.
func (j *job) RecordedTrace() (*trace.Trace, error) {
	if err := j.dismiss(); err != nil || j.recorded != nil {
		return j.recorded, err
	}
	return nil, errors.New("no product was recorded")
}
