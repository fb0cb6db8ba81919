// Package legal rewrites what SPIR-V has no form for, in the IR.
//
// A value of a type that SPIR-V lacks is held in one value of a type that it has:
// an odd integer in a wider one with zeros above, a wide integer in an array of
// limbs, an odd vector in an array of its lanes. Memory keeps its layout: where its
// type would change it becomes bytes, which are read and written piece by piece.
// Intrinsics are expanded by package builtin, and what needs a loop becomes a call
// of a helper function.
package legal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/ir"
)

// A Target says what the writer can do beyond the core of SPIR-V. Odd types are kept
// only where other modules see them, since there no other type would do.
type Target struct {
	PointerBits int

	AnyWidth, Int4 bool // of integers
	AnyLength      bool // of vectors
	PreferLength   bool // keep odd vectors wherever they are
	PointerVectors bool

	HasIntrinsic func(*ir.Func) bool
	HasAtomic    func(ir.RMW, ir.Type) bool
}

// Module returns m if it is legal already, and otherwise a legal copy. The copy
// is for the writer alone: blocks that nothing reaches are left as they were.
func Module(m *ir.Module, t Target) (_ *ir.Module, err error) {
	l := newLegaliser(m, t)
	defer func() {
		switch p := recover().(type) {
		case nil:
		case refusal:
			err = p.error
		default:
			panic(p)
		}
	}()
	if !slices.ContainsFunc(m.Funcs, l.needsRewrite) && !slices.ContainsFunc(m.Globals, l.needsBytes) {
		return m, nil
	}
	m = clone(m)
	if err := builtin.Expand(m, newLegaliser(m, t).isNative); err != nil {
		return nil, err
	}
	l = newLegaliser(m, t)
	l.types = &m.Types // now that it may change
	for _, g := range m.Globals {
		if l.needsBytes(g) {
			l.global(g)
		}
	}
	for i := 0; i < len(m.Funcs); i++ { // helpers join the list
		if l.needsRewrite(m.Funcs[i]) {
			l.function(m.Funcs[i])
		}
	}
	return m, nil
}

type legaliser struct {
	Target
	m     *ir.Module
	types *ir.Types

	widths                    map[int]bool // odd ones that are kept
	keepLength, keepsPointers bool
	heldTypes, layouts        map[ir.Type]ir.Type
	storable                  map[ir.Type]bool
	native                    map[*ir.Func]bool
	helpers                   map[string]*ir.Func
	results                   map[*ir.Func]ir.Type // that they had

	rewriter
}

type refusal struct{ error }

func (l *legaliser) refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf("%s: %s", l.m.Where(l.Pos), fmt.Sprintf(format, args...))})
}

func newLegaliser(m *ir.Module, t Target) *legaliser {
	l := &legaliser{
		Target: t, m: m, types: m.Types.Clone(), keepLength: t.PreferLength, widths: map[int]bool{},
		heldTypes: map[ir.Type]ir.Type{}, layouts: map[ir.Type]ir.Type{},
		storable: map[ir.Type]bool{}, native: map[*ir.Func]bool{},
		helpers: map[string]*ir.Func{}, results: map[*ir.Func]ir.Type{},
	}
	seen := map[ir.Type]bool{}
	for _, f := range m.Funcs {
		if !f.Linkage.IsLocal() && !isIntrinsic(f) {
			l.keep(f.Sig, seen)
		}
	}
	return l
}

func isIntrinsic(f *ir.Func) bool {
	return f != nil && f.IsDecl() && strings.HasPrefix(strings.TrimPrefix(f.Name, "\x01"), "llvm.")
}

// keep notes the odd types in t that the target can have.
func (l *legaliser) keep(t ir.Type, seen map[ir.Type]bool) {
	if seen[t] {
		return
	}
	if seen[t] = true; t.Kind() >= ir.KindArray {
		info := l.types.Info(t)
		l.keep(info.Elem, seen)
		for _, field := range info.Fields {
			l.keep(field, seen)
		}
		return
	}
	if t.IsInt() && (l.AnyWidth || l.Int4 && t.Bits() == 4) {
		l.widths[t.Bits()] = true
	}
	l.keepLength = l.keepLength || l.AnyLength && hasOddLength(t)
	l.keepsPointers = l.keepsPointers || l.PointerVectors && t.IsPtr() && t.IsVector()
}

func hasOddWidth(t ir.Type) bool {
	n := t.Bits()
	return t.IsInt() && n != 32 && n != 64 && n != 1 && n != 8 && n != 16
}

func hasOddLength(t ir.Type) bool {
	n := t.Lanes()
	return t.IsVector() && (n == 1 || n > 4 && n != 8 && n != 16)
}

// isPlain reports whether t is a number, a pointer or a vector of numbers that every module can have.
func isPlain(t ir.Type) bool {
	return t.Kind() < ir.KindArray && !hasOddWidth(t) && (!t.IsVector() || !hasOddLength(t) && !t.IsPtr())
}

// held returns the type that holds a value of type t.
func (l *legaliser) held(t ir.Type) ir.Type {
	if isPlain(t) {
		return t
	}
	u, ok := l.heldTypes[t]
	if !ok {
		u = l.hold(t)
		l.heldTypes[t] = u
	}
	return u
}

func (l *legaliser) hold(t ir.Type) ir.Type {
	switch {
	case t.IsVector():
		if elem := l.held(t.Elem()); elem != t.Elem() || hasOddLength(t) && !l.keepLength || t.IsPtr() && !l.keepsPointers {
			return l.types.Array(elem, int64(t.Lanes()))
		}
		return t
	case t.Kind() == ir.KindHandle || t.IsInt() && l.widths[t.Bits()]:
		return t
	case t.IsInt() && t.Bits() > limbBits:
		return l.types.Array(ir.I64, int64(limbCount(t)))
	case t.IsInt():
		return container(t)
	}
	info := *l.types.Info(t)
	if info.Kind == ir.KindArray && info.Len == 0 {
		return l.types.Struct()
	}
	info.Elem, info.Fields = l.held(info.Elem), mapped(info.Fields, l.held)
	return l.types.Intern(info)
}

// maxFields is the most that every consumer of SPIR-V takes in a struct.
const maxFields = 16383

// isStorable reports whether SPIR-V lays out a t in memory as the IR does. It gives a bool no layout.
func (l *legaliser) isStorable(t ir.Type) bool {
	if !t.IsAggregate() {
		return !t.IsBool() && l.held(t) == t
	}
	ok, known := l.storable[t]
	if !known {
		info := l.types.Info(t)
		ok = (info.Kind == ir.KindStruct && len(info.Fields) <= maxFields || info.Len > 0 && l.isStorable(info.Elem)) &&
			!slices.ContainsFunc(info.Fields, func(field ir.Type) bool { return !l.isStorable(field) })
		l.storable[t] = ok
	}
	return ok
}

// isNative reports whether the writer can take an intrinsic, perhaps lane by lane.
func (l *legaliser) isNative(f *ir.Func) bool {
	ok, known := l.native[f]
	if !known {
		ok = maskedAccess(f) != "" || l.HasIntrinsic(f) && !hasOddWidth(f.Result()) && (!f.Result().IsBool() || !isLanewise(f))
		l.native[f] = ok
	}
	return ok
}

func isLanewise(f *ir.Func) bool { return len(f.Params) > 0 && f.Type(f.Params[0].Value) == f.Result() }

func (l *legaliser) needsRewrite(f *ir.Func) bool {
	if l.held(f.Sig) != f.Sig || slices.ContainsFunc(f.Params, l.hasBadPointee) {
		return true
	}
	for v := range ir.Value(f.NumValues()) {
		in := f.Inst(v)
		if t := in.Type; t != ir.F32 && t != ir.I32 && l.held(t) != t || mayBeIllegal(in) && l.isIllegal(f, v) {
			return true
		}
	}
	return false
}

func (l *legaliser) hasBadPointee(p ir.Param) bool {
	return !l.isStorable(p.Pointee) || slices.ContainsFunc(p.Attrs, func(a ir.Attr) bool { return !l.isStorable(a.Type) })
}

// mayBeIllegal passes quickly over the commonest instructions.
func mayBeIllegal(in *ir.Inst) bool {
	return in.Op > ir.OpRint || in.Op >= ir.OpAdd && in.Type != ir.F32 && in.Type != ir.I32
}

// isIllegal reports whether v needs more than its operands and its result to be held in other types.
func (l *legaliser) isIllegal(f *ir.Func, v ir.Value) bool {
	in, args := f.Inst(v), f.Args(v)
	changes, hasBools := l.held(in.Type) != in.Type, in.Type.IsBool()
	for _, a := range args {
		changes, hasBools = changes || l.held(f.Type(a)) != f.Type(a), hasBools || f.Type(a).IsBool()
	}
	switch in.Op {
	case ir.OpPhi, ir.OpRet, ir.OpFreeze, ir.OpExtractValue, ir.OpInsertValue, ir.OpCondBr:
		return false
	case ir.OpSelect:
		return changes && (f.Type(args[0]).IsVector() || !in.Type.IsAggregate())
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpFCmp, ir.OpShuffle:
		return changes
	case ir.OpICmp:
		return changes || f.Type(args[0]).IsBool() && in.Pred() > ir.NE
	case ir.OpExtractElement, ir.OpInsertElement:
		return changes || f.Type(args[len(args)-1]) == ir.I1
	case ir.OpAlloca, ir.OpGEP:
		return changes || hasBools || in.Type.IsVector() || !l.isStorable(ir.Type(in.Aux))
	case ir.OpLoad:
		return !l.isStorable(in.Type)
	case ir.OpStore:
		return !l.isStorable(f.Type(args[1]))
	case ir.OpAtomicRMW:
		return changes || !l.HasAtomic(ir.RMW(in.Sub), in.Type)
	case ir.OpCmpXchg, ir.OpCAS:
		return changes || f.Type(args[1]).Bits() < 32
	case ir.OpMemCopy, ir.OpMemSet:
		return needsLoop(f, in.Op, args)
	case ir.OpCall:
		return l.isIllegalCall(f, v)
	}
	return changes || hasBools || hasOddLength(in.Type) && isExtended(in.Op)
}

// isExtended reports whether op is a function of OpenCL.std, which takes only the usual vectors.
func isExtended(op ir.Op) bool {
	return op >= ir.OpSMin && op <= ir.OpCttz || op >= ir.OpFMA && op <= ir.OpCosEst && op != ir.OpFNeg
}

func (l *legaliser) isIllegalCall(f *ir.Func, v ir.Value) bool {
	g := f.Callee(v)
	switch {
	case !isIntrinsic(g):
		rmw, ok := floatAtomic(g)
		return ok && !l.HasAtomic(rmw, g.Result())
	case blockOp(g) != ir.OpInvalid:
		return needsLoop(f, blockOp(g), f.Args(v)[1:])
	}
	return !l.isNative(g) || maskedAccess(g) != "" || hasOddLength(f.Type(v))
}

// clone returns a copy of m with all that the source attached to it.
func clone(m *ir.Module) *ir.Module {
	to := ir.NewModule(m.Name)
	to.Triple, to.DataLayout = m.Triple, m.DataLayout
	c := ir.NewCopier(m, to)
	c.KeepMeta = true
	for _, f := range m.Funcs {
		c.Func(f)
	}
	for _, g := range m.Globals {
		c.Global(g)
	}
	for _, list := range m.Meta.Named {
		if !strings.HasPrefix(list.Name, "llvm.") {
			to.Meta.Named = append(to.Meta.Named, ir.NamedMD{Name: list.Name, Nodes: mapped(list.Nodes, c.Metadata)})
		}
	}
	c.Finish()
	return to
}

func mapped[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, x := range from {
		to[i] = f(x)
	}
	return to
}
