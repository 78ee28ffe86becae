//go:build !cuda

package fmm_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/clouds"
	"github.com/fmmplan/fmm/plans"
)

func TestGPUPlansBuildAnywhereAndRunOnlyWithCUDA(t *testing.T) {
	const n = 20000
	var cpuOnly float64
	for _, memory := range []costmodel.Size{1 << 10, 1 << 30} {
		platform, err := plans.Platform("h100")
		if err != nil {
			t.Fatal(err)
		}
		platform.Node.Sockets[0].GPUs[0].Memory = memory
		built, err := fmm.Build(t.Context(), clouds.Sphere(n), 20, fmm.Options{Platform: platform, Workers: 2})
		if err != nil {
			t.Fatal(err)
		}
		defer built.Close()
		path := filepath.Join(t.TempDir(), "a.plan")
		if err := built.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded, err := fmm.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		defer loaded.Close()
		for _, p := range []*fmm.Plan{built, loaded} {
			v, tasks := make([]complex128, n), p.Info().GPUTasks
			err := p.Apply(t.Context(), v, clouds.Normal(n, 1))
			if memory == 1<<10 {
				if cpuOnly = p.Info().PredictedSeconds; err != nil || tasks != nil {
					t.Errorf("a GPU without room has the tasks %v, and the error is %v", tasks, err)
				}
				continue
			}
			if len(tasks) != 1 || tasks[0] > 60 || p.Info().PredictedSeconds > cpuOnly/2 {
				t.Errorf("the GPU has the tasks %v, for %g s against %g s without it", tasks, p.Info().PredictedSeconds, cpuOnly)
			}
			if err == nil || !strings.Contains(err.Error(), "built without CUDA") || slices.ContainsFunc(v, func(z complex128) bool { return z != 0 }) {
				t.Errorf("without CUDA the error is %v", err)
			}
		}
	}
}
