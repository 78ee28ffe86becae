package main

import (
	"fmt"
	"go/token"
	"go/types"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	op  = operand.Op
	mem = operand.Mem
	gp  = reg.GPVirtual
	vec = reg.VecPhysical
)

const (
	groupLanes = 8
	cacheLine  = 64
)

// emitter writes one assembly file. avo allocates the general registers. Vector registers come from a stack of
// the emitter's own, because kernels spend whichever are left on constants.
type emitter struct {
	*build.Context
	width, size int // bytes in a vector and in a value
	argsType    string
	args        gp
	taken       int // vector registers in use
	labels      int
	frame       gp // aligned start of the vector slots on the stack
	slots       int
	constants   map[string]mem
}

func newEmitter(width int) *emitter {
	e := &emitter{Context: build.NewContext(), width: width, constants: map[string]mem{}}
	e.ConstraintExpr("amd64,!purego")
	return e
}

func (e *emitter) function(k kernel, size int) {
	e.size, e.argsType, e.taken, e.labels, e.frame = size, k.args, 0, 0, nil
	pkg := types.NewPackage("kernels", "kernels")
	named := types.NewNamed(types.NewTypeName(token.NoPos, pkg, k.args, nil), types.NewStruct(nil, nil), nil)
	params := types.NewTuple(types.NewParam(token.NoPos, pkg, "args", types.NewPointer(named)))
	e.Function(k.symbol(size, e.width))
	e.Attributes(attr.Attribute(0))
	e.Signature(gotypes.NewSignature(pkg, types.NewSignatureType(nil, nil, nil, params, nil, false)))
	e.args = e.GP64()
	e.Load(e.Param("args"), e.args)
	k.emit(e)
	e.VZEROUPPER()
	e.RET()
}

func (e *emitter) single() bool { return e.size == 4 }

// group returns the bytes in a group.
func (e *emitter) group() int { return groupLanes * e.size }

func (e *emitter) wide() bool { return e.width == wide }

// packed reports whether one vector holds two groups, such as a whole cell.
func (e *emitter) packed() bool { return e.width > e.group() }

// perGroup returns the vectors in a group, or 1 if they are packed.
func (e *emitter) perGroup() int { return max(1, e.group()/e.width) }

// perCell returns the vectors in a cell.
func (e *emitter) perCell() int { return 2 * e.group() / e.width }

// registers counts the vector registers.
func (e *emitter) registers() int { return e.width / 2 }

// field addresses a field of the arguments.
func (e *emitter) field(name string) mem {
	return mem{Symbol: operand.Symbol{Name: e.argsType + "_" + name}, Base: e.args}
}

// member addresses a field of the struct at base; name is the struct's and the field's, joined by an underscore.
func member(base gp, name string) mem { return mem{Symbol: operand.Symbol{Name: name}, Base: base} }

func at(base gp, offset int) mem { return mem{Base: base, Disp: offset} }

func indexed(base, index gp, scale int) mem {
	return mem{Base: base, Index: index, Scale: uint8(scale)}
}

func imm(n int) op { return operand.I32(n) }

// copyOf returns a new general register that holds src.
func (e *emitter) copyOf(src op) gp {
	r := e.GP64()
	e.MOVQ(src, r)
	return r
}

// arg returns a new general register that holds a field of the arguments.
func (e *emitter) arg(name string) gp { return e.copyOf(e.field(name)) }

// address returns a new general register that holds the address m.
func (e *emitter) address(m mem) gp {
	r := e.GP64()
	e.LEAQ(m, r)
	return r
}

// local returns a new word on the stack that holds src.
func (e *emitter) local(src op) mem {
	m := e.AllocLocal(8)
	e.MOVQ(e.copyOf(src), m)
	return m
}

// strided returns the addresses base + i·stride for i below n, and the registers that a loop must advance.
func (e *emitter) strided(base, stride gp, n int) (addresses []mem, bases []gp) {
	for i := range n {
		switch {
		case i%3 != 0:
			addresses = append(addresses, indexed(base, stride, i%3))
			continue
		case i > 0:
			base = e.address(indexed(base, stride, 2))
			e.ADDQ(stride, base)
		}
		addresses, bases = append(addresses, at(base, 0)), append(bases, base)
	}
	return addresses, bases
}

func (e *emitter) advance(by op, pointers ...gp) {
	for _, p := range pointers {
		e.ADDQ(by, p)
	}
}

// advanceTimes adds n·by to pointer.
func (e *emitter) advanceTimes(n int, by, pointer op) {
	step := e.GP64()
	e.IMUL3Q(imm(n), by, step)
	e.ADDQ(step, pointer)
}

func (e *emitter) newLabel(name string) operand.LabelRef {
	e.labels++
	return operand.LabelRef(fmt.Sprint(name, e.labels))
}

func (e *emitter) mark(l operand.LabelRef) { e.Label(string(l)) }

// repeat runs body and takes step from count, at least once and until count is not positive.
func (e *emitter) repeat(count op, step int, body func()) {
	top := e.newLabel("loop")
	e.mark(top)
	e.scope(body)
	e.SUBQ(imm(step), count)
	e.JG(top)
}

// while runs body and takes step from count, as long as count is at least step.
func (e *emitter) while(count op, step int, body func()) {
	top, done := e.newLabel("loop"), e.newLabel("done")
	e.CMPQ(count, imm(step))
	e.JL(done)
	e.mark(top)
	e.scope(body)
	e.SUBQ(imm(step), count)
	e.CMPQ(count, imm(step))
	e.JGE(top)
	e.mark(done)
}

// choose runs body for the case that equals value, and nothing if none does.
func (e *emitter) choose(value op, cases []int, body func(int)) {
	done := e.newLabel("done")
	entries := make([]operand.LabelRef, len(cases))
	for i, c := range cases {
		entries[i] = e.newLabel("case")
		e.CMPQ(value, imm(c))
		e.JE(entries[i])
	}
	for i, c := range cases {
		e.JMP(done)
		e.mark(entries[i])
		e.scope(func() { body(c) })
	}
	e.mark(done)
}

// either runs body for the value of a Boolean field.
func (e *emitter) either(name string, body func(set bool)) {
	unset, done := e.newLabel("else"), e.newLabel("done")
	e.CMPB(e.field(name), operand.U8(0))
	e.JE(unset)
	e.scope(func() { body(true) })
	e.JMP(done)
	e.mark(unset)
	e.scope(func() { body(false) })
	e.mark(done)
}

// downFrom returns n, n-1, ..., 1.
func downFrom(n int) (s []int) {
	for ; n > 0; n-- {
		s = append(s, n)
	}
	return s
}
