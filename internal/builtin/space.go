package builtin

import (
	"strings"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/ir"
)

// spaceMeaning returns the meaning of a cast from a generic pointer, in any of its spellings, or nil.
func spaceMeaning(f *ir.Func, name string) *meaning {
	to, checked := strings.CutPrefix(strings.TrimPrefix(name, "__"), "to_")
	if !checked {
		var ok bool
		if to, ok = strings.CutPrefix(name, spirvPrefix+"GenericCastToPtr"); !ok {
			return nil
		}
		to, checked = strings.CutPrefix(to, "Explicit")
		to = strings.ToLower(strings.TrimPrefix(to, "_To"))
	}
	// The name says the space, since linking may have made a private result generic.
	space, ok := map[string]ir.Space{"global": ir.Global, "local": ir.Local, "private": ir.Private, "": f.Result().Space()}[to]
	switch {
	case !ok || name == "to_" || name == "__to_":
		return nil
	case !hasShape(f, "pp*"):
		return wrongType(f, name)
	}
	return &meaning{Name: signature.Name{Stem: name}, emit: func(c *call) ir.Value {
		p := c.inSpace(c.args[0], ir.Generic)
		cast := c.inSpace(c.inSpace(p, space), c.result.Space())
		if !checked {
			return cast
		}
		return c.Select(c.isIn(p, space), cast, c.F.Zero(c.result))
	}}
}

// inSpace casts a pointer, by way of the generic space.
func (r *resolver) inSpace(p ir.Value, space ir.Space) ir.Value {
	for _, step := range [...]ir.Space{ir.Generic, space} {
		if from := r.F.Type(p).Space(); from != space && from != step {
			p = r.Op(ir.OpAddrSpaceCast, ir.Ptr(step), p)
		}
	}
	return p
}

func (r *resolver) isIn(generic ir.Value, space ir.Space) ir.Value {
	return r.Cmp(ir.EQ, r.Op(ir.OpSpaceOf, ir.I32, generic), r.F.Int(ir.I32, int64(space)))
}

// fenceFor is get_fence.
func (r *resolver) fenceFor(p ir.Value) ir.Value {
	const globalMemFence = 2
	return r.Select(r.isIn(r.inSpace(p, ir.Generic), ir.Local), r.F.Int(ir.I32, localMemFence), r.F.Int(ir.I32, globalMemFence))
}
