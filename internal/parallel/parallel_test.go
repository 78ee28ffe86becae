package parallel

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestEachIndexOnce(t *testing.T) {
	calls := make([]int, 1000)
	if err := For(context.Background(), len(calls), func(i int) { calls[i]++ }); err != nil || slices.Min(calls) != 1 || slices.Max(calls) != 1 {
		t.Errorf("calls range from %d to %d, error %v", slices.Min(calls), slices.Max(calls), err)
	}
}

func TestCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if err := For(ctx, 5, func(int) { t.Error("called") }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if report, _ := recover().(string); !strings.HasPrefix(report, "broken") {
			t.Errorf("recovered %q", report)
		}
	}()
	_ = For(context.Background(), 100, func(int) { panic("broken") })
}
