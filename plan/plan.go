package plan

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/fmmplan/fmm/internal/octree"
	"github.com/fmmplan/fmm/internal/operators"
)

// The limits of a problem.
const (
	MaxPoints     = 1 << 30
	MaxRHS        = 64 // in one batch
	MaxWorkers    = 1 << 16
	MinTol        = 1e-12
	MaxTol        = 0.1
	MaxCoordinate = 1e100
	MaxRadians    = 1e12 // |k| times the diameter
	MinExtent     = 1e-100
)

// Plan is a problem, the method for it and the schedule of that method.
type Plan struct {
	Problem
	Method
	MeasuredError  float64 // the worst relative error that the planner found
	Platform       []byte  // the platform file that the times were predicted from
	Ranks, Workers int     // Workers is for each rank
	// Passes holds the product and, if the targets are separate, its adjoint.
	// Otherwise one pass serves both.
	Passes []Pass
}

// Problem is what the user asks for.
type Problem struct {
	Sources           [][3]float64
	Targets           [][3]float64 // nil if they are the sources
	K                 complex128
	Tol               float64
	Dipoles, Gradient bool
	RHS               int // the batch of right-hand sides that times are predicted for
}

// Kind is the representation of the fields at one level.
type Kind uint8

// The kinds. Going down a tree they appear in this order.
const (
	Bare  Kind = iota // no fields: boxes are only split or summed directly
	Waves             // plane waves, with diagonal translations
	Dense             // a compressed basis, with dense translations
)

func (k Kind) String() string { return [...]string{"none", "waves", "dense"}[k] }

// Method is the planner's choice of tree and expansions.
type Method struct {
	Root   octree.Root
	Levels []Level
	Cutoff float64 // with damping, the distance beyond which boxes are ignored; else 0
	Eps    float64 // the relative error allowed in each kind of interaction
	Double bool    // fields are float64; the near field picks its own precision
	// Steep dense levels have bases made for derivatives, and translations as accurate as their own rank.
	Steep bool
	// Coarse lets the leaves of plane-wave levels tabulate their waves on a coarser grid, and resample them.
	Coarse bool
}

// Level is the method at one depth of the tree.
type Level struct {
	Kind  Kind
	Order int32 // rings in an octant for Waves, the rank for Dense
	// A pair of boxes is split, or if far enough apart translated, when the
	// product of their numbers of points is above these.
	SplitAbove, TranslateAbove int64
}

// Size is the number of complex values in the field of one box.
func (l Level) Size() int {
	if l.Kind == Waves {
		return 8 * int(l.Order) * int(l.Order)
	}
	return int(l.Order)
}

// Rings is the number of parts into which a task can cut the field of a box.
func (l Level) Rings() int32 {
	if l.Kind == Waves {
		return l.Order
	}
	return 1
}

// TargetPoints returns the targets, whether separate or not.
func (p *Problem) TargetPoints() [][3]float64 {
	if p.Targets == nil {
		return p.Sources
	}
	return p.Targets
}

// Bounds is the smallest box around all points.
func (p *Problem) Bounds() octree.Bounds { return octree.BoundsOf(p.Sources, p.Targets) }

// Check reports the first thing about p that is outside the limits.
func (p *Problem) Check() error {
	if err := checkPoints("source", p.Sources); err != nil {
		return err
	}
	if p.Targets != nil {
		if err := checkPoints("target", p.Targets); err != nil {
			return err
		}
	}
	bounds := p.Bounds()
	switch extent := bounds.Extent(); {
	case cmplx.IsNaN(p.K) || cmplx.IsInf(p.K):
		return fmt.Errorf("the wavenumber %v is not finite", p.K)
	case imag(p.K) < 0:
		return fmt.Errorf("the wavenumber %v has a negative imaginary part, so exp(ikr) grows with distance; "+
			"time goes as exp(-iωt), in which damping is positive", p.K)
	case !(p.Tol >= MinTol && p.Tol <= MaxTol):
		return fmt.Errorf("the tolerance %g is not reachable: it must lie between %g and %g", p.Tol, MinTol, MaxTol)
	case p.RHS < 1 || p.RHS > MaxRHS:
		return fmt.Errorf("a batch holds 1 to %d right-hand sides, not %d", MaxRHS, p.RHS)
	case extent != 0 && extent < MinExtent:
		return fmt.Errorf("the points span only %g, and the limit is %g", extent, MinExtent)
	}
	if size := cmplx.Abs(p.K) * bounds.Diameter(); size > MaxRadians {
		return fmt.Errorf("the wavenumber times the points' diameter is %.3g, and the limit is %g", size, float64(MaxRadians))
	}
	if radians := math.Abs(real(p.K)) * min(bounds.Diameter(), 40/math.Abs(imag(p.K))); radians*0x1p-51 > p.Tol {
		return fmt.Errorf("the tolerance %g is not reachable: across %.3g wavelengths, float64 holds phases only to %.1g",
			p.Tol, radians/(2*math.Pi), radians*0x1p-51)
	}
	return nil
}

func checkPoints(role string, points [][3]float64) error {
	if len(points) == 0 {
		return fmt.Errorf("there are no %s points", role)
	}
	if len(points) > MaxPoints {
		return fmt.Errorf("there are %d %s points, and the limit is %d", len(points), role, MaxPoints)
	}
	for i := range points {
		for _, x := range &points[i] {
			if !(math.Abs(x) <= MaxCoordinate) {
				return fmt.Errorf("%s point %d has the coordinate %g; it must be finite and within ±%g", role, i, x, MaxCoordinate)
			}
		}
	}
	return nil
}

// check reports whether m is a method that can run on a problem.
func (m *Method) check(p *Problem) error {
	switch {
	case !(m.Root.Edge >= MinExtent && m.Root.Edge <= 8*MaxCoordinate && m.Root.Holds(p.Bounds())):
		return errors.New("the root cube does not fit the points")
	case len(m.Levels) == 0 || len(m.Levels) > m.Root.Depth()+1:
		return fmt.Errorf("the tree cannot have %d levels", len(m.Levels))
	case !(m.Eps > 0 && m.Eps <= MaxTol && m.Cutoff >= 0):
		return errors.New("the accuracy or the cutoff is out of range")
	}
	before := Bare
	for i, l := range m.Levels {
		ok := l.Kind == Bare && l.Order == 0 ||
			l.Kind == Waves && l.Order >= 1 && l.Order <= operators.MaxRings && real(p.K) != 0 ||
			l.Kind == Dense && l.Order >= 4 && l.Order <= operators.MaxRank && l.Order%4 == 0
		if !ok || l.Kind < before {
			return fmt.Errorf("level %d has the impossible kind %d and order %d", i, l.Kind, l.Order)
		}
		before = l.Kind
	}
	return nil
}
