package fmm_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/fmmplan/fmm"
	"github.com/fmmplan/fmm/costmodel"
)

// The examples name a platform so that they start at once. Leave it out, and
// Build measures this machine on first use.
var examplePlatform = costmodel.Host(costmodel.Prior())

// ring returns n points on the unit circle.
func ring(n int) (points [][3]float64) {
	for i := range n {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(n))
		points = append(points, [3]float64{cos, sin, 0})
	}
	return points
}

func Example() {
	ctx := context.Background()
	points := ring(2000)
	plan, err := fmm.Build(ctx, points, 10, fmm.Options{Tol: 1e-4, Platform: examplePlatform})
	if err != nil {
		log.Fatal(err)
	}
	defer plan.Close()

	u, v := make([]complex128, len(points)), make([]complex128, len(points))
	u[0] = 4 * math.Pi
	if err := plan.Apply(ctx, v, u); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", v[1000]) // exp(20i)/2, across the ring
	// Output: (0.20+0.46i)
}

func ExampleLoad() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "ring.plan")

	built, err := fmm.Build(context.Background(), ring(500), 2.5+1i, fmm.Options{Platform: examplePlatform})
	if err != nil {
		log.Fatal(err)
	}
	if err := built.Save(path); err != nil {
		log.Fatal(err)
	}
	plan, err := fmm.Load(path)
	if err != nil {
		log.Fatal(err)
	}
	info := plan.Info()
	fmt.Println(info.Sources, info.K, info.MeasuredError < info.Tol)
	// Output: 500 [2.5 1] true
}

// The potential and its gradient at one target, from a dipole.
func ExamplePlan_Eval() {
	ctx := context.Background()
	plan, err := fmm.Build(ctx, [][3]float64{{0, 0, 0}}, 0, fmm.Options{
		Targets: [][3]float64{{0, 0, 2}}, Dipoles: true, Gradient: true, Platform: examplePlatform,
	})
	if err != nil {
		log.Fatal(err)
	}
	in := fmm.Fields{Vector: []complex128{0, 0, 16 * math.Pi}}
	out := fmm.Fields{Scalar: make([]complex128, 1), Vector: make([]complex128, 3)}
	if err := plan.Eval(ctx, out, in); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %.3f\n", real(out.Scalar[0]), real(out.Vector[2]))
	// Output: 1.000 -1.000
}
