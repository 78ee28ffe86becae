package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/exec/replay"
	"github.com/fmmplan/fmm/plan"
)

// disturb starts this program again as the process that spins, and returns once it does.
func disturb(ctx context.Context) (stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, self, "spin")
	child.Stderr = os.Stderr
	lifeline, errIn := child.StdinPipe()
	started, errOut := child.StdoutPipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	stop = func() {
		lifeline.Close()
		child.Wait()
	}
	if _, err := started.Read(make([]byte, 1)); err != nil {
		stop()
		return nil, fmt.Errorf("the disturbing process did not start: %w", err)
	}
	return stop, nil
}

// spinCommand keeps the last CPU busy until its input ends, as it does when the
// parent exits for any reason.
func spinCommand() *cobra.Command {
	return &cobra.Command{Use: "spin", Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		go func() {
			io.Copy(io.Discard, cmd.InOrStdin())
			cancel()
		}()
		cpus := replay.AllowedCPUs()
		oneTask := &plan.Pass{Tasks: make([]plan.Task, 1), Slots: make([]plan.Slot, 1)}
		runner := replay.New(oneTask, &plan.Graph{First: []int32{0, 0}}, replay.Config{CPUs: cpus[max(0, len(cpus)-1):]})
		defer runner.Close()
		return runner.Run(context.Background(), bodyFunc(func() {
			fmt.Fprintln(cmd.OutOrStdout(), "spinning")
			for ctx.Err() == nil {
			}
		}), nil)
	}}
}
