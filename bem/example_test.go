package bem_test

import (
	"context"
	"fmt"
	"log"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/mesh"
)

// A sphere of radius 1 m at k = 1, the first peak of its cross section.
func ExampleConductor_Monostatic() {
	ctx := context.Background()
	options := bem.Options{Platform: costmodel.Host(costmodel.Prior())} // nil would calibrate this machine
	body, err := bem.NewConductor(ctx, mesh.Sphere(1, 5), 1, options)
	if err != nil {
		log.Fatal(err)
	}
	defer body.Close()
	curve, err := body.Monostatic(ctx, []bem.Direction{{Theta: 90, Phi: 0}, {Theta: 90, Phi: 45}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range curve {
		fmt.Printf("φ = %g°: %.1f dBsm\n", c.Phi, bem.Decibels(c.VV))
	}
	// Output:
	// φ = 0°: 10.6 dBsm
	// φ = 45°: 10.6 dBsm
}
