package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/atomicfile"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
	"github.com/fmmplan/fmm/schedule"
)

// simulation holds the flags of the simulate command, and what it works on.
type simulation struct {
	schedules            []string
	platformPath, trace  string
	ranks, workers, runs int
	options              schedule.Options
	asJSON               bool

	platform *costmodel.Platform
	machine  *costmodel.Machine
	problem  *schedule.Problem
}

// simulated is the command's result.
type simulated struct {
	Simulated    bool           `json:"simulated"` // always true
	Platform     string         `json:"platform"`
	Ranks        int            `json:"ranks"`
	Workers      int            `json:"workers"` // on all ranks, as are the GPUs
	GPUs         int            `json:"gpus"`
	Tasks        int            `json:"tasks"`
	Noise        float64        `json:"noise"`
	Seed         uint64         `json:"seed"`
	Runs         int            `json:"runs"`
	BoundSeconds float64        `json:"bound_seconds"`
	PathSeconds  float64        `json:"path_seconds"`
	WorkSeconds  float64        `json:"work_seconds"`
	Schedules    []simulatedRun `json:"schedules"`
}

type simulatedRun struct {
	Schedule   string  `json:"schedule"`
	Seconds    float64 `json:"seconds"` // the mean
	MinSeconds float64 `json:"min_seconds"`
	MaxSeconds float64 `json:"max_seconds"`
	GPUTasks   int     `json:"gpu_tasks"`     // in the first run, as are the bytes
	Bytes      []int64 `json:"bytes_by_tier"` // within nodes, then by the highest tier of switches reached
}

func simulateCommand() *cobra.Command {
	var s simulation
	cmd := &cobra.Command{
		Use:   "simulate PLAN",
		Short: "Simulate a plan's tasks under static and dynamic schedules",
		Long: "Simulate a plan's tasks under static and dynamic schedules, on the plan's platform.\n" +
			"With --platform, --ranks or --workers, the same tasks are scheduled afresh for that machine.",
		Args: cli.Args("PLAN"),
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.schedules, "schedule", nil,
		"any of static, dynamic, steal and fixed, which puts translations on the GPUs (default all that apply)")
	flags.StringVar(&s.platformPath, "platform", "", "simulate on the platform in this `file`")
	cli.Positive(flags, &s.ranks, "ranks", 0, "simulate this many ranks")
	cli.Positive(flags, &s.workers, "workers", 0, "simulate this many CPU workers on each rank")
	flags.Float64Var(&s.options.Noise, "noise", 0, "standard deviation of each task's time over its prediction; 0.1 is 10%")
	flags.Uint64Var(&s.options.Seed, "seed", 1, "seed of the first run's noise")
	cli.Positive(flags, &s.runs, "runs", 1, "noisy runs to average")
	flags.StringVar(&s.trace, "trace", "", "write one schedule's first run to this `file`, for diff or Perfetto (default schedule static)")
	flags.BoolVar(&s.asJSON, "json", false, "print one JSON object")
	return cmd
}

func (s *simulation) run(cmd *cobra.Command, path string) error {
	policies, err := s.checkFlags()
	if err != nil {
		return err
	}
	if err := cli.CheckOutputs([]string{path, s.platformPath}, s.trace); err != nil {
		return err
	}
	p, err := fmm.Load(path)
	if err != nil {
		return err
	}
	defer p.Close()
	if err := s.prepare(p); err != nil {
		return err
	}
	result, first, err := s.compare(cmd.Context(), policies)
	if err != nil {
		return err
	}
	if s.trace != "" {
		t, err := s.newTrace(p, result, first)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(s.trace, t.Write); err != nil {
			return err
		}
	}
	if s.asJSON {
		return cli.JSON(cli.Results(cmd, s.trace), result)
	}
	return result.print(cli.Results(cmd, s.trace))
}

// checkFlags returns the policies that were asked for; none means all that apply.
func (s *simulation) checkFlags() (policies []schedule.Policy, err error) {
	for _, name := range s.schedules {
		policy, err := schedule.ParsePolicy(strings.TrimSpace(name))
		if err != nil {
			return nil, cli.Usagef("%v", err)
		}
		policies = append(policies, policy)
	}
	if err := s.options.Check(); err != nil {
		return nil, cli.Usagef("%v", err)
	}
	if s.options.Noise == 0 {
		s.runs = 1
	}
	if s.trace == "-" {
		return nil, cli.Usagef("--trace takes the name of a file")
	}
	if s.trace != "" && len(policies) > 1 {
		return nil, cli.Usagef("a trace holds one run: give --schedule one name")
	}
	if s.trace != "" && len(policies) == 0 {
		policies = append(policies, schedule.Planned)
	}
	return policies, nil
}

// prepare finds the machine, the tasks and their static schedule.
func (s *simulation) prepare(p *fmm.Plan) (err error) {
	info, ranks, workers := p.Info(), s.ranks, s.workers
	if s.platformPath != "" {
		s.platform, err = costmodel.Read(s.platformPath)
	} else {
		s.platform, err = p.Platform()
		if ranks == 0 || ranks == info.Ranks {
			ranks, workers = info.Ranks, cmp.Or(workers, info.Workers)
		}
	}
	if err != nil {
		return err
	}
	if s.machine, err = s.platform.Machine(ranks, workers); err != nil {
		return err
	}
	if s.problem, s.options.Pass, err = p.Problem(); err != nil {
		return err
	}
	if s.platformPath == "" && s.ranks == 0 && s.workers == 0 {
		return nil
	}
	if info.Ranks > 1 && s.machine.Ranks != info.Ranks {
		return fmt.Errorf("the plan's messages are for %d ranks, not %d: give --ranks %[1]d, or build a plan with --ranks %[2]d", info.Ranks, s.machine.Ranks)
	}
	*s.options.Pass, err = schedule.HEFT(s.problem, s.machine)
	return err
}

// compare simulates the policies, and returns also the first one's first run.
func (s *simulation) compare(ctx context.Context, policies []schedule.Policy) (*simulated, *schedule.Run, error) {
	m := s.machine
	gpus := len(m.Spaces) - m.Ranks
	if len(policies) == 0 {
		if policies = append(policies, schedule.Planned, schedule.Dynamic, schedule.Steal); gpus > 0 {
			policies = append(policies, schedule.Fixed)
		}
	}
	if gpus == 0 && slices.Contains(policies, schedule.Fixed) {
		return nil, nil, errors.New("the fixed schedule puts translations on GPUs, and this platform has none")
	}
	bound, err := schedule.LowerBound(s.problem, m)
	if err != nil {
		return nil, nil, err
	}
	result := &simulated{
		Simulated: true, Platform: s.platform.Name, Ranks: m.Ranks, Workers: len(m.Lanes) - gpus, GPUs: gpus,
		Tasks: len(s.problem.Tasks), Noise: s.options.Noise, Seed: s.options.Seed, Runs: s.runs,
		BoundSeconds: float64(bound.Makespan()) / 1e9, PathSeconds: float64(bound.Path) / 1e9, WorkSeconds: float64(bound.Work) / 1e9,
	}
	var first *schedule.Run
	for _, policy := range policies {
		s.options.Policy = policy
		sum, err := schedule.Repeat(ctx, s.problem, m, s.options, s.runs)
		if err != nil {
			return nil, nil, err
		}
		first = cmp.Or(first, sum.First)
		run := simulatedRun{
			Schedule: policy.String(), Seconds: sum.Mean / 1e9, MinSeconds: sum.Min / 1e9, MaxSeconds: sum.Max / 1e9,
			Bytes: sum.First.Carried(m),
		}
		for _, slot := range sum.First.Slots {
			if m.Lanes[slot.Lane].GPU {
				run.GPUTasks++
			}
		}
		result.Schedules = append(result.Schedules, run)
	}
	return result, first, nil
}

// newTrace describes a run, whose slots are in the order of the plan's tasks.
func (s *simulation) newTrace(p *fmm.Plan, result *simulated, run *schedule.Run) (*trace.Trace, error) {
	t, err := p.PredictedTrace()
	if err != nil {
		return nil, err
	}
	t.Source, t.Lanes, t.Actual, t.Transfers = trace.Simulated, fmm.LaneNames(s.machine), run.Slots, nil
	planned := make(map[plan.Task]plan.Slot, len(t.Tasks))
	for i, task := range s.options.Pass.Tasks {
		planned[task] = s.options.Pass.Slots[i]
	}
	for i, task := range t.Tasks {
		t.Planned[i] = planned[task]
	}
	for _, c := range run.Transfers {
		t.Transfers = append(t.Transfers,
			trace.Transfer{Link: s.machine.Links[c.Link].Name, Task: c.Task, Bytes: c.Bytes, Start: c.Start, End: c.Sent})
	}
	set := func(name string, value any) {
		param := trace.Param{Name: name, Value: fmt.Sprint(value)}
		if i := slices.IndexFunc(t.Settings, func(p trace.Param) bool { return p.Name == name }); i >= 0 {
			t.Settings[i] = param
		} else {
			t.Settings = append(t.Settings, param)
		}
	}
	set("platform", result.Platform)
	set("ranks", result.Ranks)
	set("workers", result.Workers/result.Ranks)
	set("schedule", result.Schedules[0].Schedule)
	set("noise", result.Noise)
	set("seed", result.Seed)
	return t, t.Validate()
}

func (r *simulated) print(w io.Writer) error {
	fmt.Fprintf(w, "Simulated, not measured: %s on %q, with %s and %s on %s.\n", cli.Count(r.Tasks, "task"),
		r.Platform, cli.Count(r.Workers, "worker"), cli.Count(r.GPUs, "GPU"), cli.Count(r.Ranks, "rank"))
	fmt.Fprintf(w, "The lower bound is %s: work %s, critical path %s.\n",
		spell.Seconds(r.BoundSeconds), spell.Seconds(r.WorkSeconds), spell.Seconds(r.PathSeconds))
	if r.Noise > 0 {
		fmt.Fprintf(w, "The noise is %.3g%%, in %s from seed %d.\n", 100*r.Noise, cli.Count(r.Runs, "run"), r.Seed)
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nschedule\ttime\tover bound\tshortest\tlongest\tGPU tasks\tcopied")
	for _, run := range r.Schedules {
		var bytes int64
		for _, n := range run.Bytes {
			bytes += n
		}
		fmt.Fprintf(table, "%s\t%s\t%+.2f%%\t%s\t%s\t%d\t%s\n", run.Schedule, spell.Seconds(run.Seconds),
			100*(run.Seconds/r.BoundSeconds-1), spell.Seconds(run.MinSeconds), spell.Seconds(run.MaxSeconds),
			run.GPUTasks, spell.Bytes(bytes))
	}
	return table.Flush()
}
