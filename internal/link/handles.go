package link

import (
	"github.com/weftcompute/weft/internal/ir"
)

// An event or an image is a handle to one compiler, a pointer to the next, and a pointer to
// an opaque struct to a third. Where modules disagree, it becomes a pointer in all of them.

// unifyHandles finds the handles that some module has as another type, in the symbols that they share.
func unifyHandles(modules []*ir.Module) {
	if len(modules) == 1 {
		return
	}
	u := unifier{pointers: map[string]ir.Type{}, seen: map[typePair]bool{}}
	first := map[string]symbol{}
	for _, m := range modules {
		for s := range symbolsOf(m) {
			if other, ok := first[s.Name]; ok && s.isVisible() {
				u.symbols(s, other)
			} else if s.isVisible() {
				first[s.Name] = s
			}
		}
	}
	if len(u.pointers) == 0 {
		return
	}
	for _, m := range modules {
		retype(m, func(t ir.Type) ir.Type {
			if t.Kind() != ir.KindHandle || u.pointers[m.Types.Info(t).Name] == ir.Void {
				return t
			}
			if own := m.Types.AsPointer(t); own != t {
				return own
			}
			return u.pointers[m.Types.Info(t).Name]
		})
	}
}

type unifier struct {
	pointers map[string]ir.Type // by the handle's name
	seen     map[typePair]bool
}

// A typePair is a type of each of two modules.
type typePair [2]struct {
	*ir.Types
	t ir.Type
}

func (u *unifier) symbols(a, b symbol) {
	compare := func(s, t ir.Type) { u.types(typePair{{&a.module.Types, s}, {&b.module.Types, t}}) }
	switch {
	case a.global != nil && b.global != nil:
		compare(a.global.Type, b.global.Type)
	case a.fn != nil && b.fn != nil:
		compare(a.fn.Sig, b.fn.Sig)
		for i := range min(len(a.fn.Params), len(b.fn.Params)) {
			compare(pointeeIn(a.fn.Params[i].Attrs, "byval", "sret", "byref"), pointeeIn(b.fn.Params[i].Attrs, "byval", "sret", "byref"))
		}
	}
}

func (u *unifier) types(p typePair) {
	a, b := p[0], p[1]
	if u.seen[p] || a.t.Kind() < ir.KindArray && b.t.Kind() < ir.KindArray {
		return
	}
	u.seen[p] = true
	if a.t.Kind() == b.t.Kind() && (a.t.Kind() != ir.KindHandle || a.Info(a.t).Name == b.Info(b.t).Name) {
		x, y := a.Info(a.t), b.Info(b.t)
		u.types(typePair{{a.Types, x.Elem}, {b.Types, y.Elem}})
		for i := range min(len(x.Fields), len(y.Fields)) {
			u.types(typePair{{a.Types, x.Fields[i]}, {b.Types, y.Fields[i]}})
		}
		return
	}
	for _, known := range p {
		pointer := known.AsPointer(known.t)
		for _, side := range p {
			if pointer.IsPtr() && !pointer.IsVector() && side.t.Kind() == ir.KindHandle {
				u.pointers[side.Info(side.t).Name] = pointer
			}
		}
	}
}

// pointeeIn returns the type of the first of the given attributes that is among attrs, or Void.
func pointeeIn(attrs ir.Attrs, keys ...string) ir.Type {
	for _, key := range keys {
		if a, ok := attrs.Find(key); ok {
			return a.Type
		}
	}
	return ir.Void
}
