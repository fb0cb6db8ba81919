// Package vc passes implicit arguments by the convention of Intel's vector compiler,
// for the targets that keep their payload in memory (XeHPG to Xe3).
//
// Each intrinsic that asks for a launch value becomes a load of a variable. A kernel
// takes the values that it needs as parameters, and starts by storing them there. A
// function that others may call cannot take more parameters, so it fills the variables
// from a buffer, which the runtime provides for the kernels that are marked.
package vc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
)

// A launchValue is something that an intrinsic asks for.
type launchValue struct {
	intrinsic string // without the suffix for its type
	need      implicit.Set
	typ       ir.Type
	kind      int // by which the runtime knows the parameter
	field     int // its first in the buffer, or 0 if it is not there
}

// launchValues is in the order of the parameters.
func launchValues() []launchValue {
	sizes := ir.Vector(ir.I32, 3)
	return []launchValue{
		{"llvm.genx.group.count", implicit.Query(ir.NumGroups), sizes, 16, groupCountField},
		{localID16, implicit.Query(ir.LocalID), ir.Vector(ir.I16, 3), 24, localIDTableField},
		{"llvm.genx.local.size", implicit.Query(ir.LocalSize), sizes, 8, localSizeField},
		{"llvm.vc.internal.assert.buffer", implicit.Assert, ir.I64, 136, 0},
		{"llvm.vc.internal.print.buffer", implicit.Print, ir.I64, 88, printField},
		{"llvm.vc.internal.sync.buffer", implicit.Sync, ir.I64, 184, 0},
	}
}

const (
	localID16 = "llvm.genx.local.id16"
	localID32 = "llvm.genx.local.id" // the same, extended
)

// The needs that only this convention has.
const (
	needsBuffer = implicit.Spare << iota
	callsFixed
)

// A role is what a function is to the convention.
type role uint8

const (
	subroutine role = iota // its callers are all known, and take on its needs
	fixed                  // its signature cannot change
	kernel
	intrinsic
	unknown // it is defined elsewhere
)

type pass struct {
	m         *ir.Module
	meta      metadata
	values    []launchValue
	variables []*ir.GlobalVar // beside values; nil if nothing asks for it
	roles     []role          // by function
	asks      []int           // by function: its index in values, or -1
}

// Apply rewrites m. A cpu that is not empty becomes the target of each function that names none.
func Apply(m *ir.Module, cpu string) error {
	p := &pass{m: m, meta: newMetadata(m), values: launchValues()}
	p.variables = make([]*ir.GlobalVar, len(p.values))
	kernels, err := p.classify()
	if err != nil {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	for _, f := range m.Funcs {
		if cpu != "" && !f.Attrs.Has("target-cpu") {
			addAttr(f, "target-cpu", cpu)
		}
	}
	needs := implicit.Find(m, p.toCall)
	for _, f := range m.Funcs {
		if err := p.replaceCalls(f); err != nil {
			return err
		}
	}
	for i, f := range m.Funcs {
		if p.roles[i] == fixed {
			if err := p.readBuffer(f, needs[i]); err != nil {
				return fmt.Errorf("%s: function %s: %w", m.Name, f.Name, err)
			}
		}
	}
	for _, k := range kernels {
		if err := p.extend(k, needs[k.Index]); err != nil {
			return fmt.Errorf("%s: kernel %s: %w", m.Name, k.Name, err)
		}
	}
	return nil
}

// classify finds each function's role, and returns the kernels.
func (p *pass) classify() ([]listedKernel, error) {
	p.roles, p.asks = make([]role, len(p.m.Funcs)), make([]int, len(p.m.Funcs))
	taken := addressesTaken(p.m)
	for i, f := range p.m.Funcs {
		p.asks[i] = -1
		switch {
		case isIntrinsic(f, "llvm.genx.get.scoreboard"):
			return nil, fmt.Errorf("%s: scoreboarding intrinsics are not supported", f.Name)
		case isIntrinsic(f, "llvm") || convertsHandle(f):
			p.roles[i] = intrinsic
			if err := p.findValue(f); err != nil {
				return nil, err
			}
		case f.IsDecl():
			p.roles[i] = unknown
		case f.CallConv != ir.SPIRKernel && (!f.Linkage.IsLocal() || taken[i]):
			p.roles[i] = fixed
		}
	}
	return p.listKernels()
}

// isIntrinsic reports whether f is the named intrinsic, with any suffix.
func isIntrinsic(f *ir.Func, name string) bool {
	suffix, ok := strings.CutPrefix(f.Name, name)
	return ok && f.IsDecl() && (suffix == "" || suffix[0] == '.')
}

// convertsHandle reports whether f stands for the cast of an image or the like, which is no call.
func convertsHandle(f *ir.Func) bool {
	return f.IsDecl() && strings.Contains(f.Name, "__spirv_ConvertPtrToU") &&
		len(f.Params) > 0 && f.Type(f.Params[0].Value).Kind() == ir.KindHandle
}

// findValue notes which launch value the intrinsic f asks for, if any.
func (p *pass) findValue(f *ir.Func) error {
	for i, value := range p.values {
		want := value.typ
		if value.intrinsic == localID16 && isIntrinsic(f, localID32) {
			want = want.WithElem(ir.I32)
		} else if !isIntrinsic(f, value.intrinsic) {
			continue
		}
		if f.Result() != want || len(f.Params) > 0 {
			return fmt.Errorf("%s must take nothing and return %v", f.Name, want)
		}
		p.asks[f.Index] = i
	}
	return nil
}

// addressesTaken reports for each function whether code or a variable holds its address.
func addressesTaken(m *ir.Module) []bool {
	taken := make([]bool, len(m.Funcs))
	mark := func(f *ir.Func, work []ir.Value) {
		for seen := make([]bool, f.NumValues()); len(work) > 0; {
			v := work[len(work)-1]
			if work = work[:len(work)-1]; seen[v] || !f.IsConst(v) {
				continue
			}
			if seen[v], work = true, append(work, f.Args(v)...); f.Op(v) == ir.OpFuncAddr {
				taken[f.Inst(v).Aux] = true
			}
		}
	}
	var operands []ir.Value
	for _, g := range m.Globals {
		operands = append(operands, g.Init)
	}
	mark(m.Data, operands)
	for _, f := range m.Funcs {
		operands = operands[:0]
		for _, block := range f.Blocks {
			for _, v := range block.Insts {
				args := f.Args(v)
				if f.Op(v) == ir.OpCall && f.Callee(v) != nil {
					args = args[1:]
				}
				operands = append(operands, args...)
			}
		}
		mark(f, operands)
	}
	return taken
}

// toCall is the [implicit.Convention].
func (p *pass) toCall(callee *ir.Func, needs implicit.Set) implicit.Set {
	if callee == nil {
		return needsBuffer
	}
	switch i := callee.Index; {
	case p.asks[i] >= 0:
		return p.values[p.asks[i]].need
	case p.roles[i] == unknown:
		return needsBuffer
	case p.roles[i] == fixed && needs != 0:
		return callsFixed | needsBuffer
	case p.roles[i] == fixed:
		return callsFixed
	}
	return needs
}

// replaceCalls has f load the launch values that it asks for.
func (p *pass) replaceCalls(f *ir.Func) error {
	var narrow []ir.Value // the calls to localID32
	for call, callee := range implicit.Calls(f) {
		switch {
		case callee == nil:
		case p.roles[callee.Index] == kernel:
			return fmt.Errorf("%s: kernel %s is called, so it cannot take implicit arguments", p.m.Where(f.Inst(call).Pos), callee.Name)
		case p.asks[callee.Index] >= 0:
			variable := p.variable(p.asks[callee.Index])
			if f.Type(call) != variable.Type {
				narrow = append(narrow, call)
			}
			f.Set(call, ir.Inst{Op: ir.OpLoad, Type: variable.Type, Pos: f.Inst(call).Pos}, f.GlobalAddr(variable))
			if note := f.Note(call); note != nil {
				f.SetNote(call, &ir.Note{Attached: locationIn(note), Records: note.Records})
			}
		}
	}
	for _, v := range narrow {
		extendLoad(f, v)
	}
	return nil
}

// extendLoad turns the load v into a new one, followed by v as its extension to 32 bits.
func extendLoad(f *ir.Func, v ir.Value) {
	in := *f.Inst(v)
	load := f.New(in, f.Arg(v, 0))
	f.SetValueName(load, f.ValueName(v)+".i16")
	f.Insert(in.Block, slices.Index(f.Blocks[in.Block].Insts, v), load)
	f.Set(v, ir.Inst{Op: ir.OpZExt, Type: in.Type.WithElem(ir.I32), Pos: in.Pos}, load)
	if note := f.Note(v); note != nil {
		f.SetNote(load, note)
		f.SetNote(v, &ir.Note{Attached: note.Attached})
	}
}

func locationIn(note *ir.Note) ir.Attachments {
	return slices.DeleteFunc(slices.Clone(note.Attached), func(a ir.Attachment) bool { return a.Kind != "dbg" })
}

// variable returns the variable for launch value i, and makes it if there is none.
func (p *pass) variable(i int) *ir.GlobalVar {
	if value := p.values[i]; p.variables[i] == nil {
		g := p.m.NewGlobal("__imparg_"+value.intrinsic, value.typ, 0)
		g.Linkage, g.Init = ir.Internal, p.m.Data.Undef(g.Type)
		p.meta.describe(g, "__"+strings.ReplaceAll(value.intrinsic, ".", "_"))
		p.variables[i] = g
	}
	return p.variables[i]
}

// prologue puts what emit emits at the start of f.
func prologue(f *ir.Func, emit func(*ir.Builder)) {
	body := f.Blocks[ir.Entry].Insts
	f.Blocks[ir.Entry].Insts = nil
	emit(&ir.Builder{F: f, Block: ir.Entry})
	f.Blocks[ir.Entry].Insts = append(f.Blocks[ir.Entry].Insts, body...)
}

// addAttr adds a string attribute where LLVM keeps it: after the keywords, in order.
func addAttr(f *ir.Func, key, value string) {
	at := slices.IndexFunc(f.Attrs, func(a ir.Attr) bool { return a.Quoted && a.Key > key })
	if at < 0 {
		at = len(f.Attrs)
	}
	f.Attrs = slices.Insert(slices.Clone(f.Attrs), at, ir.Attr{Key: key, Value: value, Quoted: true})
}
