package main

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plan/trace"
)

func efficiencyCommand() *cobra.Command {
	var b bench
	var cores int
	cmd := b.command("efficiency", "Compare ranks of one core with one process", func(cmd *cobra.Command) error {
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "ranks\tworkers each\ttime\terror\tefficiency\tlargest peak\tof one process")
		jobs := []struct{ ranks, workers int }{{1, 1}, {cores, 1}, {1, cores}}
		var rivals []rival
		for _, job := range jobs {
			path, err := b.plan(cmd.Context(), job.workers, slices.Repeat([]float64{1}, job.ranks)...)
			if err != nil {
				return err
			}
			rivals = append(rivals, rival{plan: path, ranks: job.ranks})
		}
		results, err := b.compare(cmd.Context(), rivals...)
		if err != nil {
			return err
		}
		for i, job := range jobs {
			one, r := results[0], results[i]
			fmt.Fprintf(table, "%d\t%d\t%s\t%.1e\t%.1f%%\t%s\t%.1f%%\n", job.ranks, job.workers, spell.Seconds(r.median()), r.Error,
				100*one.median()/r.median()/float64(job.ranks*job.workers), spell.Bytes(r.PeakBytes), 100*float64(r.PeakBytes)/float64(one.PeakBytes))
		}
		return table.Flush()
	})
	cli.Positive(cmd.Flags(), &cores, "cores", 2, "use `N` cores")
	return cmd
}

func imbalanceCommand() *cobra.Command {
	var b bench
	return b.command("imbalance", "Give two ranks work at 3:1, and see what lending the near field wins back", func(cmd *cobra.Command) error {
		ctx, recorded := cmd.Context(), b.path("trace.json")
		path, err := b.plan(ctx, 1, 3, 1)
		if err != nil {
			return err
		}
		results, err := b.compare(ctx, rival{path, 2, []string{"--own-near", "--trace", recorded}}, rival{path, 2, nil})
		if err != nil {
			return err
		}
		own, lent := results[0], results[1]
		t, err := trace.Load(recorded)
		if err != nil {
			return err
		}
		// At best the heavy rank sheds all of its near field, or as much as makes the two even.
		var near, gap float64
		for i, task := range t.Tasks {
			share := float64(t.Actual[i].End-t.Actual[i].Start) / float64(t.Makespan())
			if gap += share * float64(1-2*task.Rank); task.Rank == 0 && task.Op == plan.Near {
				near += share
			}
		}
		allowed, won := min(near, gap/2)*own.median(), own.median()-lent.median()
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "each rank its own near field: %s (error %.1e)\nbalanced at run time: %s (error %.1e)\n"+
			"the heavy rank's near field allows a gain of %s, and %.0f%% of that is won\n",
			spell.Seconds(own.median()), own.Error, spell.Seconds(lent.median()), lent.Error, spell.Seconds(allowed), 100*won/allowed)
		return err
	})
}
