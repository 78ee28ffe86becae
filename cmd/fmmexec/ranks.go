package main

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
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
	if ranks := sharesIn(path); ranks > 1 {
		return nil, needsRanks(path, ranks)
	}
	p, err := fmm.Load(path)
	if err != nil {
		return nil, err
	} else if ranks := p.Info().Ranks; ranks > 1 {
		return nil, needsRanks(path, ranks)
	}
	return alone{p}, nil
}

// sharesIn counts the shares in a plan's file without loading it. It leaves faults to the loading.
func sharesIn(path string) int {
	stat, err := os.Stat(path)
	if err != nil || !stat.Mode().IsRegular() { // a pipe can be read only once
		return 0
	}
	f, err := os.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	if file, err := plan.Scan(f, stat.Size()); err == nil && file.HasShares() {
		if outline, err := file.Outline(); err == nil {
			return outline.Ranks
		}
	}
	return 0
}

func needsRanks(path string, ranks int) error {
	if comm.HasMPI {
		return fmt.Errorf("%s: the plan is for %d ranks, and the job has 1: start it with mpirun -n %[2]d", path, ranks)
	}
	return fmt.Errorf("%s: the plan is for %d ranks, and this program was built without MPI: "+
		"build it with -tags mpi and start it with mpirun -n %[2]d, or build the plan with --ranks 1", path, ranks)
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
		_, err = j.products(j.ctx, fmm.Fields{}, j.flags.product, following)
	}
	return err
}

// following are the steps of a rank that has no files.
var following = steps{
	output:   func() fmm.Fields { return fmm.Fields{} },
	each:     func(product func() error) error { return product() },
	checking: func() {},
}

// products deals the input out before the first product and gathers the output
// after the last. Each ends when all ranks have. With no input, it ends the job.
//
// Unless it serves a stream, rank 0 drops the whole input before its fields are
// touched, and its fields before it makes the whole output.
func (j *job) products(ctx context.Context, whole fmm.Fields, options productOptions, s steps) (errs fmm.Errors, err error) {
	from, to, product := fmm.AtSources, fmm.AtTargets, j.Eval
	if options.adjoint {
		from, to, product = to, from, j.Adjoint
	}
	once, large := !j.flags.paths.streaming(), len(whole.Scalar)+len(whole.Vector) > 1<<16
	in, err := j.Scatter(ctx, whole, from)
	if j.ended = in.Scalar == nil && in.Vector == nil; err != nil || j.ended {
		if err == nil && j.computed && j.flags.run.Record {
			j.recorded, err = j.Part.RecordedTrace(ctx)
		}
		return errs, err
	}
	if once && large {
		debug.FreeOSMemory()
	}
	rhs := []uint64{uint64(max(len(in.Scalar), len(in.Vector)/3) / max(j.Rows(from), 1))}
	if err := j.group.Max(ctx, rhs); err != nil {
		return errs, err
	}
	if j.flags.paths.out != "" {
		j.rows.Scalar = resize(j.rows.Scalar, j.Rows(to)*int(rhs[0]))
	}
	if j.flags.paths.gradient != "" {
		j.rows.Vector = resize(j.rows.Vector, 3*j.Rows(to)*int(rhs[0]))
	}
	for i := 0; i < options.repeat && err == nil; i++ {
		err = s.each(func() error {
			if err := product(ctx, j.rows, in); err != nil {
				return err
			}
			return j.group.Agree(ctx, nil)
		})
	}
	if j.computed = true; err == nil && options.check > 0 {
		s.checking()
		errs, err = j.Check(ctx, j.rows, in, options.samples(), options.adjoint)
	}
	if err != nil {
		return errs, err
	}
	if once && !j.flags.run.Record {
		j.Part.Close()
	}
	return errs, j.Gather(ctx, s.output(), j.rows, to)
}

// dismiss tells the other ranks that no input follows.
func (j *job) dismiss() (err error) {
	if !j.ended {
		_, err = j.products(j.ctx, fmm.Fields{}, j.flags.product, following)
	}
	return err
}

// RecordedTrace ends the job, as the ranks hand in their records when they leave.
func (j *job) RecordedTrace() (*trace.Trace, error) {
	if err := j.dismiss(); err != nil || j.recorded != nil {
		return j.recorded, err
	}
	return nil, errors.New("no product was recorded")
}
