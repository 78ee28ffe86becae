package bem

import (
	"fmt"
	"math"

	"github.com/fmmplan/fmm/bem/internal/linear"
	"github.com/fmmplan/fmm/costmodel"
	"github.com/fmmplan/fmm/internal/spell"
	"github.com/fmmplan/fmm/mesh"
)

// Estimate is the size of a problem before it is assembled. Its memory is that
// at the default tolerance, and is good to about a third.
type Estimate struct {
	Problem     string `json:"problem"`
	Formulation string `json:"formulation"`
	Unknowns    int    `json:"unknowns"`
	Bytes       int64  `json:"bytes"`
}

// Estimates sizes each kind of problem on a mesh that passes its Check, at the wavenumber k.
func Estimates(m *mesh.Mesh, k float64) []Estimate {
	_, radius := extent(m)
	h, sweep := newHelmholtz(complex(k, 0), radius), 2*int(math.Min(k*radius, 1e3)+12)
	conductor := newSurface(m, h.k, maxwell{k})
	return []Estimate{
		conductor.estimate("bistatic", 2),
		conductor.estimate("monostatic", sweep),
		newSurface(m, h.k, Soft.equation(m, h)).estimate("soft", 1),
		newSurface(m, h.k, Rigid.equation(m, h)).estimate("rigid", 1),
	}
}

// fits refuses a problem of which one solve would exceed this machine's memory.
func (s *surface) fits() error {
	need, have := s.estimate("", 1).Bytes, int64(costmodel.Host(costmodel.Prior()).Node.Memory)
	if have > 0 && need > have {
		return fmt.Errorf("%d unknowns need about %s of memory, and this machine has %s", s.unknowns(), spell.Bytes(need), spell.Bytes(have))
	}
	return nil
}

func (s *surface) estimate(problem string, rank int) Estimate {
	const (
		perProcess  = 30 << 20
		perTriangle = 350  // the mesh and its elements
		perUnknown  = 1900 // the sparse matrices
		perValue    = 200  // of one density at one point: the product's input, outputs and fields
	)
	batch := s.batch(rank)
	values := s.pointCount() * batch.vectors * batch.densities
	bytes := perProcess + int64(perTriangle*len(s.triangles)+perUnknown*s.unknowns()+perValue*values)
	if s.unknowns() > 0 {
		bytes += linear.SweepBytes(s.unknowns(), linear.Bytes[float32](), rank)
	}
	return Estimate{problem, s.name(s.closed, s.open), s.unknowns(), bytes}
}
