package opt

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// Facts are what is known of the launches that a variant of a kernel serves.
type Facts struct {
	Local    [3]int // the group size; zeros if unknown
	Dims     int    // 0 if unknown; in the dimensions past it, ids are 0 and sizes 1
	NoOffset bool

	// Ragged says that the last group of a dimension sticks out of the grid.
	// The work-items that are outside then return at once.
	Ragged [3]bool

	// Narrow says that every buffer has at most ir.MaxNarrowObject bytes, and
	// that no global size and offset add up to more.
	Narrow bool

	NoAlias bool // no buffer that is written overlaps another
	Values  []Value
	Effort  Effort
	Alone   bool // work-items run one at a time, so that branches can be predicted
}

// An Effort says how much code, and so compiling, a variant is worth.
type Effort uint8

const (
	Usual Effort = iota
	Quick        // it runs for less time than unrolling would take
	Hot          // it has run for long
)

// A Value says that a scalar parameter is a constant.
type Value struct {
	Param int
	Bits  uint64
}

// The attributes by which Optimise learns of Facts.Narrow, Facts.Effort and Facts.Alone.
const (
	narrowAttr = "weft-narrow"
	quickAttr  = "weft-quick"
	hotAttr    = "weft-hot"
	aloneAttr  = "weft-alone"
)

// Specialise builds facts into f, which is in the flat form. It leaves no
// ir.GlobalID: that becomes offset + GroupID*LocalSize + LocalID.
func Specialise(f *ir.Func, facts Facts) {
	must(edit(f, func(e *editor) {
		e.pass = "specialise"
		s := specialiser{e, facts, ir.I64}
		s.declare()
		e.rewrite(func(v ir.Value) ir.Value {
			if in := *f.Inst(v); in.Op == ir.OpQuery {
				x := s.query(ir.Query(in.Sub), int(in.Aux))
				if in.Type == ir.I64 && s.Narrow {
					return e.Emit(ir.Inst{Op: ir.OpZExt, Type: ir.I64, Flags: ir.NonNeg}, x)
				}
				return e.Resize(x, in.Type, false)
			}
			return keep
		})
		s.guard()
		f.Passed(e.pass)
	}))
}

type specialiser struct {
	*editor
	Facts
	typ ir.Type // of queries
}

// declare leaves the facts where other passes look for them.
func (s *specialiser) declare() {
	f := s.f
	if s.Local == [3]int{} {
		s.Local = f.ReqdGroupSize
	}
	f.Attrs = slices.DeleteFunc(slices.Clone(f.Attrs), func(a ir.Attr) bool {
		return slices.Contains([]string{narrowAttr, quickAttr, hotAttr, aloneAttr}, a.Key) // a source can claim them
	})
	if s.Alone {
		f.Attrs = append(f.Attrs, ir.Attr{Key: aloneAttr, Quoted: true})
	}
	if s.Effort != Usual {
		f.Attrs = append(f.Attrs, ir.Attr{Key: [...]string{Quick: quickAttr, Hot: hotAttr}[s.Effort], Quoted: true})
	}
	if f.ReqdGroupSize = s.Local; s.Narrow {
		s.typ, f.Attrs = ir.I32, append(f.Attrs, ir.Attr{Key: narrowAttr, Quoted: true})
	}
	for i := range f.Params {
		if p := &f.Params[i]; s.NoAlias && f.Type(p.Value).IsPtr() && !p.Attrs.Has("noalias") {
			p.Attrs = append(slices.Clip(p.Attrs), ir.Attr{Key: "noalias"})
		}
	}
	for _, c := range s.Values {
		param := f.Params[c.Param].Value
		s.to.set(param, f.Const(f.Type(param), c.Bits))
	}
}

func (s *specialiser) query(q ir.Query, dim int) ir.Value {
	f, t := s.f, s.typ
	isSize := q == ir.GlobalSize || q == ir.LocalSize || q == ir.NumGroups
	switch {
	case q == ir.WorkDim && s.Dims != 0:
		return f.Int(t, int64(s.Dims))
	case s.Dims != 0 && dim >= s.Dims && isSize:
		return f.Int(t, 1)
	case s.Dims != 0 && dim >= s.Dims, q == ir.GlobalOffset && s.NoOffset, q == ir.LocalID && s.Local[dim] == 1:
		return f.Zero(t)
	case q == ir.LocalSize && s.Local[dim] != 0:
		return f.Int(t, int64(s.Local[dim]))
	case q == ir.GlobalID:
		return s.exact(ir.OpAdd, s.exact(ir.OpAdd, s.query(ir.GlobalOffset, dim), s.groupStart(dim)), s.query(ir.LocalID, dim))
	}
	return s.Query(t, q, dim)
}

func (s *specialiser) groupStart(dim int) ir.Value {
	return s.exact(ir.OpMul, s.query(ir.GroupID, dim), s.query(ir.LocalSize, dim))
}

// exact emits arithmetic on ids, which never overflows.
func (s *specialiser) exact(op ir.Op, x, y ir.Value) ir.Value {
	return s.Emit(ir.Inst{Op: op, Type: s.typ, Flags: ir.NSW | ir.NUW}, x, y)
}

// guard has the work-items outside a ragged grid skip the body.
func (s *specialiser) guard() {
	if s.Ragged == [3]bool{} {
		return
	}
	f := s.f
	body, skip := f.NewBlock(), f.NewBlock()
	insts, succs := f.Blocks[ir.Entry].Insts, f.Blocks[ir.Entry].Succs
	f.Blocks[ir.Entry] = ir.BlockData{}
	for _, v := range insts {
		if f.Op(v) == ir.OpAlloca {
			f.Append(ir.Entry, v)
		} else {
			f.Append(body, v)
		}
	}
	s.setSuccs(body, ir.Entry, succs)
	s.Reset()
	s.Block = ir.Entry
	inside := f.Bool(true)
	for dim, ragged := range s.Ragged {
		if ragged {
			id := s.exact(ir.OpAdd, s.groupStart(dim), s.query(ir.LocalID, dim))
			inside = s.Binary(ir.OpAnd, inside, s.Cmp(ir.ULT, id, s.query(ir.GlobalSize, dim)))
		}
	}
	s.CondBr(inside, body, skip)
	s.Block = skip
	s.Ret()
}
