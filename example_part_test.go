package fmm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/fmmplan/fmm"
)

// Three ranks apply one plan, each to its own rows. Under mpirun, each process
// would be one rank and take its Comm from WorldComm or CommFromHandle.
func ExampleLoadPart() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "ring.plan")
	whole, err := fmm.Build(ctx, ring(2000), 10, fmm.Options{Tol: 1e-4, Ranks: 3, Platform: examplePlatform})
	must(err)
	must(whole.Save(path))

	var ranks sync.WaitGroup
	for _, comm := range fmm.LocalComms(3) {
		ranks.Go(func() {
			defer comm.Close()
			part, err := fmm.LoadPart(ctx, path, comm)
			must(err)
			defer part.Close()

			points := part.Sources()
			u, v := make([]complex128, len(points)), make([]complex128, len(points))
			if len(points) > 0 && points[0] == 0 {
				u[0] = 4 * math.Pi
			}
			must(part.Apply(ctx, v, u))
			for row, point := range points {
				if point == 1000 {
					fmt.Printf("%.2f\n", v[row]) // exp(20i)/2, across the ring
				}
			}
		})
	}
	ranks.Wait()
	// Output: (0.20+0.46i)
}
