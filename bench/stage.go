package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/peak"
)

// Each stage of a measurement runs in a child process, so that its peak memory
// is its own. The parent holds no points: a child's peak starts at its parent's.

// measurement is all that is learnt of one workload. It passes through the
// stages, each of which fills in its part.
type measurement struct {
	Workload    workload `json:"workload"`
	PairSeconds float64  `json:"pair_seconds"`
	Cost        float64  `json:"cost"`
	timing
	PeakBytes     int64       `json:"peak_bytes"`
	PlanSeconds   float64     `json:"plan_seconds"` // with saving
	PlanPeakBytes int64       `json:"plan_peak_bytes"`
	LoadSeconds   float64     `json:"load_seconds"` // with preparing
	Plan          fmm.Info    `json:"plan"`
	Kinds         []kindTime  `json:"kinds"`
	Peer          *peerTiming `json:"peer,omitempty"`
}

var stages = map[string]func(m *measurement, ctx context.Context, dir string) error{
	"warm":        (*measurement).warm,
	"plan":        (*measurement).build,
	"replay":      (*measurement).replay,
	"peer-inputs": (*measurement).writePeerInputs,
	"peer-error":  (*measurement).judgePeer,
}

func stageCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stage NAME DIR", Hidden: true, Args: cli.Args("NAME", "DIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			var m measurement
			stage, ok := stages[args[0]]
			if !ok {
				return cli.Usagef("no stage is named %q", args[0])
			}
			if err := json.NewDecoder(cmd.InOrStdin()).Decode(&m); err != nil {
				return err
			}
			if err := stage(&m, cmd.Context(), args[1]); err != nil {
				return err
			}
			return cli.JSON(cmd.OutOrStdout(), m)
		},
	}
}

// inChild runs a stage on m, and returns the child's peak memory.
func (m *measurement) inChild(ctx context.Context, stage, dir string) (peakBytes int64, err error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	input, err := json.Marshal(m)
	if err != nil {
		return 0, err
	}
	child := exec.CommandContext(ctx, self, "stage", stage, dir)
	child.Stdin = bytes.NewReader(input)
	output, err := outputOf(child)
	if err != nil {
		return 0, err
	}
	return peak.Of(child.ProcessState), json.Unmarshal(output, m)
}

// outputOf runs a command, whose own message becomes the error if it fails.
func outputOf(command *exec.Cmd) ([]byte, error) {
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s (%s: %w)", strings.TrimPrefix(string(bytes.TrimSpace(exit.Stderr)), "bench: "), filepath.Base(command.Path), err)
	}
	return output, err
}

func planPath(dir string) string { return filepath.Join(dir, "workload.plan") }

// warm gets the first use's calibration done, so that no planning time holds it.
func (m *measurement) warm(ctx context.Context, _ string) error {
	return withTrial(ctx, probe(m.Workload.settings), func(*trial) error { return nil })
}

// probe is a workload that is planned only to settle the platform.
func probe(s settings) workload {
	return workload{Name: "calibration", Cloud: "sphere", N: 1000, Tol: 1e-3, operator: plainOperator, settings: s}
}

func (m *measurement) build(ctx context.Context, dir string) error {
	p, planning, err := build(ctx, m.Workload)
	if err != nil {
		return err
	}
	saving, err := stopwatch(func() error { return p.Save(planPath(dir)) })
	m.Plan, m.PlanSeconds = p.Info(), planning+saving
	m.Workload.N = m.Plan.Sources
	return err
}

func (m *measurement) replay(ctx context.Context, dir string) (err error) {
	var p *fmm.Plan
	if p, m.LoadSeconds, err = load(ctx, planPath(dir)); err != nil {
		return err
	}
	t := newTrial(m.Workload, p)
	if m.timing, err = t.time(ctx); err != nil {
		return err
	}
	kinds, err := t.profile(ctx)
	m.Kinds = kindTimes(kinds)
	return err
}

func load(ctx context.Context, path string) (p *fmm.Plan, seconds float64, err error) {
	seconds, err = stopwatch(func() error {
		if p, err = fmm.Load(path); err != nil {
			return err
		}
		return p.Prepare(ctx)
	})
	return p, seconds, err
}
