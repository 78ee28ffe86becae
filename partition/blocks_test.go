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
