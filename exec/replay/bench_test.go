package replay

import (
	"fmt"
	"testing"
)

// BenchmarkOverhead runs empty tasks. Its figure is the time of all workers
// together for one task.
func BenchmarkOverhead(b *testing.B) {
	for _, width := range []int{2, 100, 10000} {
		for workers := 1; workers <= 2; workers++ {
			pass := layeredPass(width, 8, 15, workers)
			for s := range Steal + 1 {
				b.Run(fmt.Sprintf("tasks=%d/workers=%d/%v", pass.graph.Len(), workers, s), func(b *testing.B) {
					r := pass.runner(b, Config{Schedule: s})
					for b.Loop() {
						if err := r.Run(b.Context(), idle, nil); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(float64(b.Elapsed())*float64(workers)/float64(b.N*pass.graph.Len()), "ns/task")
				})
			}
		}
	}
}
