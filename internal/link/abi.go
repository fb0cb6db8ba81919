package link

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A caller and its callee may pass the same values in different ways. The x86-64 C ABI
// turns a small vector into a double or an integer, a small struct into one or two
// scalars, and a large vector into a pointer to a copy; SPIR passes every vector as it is
// and every struct in memory. Each call is rewritten to do as its callee does.

// A slot is how an argument or a result is passed.
type slot struct {
	t      ir.Type
	memory ir.Type // if t is a byval or sret pointer: what it points to
}

// value returns the type of what is passed.
func (s slot) value() ir.Type {
	if s.memory != ir.Void {
		return s.memory
	}
	return s.t
}

// A convention is the slots of a function or a call. An sret parameter counts as the result.
type convention struct {
	result   slot
	params   []slot
	variadic bool
}

func conventionOf(types *ir.Types, sig ir.Type, attrs func(param int) ir.Attrs) convention {
	info := types.Info(sig)
	c := convention{result: slot{t: info.Elem}, variadic: info.Variadic}
	for i, t := range info.Fields {
		if sret := pointeeIn(attrs(i), "sret"); i == 0 && sret != ir.Void && info.Elem == ir.Void && t.IsPtr() {
			c.result = slot{t, sret}
		} else if t.IsPtr() {
			c.params = append(c.params, slot{t, pointeeIn(attrs(i), "byval")})
		} else {
			c.params = append(c.params, slot{t: t})
		}
	}
	return c
}

func conventionOfFunc(f *ir.Func) convention {
	return conventionOf(&f.Module.Types, f.Sig, func(i int) ir.Attrs { return f.Params[i].Attrs })
}

// A group is the slots that pass one value on each side.
type group struct{ from, to []slot }

// A matcher pairs the slots of two conventions.
type matcher struct {
	*ir.Types
	resizes bool // integers may differ in width, as size_t does for a builtin
}

func matcherFor(callee *ir.Func) matcher {
	return matcher{&callee.Module.Types, callee.IsDecl() && mayBeBuiltin(funcSymbol(callee))}
}

// match returns the groups of the parameters, and reports whether a call can be rewritten at all.
func (m matcher) match(from, to convention) (groups []group, ok bool) {
	if from.variadic != to.variadic || !m.isSame(from.result, to.result) {
		return nil, false
	}
	for a, b := from.params, to.params; len(a) > 0 || len(b) > 0; {
		var g group
		switch {
		case len(a) == 0 || len(b) == 0:
			return nil, false
		case len(a) < len(b) && m.isSplit(a[0], b):
			g = group{a[:1], b[:2]}
		case len(b) < len(a) && m.isSplit(b[0], a):
			g = group{a[:2], b[:1]}
		case m.isSame(a[0], b[0]):
			g = group{a[:1], b[:1]}
		default:
			return nil, false
		}
		groups, a, b = append(groups, g), a[len(g.from):], b[len(g.to):]
	}
	return groups, true
}

const eightbyte = 8

// isSame reports whether two slots can pass the same value.
func (m matcher) isSame(x, y slot) bool {
	a, b := x.value(), y.value()
	switch {
	case a == b || isPointer(x.t) && isPointer(y.t):
		return true
	case a == ir.Void || b == ir.Void || m.Size(a) == 0:
		return false
	case a.IsAggregate() || b.IsAggregate():
		return ir.AlignUp(m.Size(a), eightbyte) == ir.AlignUp(m.Size(b), eightbyte)
	case a.IsVector() != b.IsVector():
		return m.Size(a) == m.Size(b) && !a.IsPtr() && !b.IsPtr()
	}
	return m.resizes && a.IsInt() && b.IsInt() && !a.IsVector()
}

func isPointer(t ir.Type) bool { return t.IsPtr() && !t.IsVector() }

// isSplit reports whether the first two of parts can be the eightbytes of whole.
func (m matcher) isSplit(whole slot, parts []slot) bool {
	size := m.Size(whole.value())
	return whole.value().IsAggregate() && size > eightbyte && size <= 2*eightbyte && len(parts) >= 2 &&
		!slices.ContainsFunc(parts[:2], func(s slot) bool { return s.memory != ir.Void || s.t.IsAggregate() || m.Size(s.t) > eightbyte })
}

// pinCalls has each call of a declaration say which of its arguments are in memory, since it may get another callee.
func pinCalls(m *ir.Module) {
	sites := make([]*ir.CallSite, len(m.Funcs))
	for i, g := range m.Funcs {
		if slices.ContainsFunc(g.Params, func(p ir.Param) bool { return pointeeIn(p.Attrs, "byval", "sret") != ir.Void }) {
			sites[i] = &ir.CallSite{CallConv: g.CallConv}
			for _, p := range g.Params {
				sites[i].ArgAttrs = append(sites[i].ArgAttrs, p.Attrs)
			}
		}
	}
	for f := range bodies(m) {
		for v := range ir.Value(f.NumValues()) {
			if f.Op(v) == ir.OpCall && f.Callee(v) != nil && sites[f.Callee(v).Index] != nil && (f.Note(v) == nil || f.Note(v).Call == nil) {
				setSite(f, v, sites[f.Callee(v).Index])
			}
		}
	}
}

// adaptCalls rewrites the calls whose type is not their callee's. Those that cannot be stay indirect.
func adaptCalls(m *ir.Module) {
	for f := range bodies(m) {
		differs := func(v ir.Value) bool {
			if f.Op(v) != ir.OpCall {
				return false
			}
			g := functionAt(f, f.Arg(v, 0))
			if note := f.Note(v); g != nil && note != nil && note.Call != nil && note.Call.CallConv != g.CallConv {
				site := *note.Call
				site.CallConv = g.CallConv
				setSite(f, v, &site)
			}
			return g != nil && (g.Sig != ir.Type(f.Inst(v).Aux) || f.Callee(v) == nil)
		}
		edit(f, differs, (*editor).adaptCall)
	}
}

func (e *editor) adaptCall(v ir.Value) {
	f := e.F
	callee, args := functionAt(f, f.Arg(v, 0)), slices.Clone(f.Args(v)[1:])
	to := conventionOfFunc(callee)
	from := conventionOf(&f.Module.Types, ir.Type(f.Inst(v).Aux), func(i int) ir.Attrs {
		if note := f.Note(v); note != nil && note.Call != nil && i < len(note.Call.ArgAttrs) {
			return note.Call.ArgAttrs[i]
		}
		return nil
	})
	groups, ok := matcherFor(callee).match(from, to)
	if !ok {
		return
	}
	var passed []ir.Value
	var given, returned ir.Value // where the caller wants the result, and where the callee leaves it
	if from.result.memory != ir.Void {
		given, args = args[0], args[1:]
	}
	if to.result.memory != ir.Void {
		if returned = given; given == ir.None {
			returned = e.temporary(to.result.memory, 0)
		}
		returned = e.castTo(returned, to.result.t)
		passed = append(passed, returned)
	}
	for _, g := range groups {
		passed, args = append(passed, e.convert(args[:len(g.from)], g)...), args[len(g.from):]
	}
	call := e.Call(callee, append(passed, args...)...)
	e.keepNote(call, v, slices.EqualFunc(from.params, to.params, func(a, b slot) bool { return a == b || a.t.IsPtr() && b.t.IsPtr() && a.memory == b.memory }))

	if to.result.memory == ir.Void {
		returned = call
	}
	switch result := []slot{to.result}; {
	case given != ir.None && to.result.memory == ir.Void:
		value := e.convert([]ir.Value{returned}, group{result, []slot{{t: from.result.memory}}})
		e.Store(given, value[0], ir.Aligned(1))
	case given == ir.None && f.Type(v) != ir.Void:
		returned = e.convert([]ir.Value{returned}, group{result, []slot{from.result}})[0]
	}
	e.become(v, returned)
}

// keepNote gives a new call the note of an old one; with its attributes, if the arguments are as they were.
func (e *editor) keepNote(call, old ir.Value, sameArgs bool) {
	f := e.F
	f.Inst(call).Flags = f.Inst(old).Flags
	if f.SetNote(call, f.Note(old)); !sameArgs || len(f.Args(call)) != len(f.Args(old)) || f.Type(call) != f.Type(old) {
		setSite(f, call, nil)
	}
}

// convert returns the values that pass on one side of a group what the given ones do on the other.
func (e *editor) convert(values []ir.Value, g group) []ir.Value {
	types := &e.F.Module.Types
	if from, to := g.from[0], g.to[0]; len(g.from) == 1 && len(g.to) == 1 {
		switch x := values[0]; {
		case from.t == to.t:
			return values
		case isPointer(from.t) && isPointer(to.t):
			return []ir.Value{e.castTo(x, to.t)}
		case from.t.IsInt() && to.t.IsInt() && !from.t.IsVector() && !to.t.IsVector():
			return []ir.Value{e.Resize(x, to.t, false)}
		case isNumbers(from.t) && isNumbers(to.t) && from.t.Bits()*from.t.Lanes() == to.t.Bits()*to.t.Lanes():
			return []ir.Value{e.Op(ir.OpBitcast, to.t, x)}
		}
	}
	// All else is the same bytes read as other types.
	size, align := int64(2*eightbyte), int64(eightbyte)
	for _, s := range slices.Concat(g.from, g.to) {
		size, align = max(size, types.Size(s.value())), max(align, types.Align(s.value()))
	}
	bytes := e.temporary(types.Array(ir.I8, size), align)
	for i, s := range g.from {
		x := values[i]
		if s.memory != ir.Void {
			x = e.Load(s.memory, x, ir.Aligned(1))
		}
		e.Store(e.Offset(bytes, int64(i*eightbyte)), x, ir.Aligned(eightbyte))
	}
	converted := make([]ir.Value, len(g.to))
	for i, s := range g.to {
		if s.memory != ir.Void {
			converted[i] = e.castTo(bytes, s.t)
		} else {
			converted[i] = e.Load(s.t, e.Offset(bytes, int64(i*eightbyte)), ir.Aligned(eightbyte))
		}
	}
	return converted
}

func isNumbers(t ir.Type) bool { return t.IsInt() || t.IsFloat() }
