package costmodel

import (
	"fmt"
	"strings"
	"testing"
)

func TestLanesFollowTheTopology(t *testing.T) {
	for _, c := range []struct {
		ranks, workers int
		want           string // rank, sort and index, and CPU
	}{
		{1, 0, "0c0@4 0c1@6 0g0@2 0g1@3"},
		{1, 5, "0c0@4 0c1@6 0c2@2 0c3@3 0c4@4 0g0@6 0g1@2"},
		{4, 1, "0c0@4 0g0@6 1c0@2 1g1@3 2c0@4 2g0@6 2g1@2 3c0@4 3g0@6 3g1@2"},
	} {
		m, err := cluster(t).Machine(c.ranks, c.workers)
		if err != nil {
			t.Fatal(err)
		}
		var lanes []string
		for _, l := range m.Lanes {
			lanes = append(lanes, fmt.Sprintf("%d%s%d@%d", l.Rank, map[bool]string{false: "c", true: "g"}[l.GPU], l.Index, l.CPU))
		}
		if got := strings.Join(lanes, " "); got != c.want {
			t.Errorf("%d ranks of %d workers: got %s, want %s", c.ranks, c.workers, got, c.want)
		}
	}
	for _, bad := range [][2]int{{-1, 0}, {0, -1}, {MaxRanks + 1, 1}, {1, MaxWorkers + 1}} {
		if _, err := cluster(t).Machine(bad[0], bad[1]); err == nil {
			t.Errorf("%d ranks of %d workers were accepted", bad[0], bad[1])
		}
	}
}

func TestRoutesClimbNoHigherThanTheyMust(t *testing.T) {
	m, err := cluster(t).Machine(4, 0) // ranks 0 and 1 share a node, and rank 3 is under another switch
	if err != nil {
		t.Fatal(err)
	}
	for rank, want := range []string{
		"node 0 GPU 0 out",
		"node 0 GPU 0 out, rank 0 out, rank 1 in",
		"node 0 GPU 0 out, tier 1 port 0 out, tier 1 port 1 in",
		"node 0 GPU 0 out, tier 1 port 0 out, tier 2 port 0 out, tier 2 port 1 in, tier 1 port 2 in",
	} {
		var names []string
		for _, l := range m.Route(nil, m.HostSpace(0)+1, m.HostSpace(rank)) {
			names = append(names, m.Links[l].Name)
		}
		if got := strings.Join(names, ", "); got != want || m.Distance(0, rank) != max(0, rank-1) {
			t.Errorf("to rank %d, at distance %d: got %s, want %s", rank, m.Distance(0, rank), got, want)
		}
	}
}
