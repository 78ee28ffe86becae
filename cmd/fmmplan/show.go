package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
)

func showCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show PLAN",
		Short: "Describe a plan: its problem, its predictions and its levels",
		Args:  cli.Args("PLAN"),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := fmm.Load(args[0])
			if err != nil {
				return err
			}
			defer p.Close()
			if asJSON {
				return cli.JSON(cmd.OutOrStdout(), p.Info())
			}
			return describe(cmd.OutOrStdout(), p.Info())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func describe(w io.Writer, info fmm.Info) error {
	targets, from, to := "the sources", "charges", "potentials"
	if info.SeparateTargets {
		targets = fmt.Sprint(info.Targets)
	}
	if info.Dipoles {
		from += " and dipoles"
	}
	if info.Gradient {
		to += " and gradients"
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "sources\t%d\n", info.Sources)
	fmt.Fprintf(table, "targets\t%s\n", targets)
	fmt.Fprintf(table, "wavenumber\t%s\n", cli.Complex(complex(info.K[0], info.K[1])))
	fmt.Fprintf(table, "operator\t%s to %s, %s a batch\n", from, to, cli.Count(info.RHS, "right-hand side"))
	fmt.Fprintf(table, "tolerance\t%.3g\n", info.Tol)
	fmt.Fprintf(table, "measured error\t%.1e, in %s\n", info.MeasuredError, info.Precision)
	fmt.Fprintf(table, "schedule\t%s for %s on %s\n",
		cli.Count(info.Tasks, "task"), cli.Count(info.Workers, "worker"), cli.Count(max(info.Ranks, 1), "rank"))
	if n := len(info.GPUTasks); n > 0 {
		tasks := 0
		for _, count := range info.GPUTasks {
			tasks += count
		}
		fmt.Fprintf(table, "needs CUDA\tfor %s on %s\n", cli.Count(tasks, "task"), cli.Count(n, "GPU"))
	}
	fmt.Fprintf(table, "near pairs\t%d\n", info.NearPairs)
	fmt.Fprintf(table, "predicted time\t%s\n", spell.Seconds(info.PredictedSeconds))
	fmt.Fprintf(table, "predicted memory\t%s\n", spell.Bytes(info.PredictedBytes))
	if info.Ranks > 1 {
		fmt.Fprintf(table, "on the largest rank\t%s\n", spell.Bytes(info.RankBytes))
	}
	if len(info.Levels) > 0 {
		fmt.Fprintln(table, "\nlevel\tkind\tedge\twavelengths\torder\tvalues a box\tboxes\ttranslations")
	}
	for _, l := range info.Levels {
		fmt.Fprintf(table, "%d\t%s\t%.3g\t%.3g\t%d\t%d\t%d\t%d\n",
			l.Level, l.Kind, l.Edge, l.Wavelengths, l.Order, l.Size, l.Boxes, l.Translations)
	}
	return table.Flush()
}
