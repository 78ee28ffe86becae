package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/arrayio"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/plan/trace"
)

type calibrateFlags struct {
	output, platform, hwloc string
	traces                  []string
}

func calibrateCommand() *cobra.Command {
	var f calibrateFlags
	cmd := &cobra.Command{
		Use:   "calibrate [-o FILE]",
		Short: "Measure this machine's kernels and write a platform file",
		Long: `Measure what each kind of work costs on this machine, and write a platform file
for fmmplan build --platform. Keep the machine otherwise idle meanwhile.
A program built with CUDA also measures the GPUs and their links.

A build without --platform calibrates by itself on first use, and caches the result.
A fresh measurement replaces the cached one.`,
		Example: `  fmmplan calibrate -o here.yaml
  fmmplan calibrate --trace run.json -o refined.yaml
  fmmplan calibrate --hwloc node.xml -o node.yaml`,
		Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.output, "output", "o", arrayio.Standard, "write the platform to `FILE`")
	flags.StringArrayVar(&f.traces, "trace", nil, "fit the costs to a `FILE` from fmmexec apply --trace; may be repeated")
	flags.StringVar(&f.hwloc, "hwloc", "", "take the sockets, cores and memory from this hwloc XML `FILE`")
	flags.StringVar(&f.platform, "platform", "", "start from this platform `FILE` and measure nothing")
	return cmd
}

func (f *calibrateFlags) run(cmd *cobra.Command) error {
	if err := cli.CheckOutputs(append([]string{f.platform, f.hwloc}, f.traces...), f.output); err != nil {
		return err
	}
	progress := cli.NewProgress(cmd.ErrOrStderr())
	defer progress.Stop()
	progress.Report("calibrating", 0, 0)
	platform, err := f.calibrate(cmd.Context())
	if err != nil {
		return err
	}
	progress.Stop()
	if f.output != arrayio.Standard {
		return platform.Save(f.output)
	}
	text, err := platform.Marshal()
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

func (f *calibrateFlags) calibrate(ctx context.Context) (platform *costmodel.Platform, err error) {
	samples, err := readSamples(f.traces)
	if err != nil {
		return nil, err
	}
	var topology *costmodel.Platform
	if f.hwloc != "" {
		if topology, err = costmodel.Read(f.hwloc); err != nil {
			return nil, err
		}
	}
	if f.platform != "" {
		platform, err = costmodel.Read(f.platform)
	} else {
		platform, err = fmm.Calibrate(ctx)
	}
	if err != nil {
		return nil, err
	}
	if topology != nil {
		topology.Node.Sockets[0].GPUs = append(topology.Node.Sockets[0].GPUs, platform.Node.GPUs()...)
		platform.Name, platform.Node.Memory, platform.Node.Sockets = topology.Name, topology.Node.Memory, topology.Node.Sockets
	}
	platform.Node.Costs = costmodel.UnitCosts(costmodel.Fit(platform.CPUCosts(), samples))
	return platform, nil
}

// readSamples gives the work and the measured time of every CPU task in the traces.
func readSamples(paths []string) ([]costmodel.Sample, error) {
	var samples []costmodel.Sample
	for _, path := range paths {
		t, err := trace.Load(path)
		if err != nil {
			return nil, err
		}
		if t.Source != trace.Measured {
			return nil, fmt.Errorf("%s: its times are %s, and only measured ones can calibrate; record them with fmmexec apply --trace", path, t.Source)
		}
		if t.Work == nil {
			return nil, fmt.Errorf("%s: the trace does not hold the work of its tasks", path)
		}
		for i, slot := range t.Actual {
			if !t.OnGPU(i) {
				samples = append(samples, costmodel.Sample{Work: t.Work[i], Nanos: float64(slot.End - slot.Start)})
			}
		}
	}
	return samples, nil
}
