package ptx

import (
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// spaces names the state space of each address space. Constant memory is global
// memory that is read through the read-only cache, so it has no limit of its own.
var spaces = [...]string{ir.Private: ".local", ir.Global: ".global", ir.Constant: ".global", ir.Local: ".shared", ir.Generic: ""}

// isShortPointer reports whether t has 32 bits in a register, though 64 in memory.
func isShortPointer(t ir.Type) bool { return t.IsPtr() && classOf(t) == b32 }

func memoryType(bytes int) string { return ".u" + decimal(int64(8*bytes)) }

func memoryClass(t ir.Type) class { return classOf(ir.Int(8 * t.Bytes())) }

func (e *emitter) ptrAdd(v ir.Value) {
	base, offset := e.operand(e.f.Arg(v, 0)), splitOffset(e.f, e.f.Arg(v, 1))
	switch short := isShortPointer(e.f.Type(v)); {
	case short && offset.scale == 1:
		e.op("add.s32", e.reg(v), base, e.low32(offset.index))
	case short:
		e.op("mad.lo.s32", e.reg(v), e.operand(offset.index), decimal(offset.scale), base)
	case offset.extend == ir.OpSExt: // the assembler makes one instruction of these two, but two of mad.wide
		e.op("add.s64", e.reg(v), base, e.temp(b64, "mul.wide.s32", e.operand(offset.index), decimal(offset.scale)))
	case offset.extend == ir.OpZExt:
		e.op("add.s64", e.reg(v), base, e.temp(b64, "mul.wide.u32", e.operand(offset.index), decimal(offset.scale)))
	default:
		e.op("add.s64", e.reg(v), base, e.operand(offset.index))
	}
}

// An address is a register and a constant.
type address struct {
	base   string
	offset int64
}

func (a address) plus(n int) address { return address{a.base, a.offset + int64(n)} }

func (a address) String() string {
	if a.offset == 0 {
		return "[" + a.base + "]"
	}
	return "[" + a.base + "+" + decimal(a.offset) + "]"
}

func (e *emitter) address(p ir.Value) address {
	base, offset := splitAddress(e.f, p)
	if e.f.Op(base) == ir.OpParam && e.inParams(base) {
		return address{paramName(e.paramOf(base)), offset}
	}
	if t := e.tableOf(base); t != nil {
		return address{e.temp(b32, "add.u32", e.low32(base), t.shift), offset}
	}
	return address{e.inReg(base), offset}
}

// inParams reports whether p points to an argument in the launch's parameters.
func (e *emitter) inParams(p ir.Value) bool {
	param := e.paramOf(p)
	return param >= 0 && e.kernel.Params[param].Kind == ByValue
}

// qualifiers returns what follows ld or st, and writes any fence that must come first.
func (e *emitter) qualifiers(v ir.Value) string {
	in, p := e.f.Inst(v), e.f.Arg(v, 0)
	space := e.f.Type(p).Space()
	switch {
	case space == ir.Private: // no other thread can tell
	case in.Access().Order() != ir.NotAtomic:
		return e.ordering(v) + spaces[space]
	case in.Flags&ir.Volatile != 0:
		return ".volatile" + spaces[space]
	case in.Op == ir.OpLoad && e.inParams(p):
		return ".param"
	case e.tableOf(p) != nil:
		return ".shared"
	case in.Op == ir.OpLoad && e.isReadOnly(p):
		return ".global.nc"
	}
	return spaces[space]
}

// piece returns how many bytes of an access can be moved at once.
func (e *emitter) piece(v ir.Value) int {
	size := e.f.AccessType(v).Bytes()
	if e.f.Inst(v).Access().Order() != ir.NotAtomic {
		return size
	}
	return min(size, e.alignment(v))
}

func (e *emitter) load(v ir.Value) {
	if e.bundles[v].leader != ir.None {
		e.vector(v)
		return
	}
	t := e.f.Type(v)
	c, piece := memoryClass(t), e.piece(v)
	name, at := "ld"+e.qualifiers(v)+memoryType(piece), e.address(e.f.Arg(v, 0))
	if piece == t.Bytes() && !isShortPointer(t) {
		e.op(name, e.reg(v), at.String())
		return
	}
	x := e.temp(c, name, at.String())
	for i := piece; i < t.Bytes(); i += piece {
		x = e.temp(c, "or.b"+c.bits(), x, e.temp(c, "shl.b"+c.bits(), e.temp(c, name, at.plus(i).String()), decimal(int64(8*i))))
	}
	e.op("mov.b"+classOf(t).bits(), e.reg(v), e.resize(x, c, classOf(t)))
}

func (e *emitter) store(v ir.Value) {
	if e.bundles[v].leader != ir.None {
		e.vector(v)
		return
	}
	t := e.f.AccessType(v)
	c, piece := memoryClass(t), e.piece(v)
	x := e.resize(e.inReg(e.f.Arg(v, 1)), classOf(t), c)
	name, at := "st"+e.qualifiers(v)+memoryType(piece), e.address(e.f.Arg(v, 0))
	e.op(name, at.String(), x)
	for i := piece; i < t.Bytes(); i += piece {
		e.op(name, at.plus(i).String(), e.temp(c, "shr.u"+c.bits(), x, decimal(int64(8*i))))
	}
}

// vector writes the bundle of v, if v leads it.
func (e *emitter) vector(v ir.Value) {
	b, t := e.bundles[v], e.f.AccessType(v)
	if b.leader != v {
		return
	}
	regs := make([]string, len(b.lanes))
	for i, lane := range b.lanes {
		switch {
		case lane == ir.None:
			regs[i] = e.newReg(classOf(t))
		case e.f.Op(v) == ir.OpLoad:
			regs[i] = e.reg(lane)
		default:
			regs[i] = e.inReg(e.f.Arg(lane, 1))
		}
	}
	name, list := e.qualifiers(v)+".v"+decimal(int64(len(regs)))+memoryType(t.Bytes()), "{"+strings.Join(regs, ", ")+"}"
	at := address{e.address(e.f.Arg(v, 0)).base, b.offset}
	if e.f.Op(v) == ir.OpLoad {
		e.op("ld"+name, list, at.String())
	} else {
		e.op("st"+name, at.String(), list)
	}
}
