package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/comm"
	"github.com/fmmplan/fmm/internal/peak"
)

// A bench runs the real fmmexec, built with MPI, on plans in a directory.
type bench struct {
	points, repeat, rounds int
	dir, platform          string
}

// command returns a subcommand that runs a study once the directory is ready.
func (b *bench) command(use, short string, study func(cmd *cobra.Command) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cli.Args(), RunE: func(cmd *cobra.Command, _ []string) (err error) {
		if b.dir == "" {
			if b.dir, err = os.MkdirTemp("", "fmmplan-ranks-"); err != nil {
				return err
			}
			defer os.RemoveAll(b.dir)
		}
		if err := b.furnish(cmd.Context()); err != nil {
			return err
		}
		return study(cmd)
	}}
	flags := cmd.Flags()
	cli.Positive(flags, &b.points, "points", 1_000_000, "points on the sphere")
	cli.Positive(flags, &b.repeat, "repeat", 5, "time `N` products in each job")
	cli.Positive(flags, &b.rounds, "rounds", 5, "run `N` jobs of each kind")
	flags.StringVar(&b.platform, "platform", "", "plan with this platform `FILE`")
	flags.StringVar(&b.dir, "keep", "", "keep fmmexec and the plans in `DIR`, and use those that are there")
	return cmd
}

func (b *bench) path(name string) string {
	return filepath.Join(b.dir, fmt.Sprint(b.points, "-", name))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// furnish builds fmmexec and writes the charges.
func (b *bench) furnish(ctx context.Context) (err error) {
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(b.dir, 0o777); err != nil {
		return err
	}
	if program := filepath.Join(b.dir, "fmmexec"); !exists(program) {
		output, err := exec.CommandContext(ctx, "go", "build", "-tags", "mpi", "-o", program, "github.com/fmmplan/fmm/cmd/fmmexec").CombinedOutput()
		if err != nil {
			return fmt.Errorf("building fmmexec with MPI: %w: %s", err, output)
		}
	}
	return arrayio.WriteField(b.path("u.npy"), arrayio.Field{Data: clouds.Normal(b.points, 1), Points: b.points, RHS: 1})
}

// plan returns the path of the plan for ranks of some workers, with these shares of the work.
func (b *bench) plan(ctx context.Context, workers int, shares ...float64) (path string, err error) {
	if path = b.path(fmt.Sprintf("%d-workers-%v.plan", workers, shares)); exists(path) {
		return path, nil
	}
	options := fmm.Options{Workers: workers, Ranks: len(shares), Shares: shares}
	if b.platform != "" {
		if options.Platform, err = costmodel.Read(b.platform); err != nil {
			return "", err
		}
	}
	p, err := fmm.Build(ctx, clouds.Sphere(b.points), wavenumber(b.points), options)
	if err != nil {
		return "", err
	}
	defer p.Close()
	return path, p.Save(path)
}

// result is what a job prints, and the peak memory of its largest rank.
type result struct {
	Seconds   []float64 `json:"seconds"`
	Error     float64   `json:"error"`
	PeakBytes int64     `json:"peak_bytes"`
}

func (r result) median() float64 { return cli.Median(r.Seconds) }

// A rival is a way to run a plan.
type rival struct {
	plan  string
	ranks int
	flags []string
}

// compare times some rivals in turns, so that a change in the machine's speed reaches them all. It fails unless
// their errors are within the tolerance. Those come from jobs of their own, so that no check is part of a peak.
func (b *bench) compare(ctx context.Context, rivals ...rival) ([]result, error) {
	results := make([]result, len(rivals))
	for i, r := range rivals {
		checked, err := b.job(ctx, r.plan, r.ranks, "--check", "200")
		if err != nil {
			return nil, err
		}
		results[i].Error = checked.Error
	}
	for range b.rounds {
		for i, r := range rivals {
			timed, err := b.job(ctx, r.plan, r.ranks, append(r.flags, "--repeat", strconv.Itoa(b.repeat+1))...)
			if err != nil {
				return nil, err
			}
			results[i].Seconds = append(results[i].Seconds, timed.Seconds[1:]...) // the first product touches the memory
			results[i].PeakBytes = max(results[i].PeakBytes, timed.PeakBytes)
		}
	}
	return results, nil
}

func (b *bench) job(ctx context.Context, plan string, ranks int, flags ...string) (r result, err error) {
	self, err := os.Executable()
	if err != nil {
		return r, err
	}
	line := append([]string{self, "peak", "--", filepath.Join(b.dir, "fmmexec"), "apply", plan, b.path("u.npy"),
		"-o", b.path("v.npy"), "--json"}, flags...)
	if ranks > 1 {
		line = append(append(comm.OneMachine(), "-n", strconv.Itoa(ranks)), line...)
	}
	var stderr bytes.Buffer
	job := exec.CommandContext(ctx, line[0], line[1:]...)
	job.Stderr = &stderr
	output, err := job.Output()
	if err != nil {
		return r, fmt.Errorf("%s: %w: %s", line[0], err, &stderr)
	}
	for objects := json.NewDecoder(bytes.NewReader(output)); err == nil && objects.More(); {
		most := r.PeakBytes
		err = objects.Decode(&r)
		r.PeakBytes = max(r.PeakBytes, most)
	}
	return r, err
}

// peakCommand runs a program, and then prints its output and its peak memory in one write.
func peakCommand() *cobra.Command {
	return &cobra.Command{Use: "peak PROGRAM...", Hidden: true, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			child := exec.CommandContext(cmd.Context(), args[0], args[1:]...)
			child.Stderr = cmd.ErrOrStderr()
			output, err := child.Output()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s{\"peak_bytes\": %d}\n", output, peak.Of(child.ProcessState))
			}
			return err
		}}
}
