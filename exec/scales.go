package exec

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

const (
	// scanValues is about how many values of the input a worker reads in one go.
	scanValues = 1 << 13
	// infiniteBits is the least size of a value that is not finite.
	infiniteBits = 0x7ff << 52
)

// findScales picks for each right-hand side the power of two that brings its
// largest strength to about 1, and refuses values that are not finite.
func (p *Program) findScales(ctx context.Context, runner Runner) (err error) {
	call := &p.call
	bits := call.Largest
	if bits == nil {
		if bits, err = p.scan.run(ctx, runner, call); err != nil {
			return err
		}
	}
	p.scales = p.scales[:0]
	for r := range call.RHS {
		scalar, vector := math.Float64frombits(bits[r]), math.Float64frombits(bits[call.RHS+r])
		_, exp := math.Frexp(max(scalar, min(vector/p.layout.Method.Root.Edge, math.MaxFloat64)))
		p.scales = append(p.scales, math.Ldexp(1, -max(-1000, min(exp, 1000))))
	}
	return nil
}

// scan is Largest on all workers, since nothing else can start before it ends.
type scan struct {
	call           *Call
	pieces, stride int
	tops           []uint64 // each worker's result, a stride apart
}

func (s *scan) run(ctx context.Context, runner Runner, call *Call) ([]uint64, error) {
	const gap = 16 // keeps the workers off each other's cache lines
	s.call, s.pieces, s.stride = call, (len(call.In.Scalar)+len(call.In.Vector))/scanValues, 2*call.RHS+gap
	s.tops = slices.Grow(s.tops[:0], s.stride*runner.Workers())[:s.stride*runner.Workers()]
	bits := s.tops[:2*call.RHS]
	if s.pieces < 4 {
		return bits, Largest(bits, call.In)
	}
	clear(s.tops)
	if err := runner.Each(ctx, s, s.pieces); err != nil {
		return nil, err
	}
	for at := s.stride; at < len(s.tops); at += s.stride {
		for i := range bits {
			bits[i] = max(bits[i], s.tops[at+i])
		}
	}
	return bits, checkFinite(bits, call.In)
}

// Do implements replay.Body.
func (s *scan) Do(worker, piece int) error {
	rhs := s.call.RHS
	for i, values := range [...][]complex128{s.call.In.Scalar, s.call.In.Vector} {
		rows := len(values) / rhs
		raise(s.tops[worker*s.stride+i*rhs:][:rhs], values[rows*piece/s.pieces*rhs:rows*(piece+1)/s.pieces*rhs])
	}
	return nil
}

// Largest finds the bits of the largest scalar in each right-hand side, and then
// those of the largest component of a vector. It refuses values that are not finite.
func Largest(bits []uint64, in Fields) error {
	clear(bits)
	raise(bits[:len(bits)/2], in.Scalar)
	raise(bits[len(bits)/2:], in.Vector)
	return checkFinite(bits, in)
}

// size is the bits of the larger part of z. They order magnitudes, and put NaN above all.
func size(z complex128) uint64 {
	return max(math.Float64bits(real(z))<<1, math.Float64bits(imag(z))<<1) >> 1
}

// raise lifts each of top to the largest size in its column of values.
func raise(top []uint64, values []complex128) {
	r := 0
	for _, z := range values {
		if bits := size(z); bits > top[r] {
			top[r] = bits
		}
		if r++; r == len(top) {
			r = 0
		}
	}
}

// checkFinite names the first value that is not finite, if the result of Largest shows that there is one.
func checkFinite(bits []uint64, in Fields) error {
	rhs := len(bits) / 2
	check := func(top []uint64, values []complex128, what string, components int) error {
		if slices.Max(top) < infiniteBits {
			return nil
		}
		i := slices.IndexFunc(values, func(z complex128) bool { return size(z) >= infiniteBits })
		return fmt.Errorf("the input %s at point %d of right-hand side %d is not finite: %v", what, i/rhs/components, i%rhs, values[i])
	}
	return cmp.Or(check(bits[:rhs], in.Scalar, "value", 1), check(bits[rhs:], in.Vector, "vector", 3))
}
