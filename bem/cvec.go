package bem

import (
	"math"

	"github.com/fmmplan/fmm/mesh"
)

type vec = mesh.Vec

// cvec is a complex vector.
type cvec struct{ x, y, z complex128 }

// scaled returns s·z with two multiplications.
func scaled(s float64, z complex128) complex128 { return complex(s*real(z), s*imag(z)) }

// along returns z·v.
func along(z complex128, v vec) cvec { return cvec{scaled(v.X, z), scaled(v.Y, z), scaled(v.Z, z)} }

func (a cvec) add(b cvec) cvec { return cvec{a.x + b.x, a.y + b.y, a.z + b.z} }

func (a cvec) times(z complex128) cvec { return cvec{z * a.x, z * a.y, z * a.z} }

func (a cvec) dot(v vec) complex128 { return scaled(v.X, a.x) + scaled(v.Y, a.y) + scaled(v.Z, a.z) }

func (a cvec) cross(v vec) cvec {
	return cvec{scaled(v.Z, a.y) - scaled(v.Y, a.z), scaled(v.X, a.z) - scaled(v.Z, a.x), scaled(v.Y, a.x) - scaled(v.X, a.y)}
}

// phase returns e^{ikr}.
func phase(k complex128, r float64) complex128 {
	sin, cos := math.Sincos(real(k) * r)
	if imag(k) == 0 {
		return complex(cos, sin)
	}
	return scaled(math.Exp(-imag(k)*r), complex(cos, sin))
}
