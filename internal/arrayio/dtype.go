package arrayio

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
)

var (
	le              = binary.LittleEndian
	hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1
)

// scalar is a real number type, with a decoder of its little-endian form.
type scalar struct {
	size   int
	decode func([]byte) float64
}

var scalars = map[string]scalar{
	"f2":  {2, decodeHalf},
	"f4":  {4, func(b []byte) float64 { return float64(math.Float32frombits(le.Uint32(b))) }},
	"f8":  {8, func(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) }},
	"f16": {16, decodeExtended},
	"i1":  {1, func(b []byte) float64 { return float64(int8(b[0])) }},
	"i2":  {2, func(b []byte) float64 { return float64(int16(le.Uint16(b))) }},
	"i4":  {4, func(b []byte) float64 { return float64(int32(le.Uint32(b))) }},
	"i8":  {8, func(b []byte) float64 { return float64(int64(le.Uint64(b))) }},
	"u1":  {1, func(b []byte) float64 { return float64(b[0]) }},
	"u2":  {2, func(b []byte) float64 { return float64(le.Uint16(b)) }},
	"u4":  {4, func(b []byte) float64 { return float64(le.Uint32(b)) }},
	"u8":  {8, func(b []byte) float64 { return float64(le.Uint64(b)) }},
}

var partOfComplex = map[string]string{"c8": "f4", "c16": "f8", "c32": "f16"}

// dtype is an element: one scalar, or two for a complex number.
type dtype struct {
	scalar
	complex   bool
	bigEndian bool
	native    bool // its scalars are this machine's float64
}

func parseDtype(descr string) (dtype, error) {
	d := dtype{bigEndian: strings.HasPrefix(descr, ">") || hostIsBigEndian && !strings.HasPrefix(descr, "<")}
	name := strings.TrimLeft(descr, "<>=|")
	if part, ok := partOfComplex[name]; ok {
		name, d.complex = part, true
	}
	var ok bool
	switch d.scalar, ok = scalars[name]; {
	case descr == "":
		return d, errors.New("the array has named fields; save plain numbers")
	case !ok:
		return d, fmt.Errorf("the element type is %.20q; it must be float, complex or integer", descr)
	case name == "f16" && runtime.GOARCH != "amd64":
		return d, errors.New("long double differs between processors and is read on x86-64 only; save float64")
	}
	d.native = name == "f8" && d.bigEndian == hostIsBigEndian
	return d, nil
}

func (d dtype) parts() int {
	if d.complex {
		return 2
	}
	return 1
}

// convert decodes the scalars of raw, which it may reorder, into every step-th place of dst.
func (d dtype) convert(dst []float64, step int, raw []byte) {
	for i := 0; len(raw) > 0; i, raw = i+step, raw[d.size:] {
		if d.bigEndian {
			slices.Reverse(raw[:d.size])
		}
		dst[i] = d.decode(raw)
	}
}

func decodeHalf(b []byte) float64 {
	bits := le.Uint16(b)
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// decodeExtended reads the x87's 80-bit format, whose leading bit is explicit.
func decodeExtended(b []byte) float64 {
	significand, top := le.Uint64(b), le.Uint16(b[8:])
	sign, exponent := 1-2*float64(top>>15), int(top&0x7fff)
	if exponent != 0 && significand>>63 == 0 || exponent == 0x7fff && significand<<1 != 0 {
		return math.NaN()
	}
	return sign * math.Ldexp(float64(significand), exponent-16383-63)
}
