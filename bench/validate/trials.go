package main

import (
	"context"
	"math"
	"math/cmplx"
	"path/filepath"

	"github.com/fmmplan/fmm/bem"
	"github.com/fmmplan/fmm/bem/series"
	"github.com/fmmplan/fmm/mesh"
)

const (
	inch = 0.0254
	// aircraftScale takes the suite's aircraft to the size of its measured model.
	aircraftScale = 0.01549945
	// firstRigidResonance is the first zero of j₁′; π is that of j₀.
	firstRigidResonance = 2.081575977818101
	credit              = "\nMesh and reference: Austin RCS Benchmark Suite, © 2023 The University of Texas at Austin"
)

var trials = []trial{
	acoustic("sound", 5),
	acoustic("sound-soft-resonance", math.Pi),
	acoustic("sound-rigid-resonance", firstRigidResonance),
	sphere("sphere-0.02", "I.A.s2.f1", 0.3, 10),
	sphere("sphere-0.64", "I.A.s2.f6", 0.3, 10),
	radar{reference: "II.A.s1.f10", mesh: func(string) (*mesh.Mesh, error) { return mesh.Plate(7*inch, 4*inch, 56, 32), nil }}.trial("plate", "Plate of 7 by 4 inches", 0.5),
	aircraft("aircraft-AA-2.58", "AA", "fx1", "2.58", 0.25),
	aircraft("aircraft-AA-10.25", "AA", "fx3", "10.25", 0.9),
	aircraft("aircraft-BB-10.25", "BB", "fx3", "10.25", 0.5),
	sphere("sphere-20.5", "I.A.s7.f6", 9.6, 100),
}

// radar is a case of the suite.
type radar struct {
	reference string
	mesh      func(dir string) (*mesh.Mesh, error)
	bistatic  bool // from (90°, 0°)
	mirrored  bool // the mesh's φ is 180° less the reference's
}

func sphere(name, reference string, radius float64, divisions int) trial {
	generate := func(string) (*mesh.Mesh, error) { return mesh.Sphere(radius, divisions), nil }
	return radar{reference: reference, mesh: generate, bistatic: true}.trial(name, "Conducting sphere", 0.2)
}

func aircraft(name, model, reference, gigahertz string, limit float64) trial {
	read := func(dir string) (*mesh.Mesh, error) {
		m, err := mesh.Read(filepath.Join(dir, "aircraft-"+model+".obj"))
		if err != nil {
			return nil, err
		}
		return m.Scaled(aircraftScale)
	}
	title := "PRIME aircraft, mesh " + model + ", monostatic at " + gigahertz + " GHz, θ = 90°" + credit
	return radar{reference: "IV.A.s1." + reference, mesh: read, mirrored: true}.trial(name, title, limit)
}

func (r radar) trial(name, title string, limit float64) trial {
	return trial{name, title, "dB (V / H)", limit, r.run}
}

func (r radar) run(ctx context.Context, data string, options bem.Options) (o outcome, err error) {
	dir := filepath.Join(data, "austin")
	var frequency float64
	if frequency, o.reference, err = readReference(dir, r.reference); err != nil {
		return o, err
	}
	m, err := r.mesh(dir)
	if err != nil {
		return o, err
	}
	directions := make([]bem.Direction, len(o.reference))
	for i, c := range o.reference {
		if directions[i] = c.Direction; r.mirrored {
			directions[i].Phi = 180 - c.Phi
		}
	}
	conductor, err := bem.NewConductor(ctx, m, 2*math.Pi*frequency/bem.SpeedOfLight, options)
	if err != nil {
		return o, err
	}
	defer conductor.Close()
	var currents *bem.Currents
	if !r.bistatic {
		o.curve, err = conductor.Monostatic(ctx, directions, nil)
	} else if currents, err = conductor.Illuminate(ctx, bem.Direction{Theta: 90}); err == nil {
		o.curve, err = currents.Bistatic(ctx, directions)
	}
	if err != nil {
		return o, err
	}
	for i, c := range o.reference {
		o.curve[i].Direction = c.Direction
	}
	o.report, o.scores = conductor.Report(), score(o.curve, o.reference)
	return o, nil
}

// acoustic compares the scattered pressure of soft and rigid unit spheres with
// the series, on half circles at 1.05 and 5 radii.
func acoustic(name string, k float64) trial {
	run := func(ctx context.Context, _ string, options bem.Options) (o outcome, err error) {
		var points [][3]float64
		for degrees := range 181 {
			sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
			points = append(points, [3]float64{1.05 * sin, 0, 1.05 * cos}, [3]float64{0, 5 * sin, 5 * cos})
		}
		for i, boundary := range []bem.Boundary{bem.Soft, bem.Rigid} {
			body, err := bem.NewAcoustic(ctx, mesh.Sphere(1, 12), complex(k, 0), boundary, options)
			if err != nil {
				return o, err
			}
			defer body.Close()
			sound, err := body.Scatter(ctx, mesh.Vec{Z: 1})
			if err != nil {
				return o, err
			}
			pressure, err := sound.Pressure(ctx, points)
			if err != nil {
				return o, err
			}
			var difference, size float64
			for j, p := range points {
				want := series.Scattered(1, k, boundary == bem.Rigid, p)
				difference = math.Hypot(difference, cmplx.Abs(pressure[j]-cmplx.Rect(1, k*p[2])-want))
				size = math.Hypot(size, cmplx.Abs(want))
			}
			o.scores[i], o.report = 100*difference/size, body.Report()
		}
		return o, nil
	}
	return trial{name: name, unit: "% (soft / rigid)", limit: 1, run: run}
}
