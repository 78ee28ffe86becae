//go:build cuda

package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/cuda"
	"github.com/fmmplan/fmm/internal/clouds"
)

func needStandIn(t *testing.T) {
	if names, _ := cuda.Names(); len(names) == 0 || names[0] != "Stand-in" {
		t.Skip("only the stand-in driver can be told to fail")
	}
}

func TestFaultsAreErrorsAndThePlanRecovers(t *testing.T) {
	needStandIn(t)
	for _, c := range []struct{ variable, value, want string }{
		{"STANDIN_MEMORY", "10000", "of memory free, and the plan needs"},
		{"STANDIN_REFUSE", "pairs32", "GPU 0 (Stand-in): launching the kernel pairs32"},
		{"STANDIN_FAULT", "pairs32", "IllegalAddress"},
	} {
		p := sphere.build(t, platform(t, 1, 1<<30))
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv(c.variable, c.value)
			if _, err := sphere.error(t, p, 1); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("the error is %v, want %q", err, c.want)
			}
		})
		sphere.check(t, p, 1)
		p.Close()
	}
}

func TestNoGPUIsAnError(t *testing.T) {
	if os.Getenv("STANDIN_DEVICES") == "0" {
		if _, err := sphere.error(t, sphere.build(t, platform(t, 1, 1<<30)), 1); err == nil || !strings.Contains(err.Error(), "finds no GPU") {
			t.Errorf("the error is %v", err)
		}
		return
	}
	needStandIn(t)
	t.Setenv("STANDIN_DEVICES", "0") // the driver starts with the process
	if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTheStandInExposesAMissingWait(t *testing.T) {
	needStandIn(t)
	t.Setenv("STANDIN_SKIP_WAITS", "1")
	p := sphere.build(t, platform(t, 1, 1<<30))
	for rhs := 1; rhs <= 4; rhs++ {
		if found, err := sphere.error(t, p, rhs); err != nil || !(found < 0.1) {
			return
		}
	}
	t.Error("the products are right without the streams' waits")
}

func TestWhatDoesNotFitStaysOnTheCPU(t *testing.T) {
	needStandIn(t)
	some := map[int]bool{}
	for memory := costmodel.Size(64 << 20); memory >= 16<<10; memory /= 4 {
		t.Setenv("STANDIN_MEMORY", fmt.Sprint(int64(memory))) // anything left over from the last plan would not fit either
		p := sphere.build(t, platform(t, 1, memory))
		sphere.check(t, p, 3)
		some[append(p.Info().GPUTasks, 0)[0]] = true
		p.Close()
	}
	if len(some) < 3 {
		t.Errorf("the GPU had these numbers of tasks: %v", some)
	}
}

func TestACancelledProductLeavesThePlanUsable(t *testing.T) {
	p := sphere.build(t, platform(t, 2, 1<<30))
	u, v := clouds.Normal(len(sphere.sources), 7), make([]complex128, len(sphere.sources))
	for wait := 20 * time.Microsecond; wait < 50*time.Millisecond; wait *= 4 {
		sphere.check(t, p, 1)
		short, cancel := context.WithTimeout(ctx, wait)
		if err := p.Apply(short, v, u); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Error(err)
		}
		cancel()
	}
	sphere.check(t, p, 1)
}
