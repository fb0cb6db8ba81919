package builtin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

// A call of printf appends a record to the launch's log, which package printf
// describes and turns into text. The log is a last parameter of the functions that need it.

// loggerMeaning returns the meaning of a builtin that writes to the log, or nil.
// These take any arguments, and are mangled in more ways than can be read back.
func loggerMeaning(f *ir.Func) *meaning {
	for _, name := range [...]string{"printf", "_Z6printf", "__spirv_ocl_printf", "_Z18__spirv_ocl_printf"} {
		if f.Name == name || name[1] == 'Z' && strings.HasPrefix(f.Name, name) {
			return &meaning{Name: signature.Name{Stem: "printf"}}
		}
	}
	return nil
}

// passLog gives the log to each function that writes to it, and to their callers.
func passLog(m *ir.Module) {
	isLogger := func(f *ir.Func) bool { return f != nil && f.IsDecl() && loggerMeaning(f) != nil }
	if !slices.ContainsFunc(m.Funcs, isLogger) {
		return
	}
	needs := implicit.Find(m, func(callee *ir.Func, needs implicit.Set) implicit.Set {
		if isLogger(callee) {
			return implicit.Print
		}
		return needs
	})
	for i, f := range m.Funcs {
		if needs[i]&implicit.Print != 0 {
			implicit.AddParams(f, implicit.Param{Name: "printf.log", Type: ir.Ptr(ir.Global), Attrs: ir.Attrs{{Key: printf.LogAttr, Quoted: true}}})
		}
	}
	for _, f := range m.Funcs {
		for call, callee := range implicit.Calls(f) {
			if in := *f.Inst(call); callee != nil && needs[callee.Index]&implicit.Print != 0 {
				in.Aux = uint32(callee.Sig)
				f.Set(call, in, append(f.Args(call), logOf(f))...)
			}
		}
	}
}

func logOf(f *ir.Func) ir.Value { return f.Params[len(f.Params)-1].Value }

func (c *call) printf() ir.Value {
	if len(c.args) == 0 || !c.F.Type(c.args[0]).IsPtr() {
		c.failf("printf is called without a format")
		return ir.None
	}
	return c.record(printf.Output, c.args)
}

// record appends values to the log. It gives 0, or -1 if there is no room.
func (r *resolver) record(kind printf.Kind, values []ir.Value) ir.Value {
	values = slices.Insert(values, 0, logOf(r.F))
	types := make([]ir.Type, len(values))
	for i, v := range values {
		t := r.F.Type(v)
		if types[i] = t; !t.IsInt() && !t.IsFloat() && (!t.IsPtr() || t.IsVector()) || t.Bits() > 64 {
			r.failf("printf cannot take a value of type %s", r.module.Types.String(t))
			return ir.None
		}
	}
	name := fmt.Sprintf("builtin.record.%d%v", kind, types[1:])
	if r.imported[name] == nil {
		caller, f := r.Builder, r.module.NewFunc(name, r.module.Types.Func(ir.I32, types...))
		f.Linkage, r.imported[name], r.Builder = ir.Internal, f, ir.Builder{F: f, Block: f.NewBlock()}
		r.defineRecorder(kind)
		r.Builder = caller
	}
	return r.Call(r.imported[name], values...)
}

// defineRecorder gives a body to the function that record calls.
func (r *resolver) defineRecorder(kind printf.Kind) {
	f, word := r.F, ir.Aligned(8)
	log, values := f.Params[0].Value, f.Params[1:]
	words, lengths := r.flatten(kind, values)
	fixed := int64(8 * (2 + len(words)))
	size := f.Int(ir.I64, fixed+7)
	for _, n := range lengths {
		if n != ir.None {
			size = r.Binary(ir.OpAdd, size, n)
		}
	}
	size = r.Imm(ir.OpAnd, size, -8)
	count := func(at int64, n ir.Value) ir.Value {
		access := word.Atomic(ir.Relaxed, ir.NotAtomic, ir.ScopeDevice)
		return r.Emit(ir.Inst{Op: ir.OpAtomicRMW, Sub: uint8(ir.RMWAdd), Type: ir.I64, Aux: uint32(access)}, r.Offset(log, at), n)
	}
	start := count(printf.ReservedAt, size)
	fits, full := f.NewBlock(), f.NewBlock()
	r.CondBr(r.Cmp(ir.ULE, r.Binary(ir.OpAdd, start, size), f.Int(ir.I64, printf.Capacity)), fits, full)

	r.Block = full
	count(printf.DroppedAt, f.Int(ir.I64, 1))
	r.Ret(f.Int(ir.I32, -1))

	r.Block = fits
	record := r.Offset(r.Binary(ir.OpPtrAdd, log, start), printf.HeaderSize)
	r.Store(record, size, word)
	for i, w := range words {
		r.Store(r.Offset(record, int64(8*(2+i))), w, word)
	}
	text := r.Offset(record, fixed)
	for i, n := range lengths {
		if n != ir.None {
			r.onString("copy_string", values[i].Value, text, n)
			text = r.Binary(ir.OpPtrAdd, text, n)
		}
	}
	r.Store(r.Offset(record, 8), f.Const(ir.I64, printf.Seal(kind, len(values))), word)
	r.Ret(f.Zero(ir.I32))
}

// flatten returns the words that stand for values in a record, and the length of each pointer's string.
func (r *resolver) flatten(kind printf.Kind, values []ir.Param) (words, lengths []ir.Value) {
	f := r.F
	lengths = make([]ir.Value, len(values))
	for i, p := range values {
		t := f.Type(p.Value)
		words = append(words, f.Const(ir.I64, printf.Tag(t)))
		if t.IsPtr() {
			isString := f.Int(ir.I32, 1)
			if kind == printf.Output && i > 0 {
				isString = r.onString("takes_string", values[0].Value, f.Int(ir.I32, int64(i-1)))
			}
			lengths[i] = r.onString("string_length", p.Value, isString)
			words = append(words, r.Op(ir.OpPtrToInt, ir.I64, p.Value), lengths[i])
			continue
		}
		for lane := range t.Lanes() {
			x := r.lane(p.Value, lane)
			if t.IsFloat() {
				x = r.bits(r.widen(x, ir.F64))
			}
			words = append(words, r.Resize(x, ir.I64, false))
		}
	}
	return words, lengths
}

// onString calls the library function whose first parameter is a string in the space of s.
func (r *resolver) onString(name string, s ir.Value, args ...ir.Value) ir.Value {
	return r.callLibrary(libraryKey{name: name, elem: signature.Char, space: r.F.Type(s).Space()}, append([]ir.Value{s}, args...)...)
}
