package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/cli"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/internal/planner"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/partition"
	"github.com/fmmplan/fmm/plan"
	"github.com/fmmplan/fmm/plans"
)

// A scaling is one problem on more and more nodes of an example platform.
type scaling struct {
	points   int
	platform string
	nodes    []int
}

func simulateCommand() *cobra.Command {
	var s scaling
	cmd := &cobra.Command{Use: "simulate", Short: "Simulate strong scaling, and the traffic between switches", Args: cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), cmd.OutOrStdout()) }}
	cli.Positive(cmd.Flags(), &s.points, "points", 1_000_000, "points on the sphere")
	cmd.Flags().StringVar(&s.platform, "platform", "mirage", "the `NAME` of a file in plans/")
	cmd.Flags().IntSliceVar(&s.nodes, "nodes", []int{1, 8, 64}, "`COUNTS` of nodes; efficiency is against the first")
	return cmd
}

func (s *scaling) run(ctx context.Context, w io.Writer) error {
	platform, err := plans.Platform(s.platform)
	if err != nil {
		return err
	}
	problem := &plan.Problem{Sources: clouds.Sphere(s.points), K: wavenumber(s.points), Tol: fmm.DefaultTol, RHS: 1}
	node, err := platform.Machine(1, 0)
	if err != nil {
		return err
	}
	method, err := planner.Choose(ctx, planner.Request{Problem: problem, Costs: planner.Costs(node), Eps: 0.4 * problem.Tol})
	if err != nil {
		return err
	}
	layouts, err := plan.Layouts(problem, method)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "SIMULATED, not measured: a sphere of %d points on %s, with no near field lent between ranks.\n", s.points, platform.Name)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "nodes\tcut\ttasks\ttime\tefficiency\tsent\tbetween switches\tin Morton order\tplaced at random")
	var first float64
	for _, nodes := range s.nodes {
		machine, err := platform.Machine(nodes, 0)
		if err != nil {
			return err
		}
		division := planner.Divide(layouts, machine, nil)
		pass, err := planner.Schedule(ctx, layouts[0], machine, division)
		if err != nil {
			return err
		}
		seconds := float64(pass.Makespan()) / 1e9
		if first == 0 {
			first = seconds * float64(machine.Ranks)
		}
		cut, traffic := "-", "-\t-\t-\t-"
		if division != nil {
			cut = fmt.Sprintf("level %d by %s", division.Level, map[bool]string{true: "leaves", false: "cost"}[division.ByLeaves])
			traffic = placements(layouts[0], pass.Tasks, machine, division)
		}
		fmt.Fprintf(table, "%d\t%s\t%d\t%s\t%.1f%%\t%s\n", machine.Ranks, cut, len(pass.Tasks), spell.Seconds(seconds),
			100*first/seconds/float64(machine.Ranks), traffic)
	}
	return table.Flush()
}

// placements gives the bytes of all messages, and those that leave a node's switch
// as planned, in plain Morton order, and in the mean of random orders.
func placements(l *plan.Layout, tasks []plan.Task, machine *costmodel.Machine, d *partition.Division) string {
	const shuffles = 20
	beyond := func(distance int, place []int) (bytes int64) {
		for _, t := range tasks {
			if t.Op == plan.Send && machine.Distance(place[t.Rank], place[t.Peer]) > distance {
				bytes += l.MessageBytes(t)
			}
		}
		return bytes
	}
	planned, morton := make([]int, machine.Ranks), make([]int, machine.Ranks)
	for piece, rank := range d.Ranks {
		planned[rank], morton[rank] = int(rank), piece
	}
	var blind int64
	for seed := range uint64(shuffles) {
		blind += beyond(1, rand.New(rand.NewPCG(seed, 1)).Perm(machine.Ranks))
	}
	return fmt.Sprintf("%s\t%s\t%s\t%s", spell.Bytes(beyond(-1, planned)), spell.Bytes(beyond(1, planned)),
		spell.Bytes(beyond(1, morton)), spell.Bytes(blind/shuffles))
}
