package link

import (
	"errors"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// Every device has 64-bit pointers. A 32-bit module means the same with those as long
// as it reaches the pointers in memory through their types, and makes none from integers.

// refusalAttr marks a function that must not be used, and says why.
const refusalAttr = "weft.refusal"

func refusalOf(f *ir.Func) error {
	if a, ok := f.Attrs.Find(refusalAttr); ok {
		return errors.New("it depends on pointers having 4 bytes: " + a.Value)
	}
	return nil
}

type widener struct {
	*ir.Types
	sizes    map[ir.Type]layout
	anywhere bool // some array or struct in memory holds a pointer
}

// A layout is that of a type with 4-byte pointers.
type layout struct {
	size, align int64
	hasPointer  bool
}

// widenPointers aligns m's pointers as 8 bytes need, and marks the functions that depend on their having 4.
func widenPointers(m *ir.Module) {
	w := widener{Types: &m.Types, sizes: map[ir.Type]layout{}}
	for _, g := range m.Globals {
		if w.hasPointer(g.Type) && g.Linkage != ir.Appending {
			g.Align, w.anywhere = max(g.Align, 8), w.anywhere || g.Type.IsAggregate()
		}
	}
	for f := range bodies(m) {
		for v := range ir.Value(f.NumValues()) {
			if in := f.Inst(v); in.Op == ir.OpAlloca && w.hasPointer(ir.Type(in.Aux)) {
				in.Sub, w.anywhere = max(in.Sub, uint8(ir.Aligned(8))), w.anywhere || ir.Type(in.Aux).IsAggregate()
			}
		}
	}
	for _, f := range m.Funcs {
		if reason := w.function(f); reason != "" {
			f.Attrs = append(slices.Clip(f.Attrs), ir.Attr{Key: refusalAttr, Value: reason, Quoted: true})
		}
	}
}

func (w *widener) hasPointer(t ir.Type) bool { return w.layout(t).hasPointer }

func (w *widener) layout(t ir.Type) layout {
	switch {
	case t.IsPtr() || t.Kind() == ir.KindHandle:
		return layout{4 * int64(t.Lanes()), 4, true}
	case !t.IsAggregate():
		return layout{w.Size(t), w.Align(t), false}
	}
	l, ok := w.sizes[t]
	if info := w.Info(t); !ok && t.Kind() == ir.KindArray {
		l = w.layout(info.Elem)
		l.size *= min(info.Len, ir.MaxSize/max(l.size, 1))
	} else if !ok {
		l.align = 1
		for _, field := range info.Fields {
			member := w.layout(field)
			if info.Packed {
				member.align = 1
			}
			l = layout{ir.AlignUp(l.size, member.align) + member.size, max(l.align, member.align), l.hasPointer || member.hasPointer}
		}
		l.size = ir.AlignUp(l.size, l.align)
	}
	w.sizes[t] = l
	return l
}

// function returns why f cannot have wider pointers, if it cannot.
func (w *widener) function(f *ir.Func) string {
	for _, p := range f.Params {
		if f.IsKernel() && (w.hasPointer(pointeeIn(p.Attrs, "byval")) || w.hasPointer(p.Pointee)) {
			return "the host passes it pointers in memory"
		}
	}
	for v := range ir.Value(f.NumValues()) {
		if reason := w.value(f, v); reason != "" {
			return reason
		}
	}
	return ""
}

func (w *widener) value(f *ir.Func, v ir.Value) string {
	var t ir.Type
	switch in := f.Inst(v); in.Op {
	case ir.OpIntToPtr:
		if x := f.Arg(v, 0); f.Type(x).Bits() < 64 && f.Op(x) != ir.OpConst {
			return "it makes a pointer from a 32-bit integer"
		}
	case ir.OpCall:
		if g := f.Callee(v); g != nil && strings.HasPrefix(g.Name, "llvm.mem") && len(g.Params) > 2 {
			return w.block(f, v, f.Args(v)[1:])
		}
	case ir.OpMemCopy, ir.OpMemSet:
		return w.block(f, v, f.Args(v))
	case ir.OpGEP:
		t = ir.Type(in.Aux)
	case ir.OpPtrAdd:
		t = ir.I8
	case ir.OpLoad:
		t = in.Type
	case ir.OpStore, ir.OpAtomicRMW, ir.OpCmpXchg:
		t = f.Type(f.Arg(v, 1))
	}
	if t == ir.Void {
		return ""
	}
	place := w.placeOf(f, f.Arg(v, 0))
	isStep := f.Op(v).IsPure()
	switch {
	case place == ir.Void && w.anywhere && isStep && t == ir.I8 && f.IsConst(f.Args(v)[len(f.Args(v))-1]) && f.Type(v).Space() != ir.Constant:
		return "it counts in bytes into memory that may hold pointers"
	case place == ir.Void || !w.hasPointer(place) && !w.hasPointer(t):
	case !w.startsWith(place, t) && !(isStep && w.startsWith(t, place)), isStep && !w.hasPointer(t) && place != t:
		return "it reaches memory of type " + w.String(place) + " as " + w.String(t)
	}
	if in := f.Inst(v); !isStep && w.hasPointer(t) && in.Access().Align() == 4 {
		in.Aux = uint32(in.Access().WithAlign(8))
	}
	return ""
}

// block gives a copy or a fill of one whole object its new size.
func (w *widener) block(f *ir.Func, v ir.Value, args []ir.Value) string {
	size, isKnown := f.ConstInt(args[2])
	var whole ir.Type
	for _, p := range args[:2] {
		if t := w.placeOf(f, p); f.Type(p).IsPtr() && w.hasPointer(t) {
			if whole = t; !isKnown || size != w.layout(t).size {
				return "it copies or fills a part of " + w.String(t)
			}
		}
	}
	if whole != ir.Void {
		wide := f.Int(f.Type(args[2]), w.Size(whole))
		all := f.Args(v)
		all[len(all)-len(args)+2] = wide
	}
	return ""
}

// placeOf returns the type of what p points to, or Void if it does not show.
func (w *widener) placeOf(f *ir.Func, p ir.Value) ir.Type {
	for steps := 0; (f.Op(p) == ir.OpBitcast || f.Op(p) == ir.OpAddrSpaceCast) && steps < maxCasts; steps++ {
		p = f.Arg(p, 0)
	}
	switch in := f.Inst(p); in.Op {
	case ir.OpAlloca:
		return ir.Type(in.Aux)
	case ir.OpGlobalAddr:
		return f.Module.Globals[in.Aux].Type
	case ir.OpParam:
		return pointeeIn(f.Params[in.Aux].Attrs, "byval", "sret")
	case ir.OpPtrAdd:
		return ir.I8
	case ir.OpGEP:
		t := ir.Type(in.Aux)
		for _, index := range f.Args(p)[min(2, len(f.Args(p))):] {
			i, _ := f.ConstInt(index)
			t, _ = w.Member(t, i)
		}
		return t
	}
	return ir.Void
}

// maxCasts ends a chain of casts, which in unreachable code may be a cycle.
const maxCasts = 16

// startsWith reports whether the first thing in memory of type t has type first.
func (w *widener) startsWith(t, first ir.Type) bool {
	for t != first && t.IsAggregate() && w.Len(t) > 0 {
		t, _ = w.Member(t, 0)
	}
	return t == first || isPointer(w.AsPointer(t)) && isPointer(w.AsPointer(first))
}
