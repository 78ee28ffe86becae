package replay

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPinning(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	allowed := AllowedCPUs()
	cpus := []int{allowed[len(allowed)-1], allowed[0]}
	b := layeredPass(8, 2, 1, 2)
	err := b.runner(t, Config{CPUs: cpus}).Run(t.Context(), bodyFunc(func(worker, _ int) error {
		time.Sleep(spinTime)
		if got := AllowedCPUs(); !slices.Equal(got, cpus[worker:worker+1]) {
			return fmt.Errorf("worker %d may run on %v", worker, got)
		}
		return nil
	}), nil)
	if err != nil {
		t.Error(err)
	}
	if got := AllowedCPUs(); !slices.Equal(got, allowed) {
		t.Errorf("the caller is left on %v of %v", got, allowed)
	}
	for _, cpus := range [][]int{{1 << 20}, {allowed[0], -1}} {
		if err := b.runner(t, Config{CPUs: cpus}).Run(t.Context(), idle, nil); err == nil || !strings.Contains(err.Error(), "cannot pin") {
			t.Errorf("pinning to %v: %v", cpus, err)
		}
	}
}
