package kernels

import "math"

// Waves tabulates plane waves at the points (x[p], y[p], z[p]). dirs holds three groups, of x, y and z components,
// for each group of directions. With t the scalar product of point p and direction d, in turns,
//
//	table[p*stride+d] = cos(2π(t+phase))·exp(damp·t).
//
// The cosine is the cheapest polynomial whose absolute error is within eps.
func Waves[T Float](table []T, stride int, x, y, z, dirs []T, phase, damp T, eps float64) {
	wavesGo(table, stride, x, y, z, dirs, phase, damp)
}

func wavesGo[T Float](table []T, stride int, x, y, z, dirs []T, phase, damp T) {
	for p := range x {
		for g := range len(dirs) / (3 * Lanes) {
			d, out := (*[3 * Lanes]T)(dirs[3*Lanes*g:]), groupAt(table, p*stride+g*Lanes)
			for l := range out {
				t := x[p]*d[l] + y[p]*d[Lanes+l] + z[p]*d[2*Lanes+l]
				v := math.Cos(2 * math.Pi * float64(t+phase))
				if damp != 0 {
					v *= math.Exp(float64(damp * t))
				}
				out[l] = T(v)
			}
		}
	}
}
