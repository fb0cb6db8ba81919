package builtin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

// A call of printf, or an assertion that fails, appends a record to the launch's log, which
// package printf describes. The log is a last parameter of the functions that need it.

// reportKind returns the kind of record that a declared function stands for, or 0.
// These take any arguments, and are mangled in more ways than can be read back.
func reportKind(f *ir.Func) printf.Kind {
	name := f.Name
	if rest, ok := strings.CutPrefix(name, "_Z"); ok {
		text := strings.TrimLeft(rest, "0123456789")
		n, _ := strconv.Atoi(rest[:len(rest)-len(text)])
		name = text[:min(n, len(text))]
	}
	switch name {
	case "printf", "__spirv_ocl_printf":
		return printf.Output
	case "llvm.trap", "llvm.debugtrap", "llvm.ubsantrap", "__spirv_AbortKHR":
		return printf.Trap
	case "__assert_fail", "__assertfail", "__devicelib_assert_fail", "__weft_assert_fail":
		return printf.Assertion
	}
	return 0
}

// reportMeaning returns the meaning of a function that prints or fails, or nil.
func reportMeaning(f *ir.Func) *meaning {
	if kind := reportKind(f); kind != 0 {
		return &meaning{Name: signature.Name{Stem: [...]string{printf.Output: "printf", printf.Trap: "trap", printf.Assertion: "assert"}[kind]}}
	}
	return nil
}

// logs reports whether a kind goes into the log. A trap needs to only on a GPU, whose own
// trap would say nothing of the work-item, and would lose all the device's memory.
func (t Target) logs(kind printf.Kind) bool { return kind != 0 && (kind != printf.Trap || t == PTX) }

// passLog gives the log to each function that writes to it, and to their callers.
func passLog(m *ir.Module, t Target) {
	isLogger := func(f *ir.Func) bool { return f != nil && f.IsDecl() && t.logs(reportKind(f)) }
	var size int64
	for _, f := range m.Funcs {
		if isLogger(f) {
			area := reportKind(f).Area()
			size = max(size, area.Start+area.Size)
		}
	}
	if size == 0 {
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
			attr := ir.Attr{Key: printf.LogAttr, Value: strconv.FormatInt(size, 10), Quoted: true}
			implicit.AddParams(f, implicit.Param{Name: "printf.log", Type: ir.Ptr(ir.Global), Attrs: ir.Attrs{attr}})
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

// stop ends the work-item, and has the launch fail.
func (c *call) stop(kind printf.Kind) ir.Value {
	f := c.F
	if c.target.logs(kind) {
		values := []ir.Value{f.Const(ir.I32, uint64(c.Pos))}
		for d := range 3 {
			values = append(values, c.Query(ir.I64, ir.GlobalID, d))
		}
		if kind == printf.Assertion {
			values = append(values, c.args[:min(len(c.args), 3)]...)
		}
		c.record(kind, values)
	}
	if c.target != PTX {
		c.Emit(ir.Inst{Op: ir.OpFault, Sub: uint8(ir.Trap)}, f.Zero(ir.I64))
	}
	c.Call(c.helper("builtin.exit", c.module.Types.Func(ir.Void), func() { c.Terminate(ir.OpUnreachable, nil) }))
	return f.Undef(c.result)
}

// helper returns the module's function of that name, and the first time has define build its body.
func (r *resolver) helper(name string, sig ir.Type, define func()) *ir.Func {
	if r.imported[name] == nil {
		caller, f := r.Builder, r.module.NewFunc(name, sig)
		f.Linkage, r.imported[name], r.Builder = ir.Internal, f, ir.Builder{F: f, Block: f.NewBlock()}
		define()
		r.Builder = caller
	}
	return r.imported[name]
}

// record appends values to the log. It gives 0, or -1 if there is no room.
func (r *resolver) record(kind printf.Kind, values []ir.Value) ir.Value {
	values = slices.Insert(values, 0, logOf(r.F))
	types := make([]ir.Type, len(values))
	for i, v := range values {
		t := r.F.Type(v)
		if types[i] = t; !t.IsInt() && !t.IsFloat() && (!t.IsPtr() || t.IsVector()) || t.Bits() > 64 {
			r.failf("a value of type %s cannot be printed", r.module.Types.String(t))
			return ir.None
		}
	}
	name := fmt.Sprintf("builtin.record.%d%v", kind, types[1:])
	return r.Call(r.helper(name, r.module.Types.Func(ir.I32, types...), func() { r.defineRecorder(kind) }), values...)
}

// defineRecorder gives a body to the function that record calls.
func (r *resolver) defineRecorder(kind printf.Kind) {
	f, word, area := r.F, ir.Aligned(8), kind.Area()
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
	start := count(area.Counters, size)
	fits, full := f.NewBlock(), f.NewBlock()
	r.CondBr(r.Cmp(ir.ULE, r.Binary(ir.OpAdd, start, size), f.Int(ir.I64, area.Size)), fits, full)

	r.Block = full
	count(area.Counters+8, f.Int(ir.I64, 1))
	r.Ret(f.Int(ir.I32, -1))

	r.Block = fits
	record := r.Offset(r.Binary(ir.OpPtrAdd, log, start), area.Start)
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
			if lengths[i] = r.onString("string_length", p.Value, isString); kind != printf.Output {
				lengths[i] = r.Imm(ir.OpUMin, lengths[i], printf.MaxFailureText)
			}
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
