package series

import (
	"math"
	"math/cmplx"
	"testing"
)

func TestConductorLimits(t *testing.T) {
	for k, want := range map[float64]float64{1e-3: 9 * math.Pi * 1e-12, 500: math.Pi} { // Rayleigh's, and the optical
		if across, within := Conductor(1, k, 0); math.Abs(across/want-1) > 1e-3 || math.Abs(within/want-1) > 1e-3 {
			t.Errorf("k = %g: %g and %g, want %g", k, across, within, want)
		}
	}
}

func TestBoundaryConditions(t *testing.T) {
	const step = 1e-5
	for _, k := range []float64{0.1, math.Pi, 20} {
		total := func(rigid bool, r float64) complex128 {
			return cmplx.Rect(1, 0.8*k*r) + Scattered(1, k, rigid, [3]float64{0.6 * r, 0, 0.8 * r})
		}
		pressure, slope := cmplx.Abs(total(false, 1)), cmplx.Abs(total(true, 1+step)-total(true, 1-step))/(2*step)
		if !(pressure < 1e-9 && slope < 1e-5) {
			t.Errorf("k = %g: pressure %g on the soft sphere, slope %g on the rigid one", k, pressure, slope)
		}
	}
}
