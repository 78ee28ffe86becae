package partition

import (
	"slices"
	"testing"

	"github.com/fmmplan/fmm/plan"
)

func TestCutBalancesWeight(t *testing.T) {
	weights := []float64{0, 9, 1, 1, 1, 3, 3, 0, 2, 7, 0}
	got := cut(plan.Span{Hi: int32(len(weights))}, 3, func(i int32) float64 { return weights[i] })
	if want := []plan.Span{{Lo: 0, Hi: 2}, {Lo: 2, Hi: 8}, {Lo: 8, Hi: 11}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := cut(plan.Span{Hi: 2}, 5, nil); !slices.Equal(got, []plan.Span{{Lo: 0, Hi: 1}, {Lo: 1, Hi: 2}}) {
		t.Errorf("two items gave %v", got)
	}
}

func TestJoinNear(t *testing.T) {
	blocks := func(intervals, length int32) []plan.Task {
		tasks := []plan.Task{{Op: plan.Load}}
		for i := range intervals {
			tasks = append(tasks, plan.Task{Op: plan.Near, Items: plan.Span{Lo: i * length, Hi: (i + 1) * length}})
		}
		return append(tasks, plan.Task{Op: plan.Store})
	}
	for _, c := range []struct {
		workers int
		grain   float64
		length  int32
	}{{1, 100 * nearGrain, 6}, {2, 100 * nearGrain, 3}, {1, 2 * nearGrain, 2}, {8, 100 * nearGrain, 1}} {
		if got := JoinNear(blocks(6*nearTurns, 1), c.workers, c.grain); !slices.Equal(got, blocks(6*nearTurns/c.length, c.length)) {
			t.Errorf("%+v: %d tasks, the second %+v", c, len(got), got[1])
		}
	}
}
