package vc

import (
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
)

// The fields of the buffer that intrinsics ask for.
const (
	localSizeField    = 4
	printField        = 10
	localIDTableField = 14
	groupCountField   = 15
)

// The thread's first register says where the buffer is, and which thread of its group it is.
const (
	bufferSpace     = ir.Space(6)
	bufferAlignment = 64
	threadByte      = 8
)

func bufferType(types *ir.Types) ir.Type {
	run := func(t ir.Type, n int) []ir.Type { return slices.Repeat([]ir.Type{t}, n) }
	return types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: "vc.implicit.args.buf.type", Fields: slices.Concat(
		run(ir.I8, 4),  // its size and version, the dimensions, the SIMD width
		run(ir.I32, 3), // the local size
		run(ir.I64, 8), // the global size, the print buffer, the global offset, the table of local ids
		run(ir.I32, 4), // the group count, padding
		run(ir.I64, 3), // ray tracing's globals, the assert buffer, scratch space
	)})
}

// readBuffer has the function f start by filling the variables for its needs.
func (p *pass) readBuffer(f *ir.Func, needs implicit.Set) error {
	var wanted []int
	for i, value := range p.values {
		if needs&value.need == 0 {
			continue
		}
		if value.field == 0 {
			return fmt.Errorf("only a kernel and its subroutines can use %s", value.intrinsic)
		}
		wanted = append(wanted, i)
	}
	if wanted == nil {
		return nil
	}
	prologue(f, func(b *ir.Builder) {
		r := reader{b}
		address := r.Imm(ir.OpAnd, r.register("i32", ir.I32), -bufferAlignment)
		buffer := record{bufferType(&p.m.Types), r.Op(ir.OpIntToPtr, ir.Ptr(bufferSpace), address)}
		for _, i := range wanted {
			r.Store(f.GlobalAddr(p.variable(i)), r.value(buffer, p.values[i]), 0)
		}
	})
	return nil
}

// A record is a struct in memory.
type record struct {
	typ ir.Type
	at  ir.Value
}

type reader struct{ *ir.Builder }

func (r reader) value(buffer record, value launchValue) ir.Value {
	switch {
	case value.field == localIDTableField:
		return r.vector(r.localIDs(buffer), 0, value.typ)
	case value.typ.IsVector():
		return r.vector(buffer, value.field, value.typ)
	}
	return r.field(buffer, value.field)
}

// localIDs returns this thread's entry in the table of local ids.
func (r reader) localIDs(buffer record) record {
	t := r.F.Module.Types.Intern(ir.TypeInfo{Kind: ir.KindStruct, Name: "vc.ia.local.id.type", Fields: []ir.Type{ir.I16, ir.I16, ir.I16}})
	table := r.Op(ir.OpIntToPtr, ir.Ptr(ir.Global), r.field(buffer, localIDTableField))
	bytes := r.Op(ir.OpBitcast, ir.Vector(ir.I8, 16), r.register("v4i32", ir.Vector(ir.I32, 4)))
	thread := r.Op(ir.OpExtractElement, ir.I8, bytes, r.F.Int(ir.I64, threadByte))
	return record{t, r.Emit(ir.Inst{Op: ir.OpGEP, Type: ir.Ptr(ir.Global), Aux: uint32(t)}, table, thread)}
}

// register reads the start of the thread's first register.
func (r reader) register(suffix string, t ir.Type) ir.Value {
	m, name := r.F.Module, "llvm.genx.r0."+suffix
	f := m.Func(name)
	if f == nil {
		f = m.NewFunc(name, m.Types.Func(t))
	}
	return r.Call(f)
}

func (r reader) field(of record, i int) ir.Value {
	step := ir.Inst{Op: ir.OpGEP, Flags: ir.InBounds, Type: r.F.Type(of.at), Aux: uint32(of.typ)}
	t, _ := r.F.Module.Types.Member(of.typ, int64(i))
	return r.Load(t, r.Emit(step, of.at, r.F.Zero(ir.I32), r.F.Int(ir.I32, int64(i))), 0)
}

// vector reads a vector from as many fields.
func (r reader) vector(of record, first int, t ir.Type) ir.Value {
	lanes := make([]ir.Value, t.Lanes())
	for i := range lanes {
		lanes[i] = r.field(of, first+i)
	}
	v := r.F.Undef(t)
	for i, x := range lanes {
		v = r.Op(ir.OpInsertElement, t, v, x, r.F.Int(ir.I64, int64(i)))
	}
	return v
}
