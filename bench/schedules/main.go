// Command schedules times static replay against the two run-time schedulers on
// one plan for each size, first on a quiet machine and then with another
// process spinning on one core. It also reports how well the plan predicted
// its time, the parallel efficiency, and what scheduling costs a task.
//
//	go run ./bench/schedules --points 1000,100000
package main

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
)

type options struct {
	cloud   string
	tol     float64
	rounds  int
	least   time.Duration
	batch   time.Duration
	pin     bool
	disturb bool
}

func main() { cli.Main(rootCommand()) }

func rootCommand() *cobra.Command {
	var opt options
	var sizes []int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "schedules",
		Short: "Time static replay against the dynamic schedulers",
		Args:  cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			progress := cli.NewProgress(cmd.ErrOrStderr())
			defer progress.Stop()
			var results []*result
			for i, n := range sizes {
				if n < 1 {
					return cli.Usagef("--points must be at least 1, not %d", n)
				}
				progress.Report(fmt.Sprintf("timing %d points", n), i, len(sizes))
				r, err := measure(cmd.Context(), n, opt)
				if err != nil {
					return fmt.Errorf("%d points: %w", n, err)
				}
				results = append(results, r)
			}
			progress.Stop()
			if asJSON {
				return cli.JSON(cmd.OutOrStdout(), results)
			}
			return printTables(cmd.OutOrStdout(), results)
		},
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&sizes, "points", []int{1000, 10_000, 100_000, 1_000_000}, "the sizes to time")
	flags.StringVar(&opt.cloud, "cloud", "sphere", "the shape, at about 10 points per wavelength")
	cli.Tolerance(flags, &opt.tol)
	cli.Positive(flags, &opt.rounds, "rounds", 7, "the fewest batches that each schedule runs, in turn")
	flags.DurationVar(&opt.least, "time", 4*time.Second, "the least time of each comparison")
	flags.DurationVar(&opt.batch, "batch", 40*time.Millisecond, "the least time of a batch of products")
	flags.BoolVar(&opt.pin, "pin", false, "pin the workers")
	flags.BoolVar(&opt.disturb, "disturb", true, "also time with another process on one core")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	cmd.AddCommand(spinCommand())
	return cmd
}

func printTables(w io.Writer, results []*result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "points\ttasks\tworkers\terror\tpredicted\tmeasured/predicted\tone worker\tefficiency")
	for _, r := range results {
		fmt.Fprintf(table, "%d\t%d\t%d\t%.1e\t%s\t%.3f\t%s\t%.1f%%\n", r.Points, r.Tasks, r.Workers, r.Error, spell.Seconds(r.Predicted),
			r.Quiet.Static/r.Predicted, spell.Seconds(r.OneWorker), 100*r.Efficiency)
	}
	section := func(title string, format func(float64) string, of func(*result) *comparison) {
		fmt.Fprintf(table, "\n%s\npoints\tstatic\tdynamic\tsteal\tstatic/better\n", title)
		for _, r := range results {
			if c := of(r); c != nil {
				fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%.3f\n", r.Points, format(c.Static), format(c.Dynamic), format(c.Steal), c.Ratio)
			}
		}
	}
	section("A product", spell.Seconds, func(r *result) *comparison { return r.Quiet })
	if len(results) > 0 && results[0].Disturbed != nil {
		section("A product, with another process on one core", spell.Seconds, func(r *result) *comparison { return r.Disturbed })
	}
	section("Overhead a task: the time of the same graph with empty tasks, over their number",
		func(s float64) string { return fmt.Sprintf("%.0f ns", s*1e9) }, func(r *result) *comparison { return r.Overhead })
	return table.Flush()
}
