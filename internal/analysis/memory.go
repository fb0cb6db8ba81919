package analysis

import "github.com/weftcompute/weft/internal/ir"

// Origins knows which object each pointer of a flat function points into.
type Origins struct {
	f       *ir.Func
	of      []ir.Value
	escaped []bool
}

// Unknown is the origin of a pointer that may point into any object whose address has escaped.
const Unknown = ^ir.Value(0)

// FindOrigins follows pointers from the parameters, allocas and variables of f.
func FindOrigins(f *ir.Func, cfg *ir.CFG) *Origins {
	o := &Origins{f, make([]ir.Value, f.NumValues()), make([]bool, f.NumValues())}
	// A pointer's origin only goes from none yet, to one, to Unknown.
	for again := true; again; {
		again = false
		for _, b := range cfg.Order {
			for _, v := range f.Blocks[b].Insts {
				if !f.Type(v).IsPtr() {
					continue
				}
				origin := o.derive(v)
				again = again || origin != o.of[v] && (o.of[v] != ir.None || f.Op(v) == ir.OpPhi)
				o.of[v] = origin
			}
		}
	}
	for _, b := range cfg.Order {
		for _, v := range f.Blocks[b].Insts {
			op := f.Op(v)
			for i, a := range f.Args(v) {
				if !f.Type(a).IsPtr() || op == ir.OpICmp || i == 0 && (op.Reads() || op.Writes()) {
					continue
				}
				if origin := o.Of(a); origin != Unknown && o.of[v] != origin {
					o.escaped[origin] = true
				}
			}
		}
	}
	return o
}

func (o *Origins) derive(v ir.Value) ir.Value {
	args := o.f.Args(v)
	switch o.f.Op(v) {
	case ir.OpAlloca:
		return v
	case ir.OpPtrAdd, ir.OpAddrSpaceCast:
		args = args[:1]
	case ir.OpSelect:
		args = args[1:]
	case ir.OpPhi:
	default:
		return Unknown
	}
	origin := ir.None
	for _, a := range args {
		if from := o.known(a); origin == ir.None {
			origin = from
		} else if from != ir.None && from != origin {
			return Unknown
		}
	}
	return origin
}

// known is Of, but gives None for a pointer that is undefined or yet to be seen.
func (o *Origins) known(p ir.Value) ir.Value {
	switch o.f.Op(p) {
	case ir.OpParam, ir.OpGlobalAddr:
		return p
	case ir.OpConst:
		return Unknown
	}
	return o.of[p]
}

// Of returns the parameter, alloca or variable's address that p derives from, or Unknown.
func (o *Origins) Of(p ir.Value) ir.Value {
	for int(p) >= len(o.of) { // made since
		if o.f.Op(p) != ir.OpPtrAdd {
			return Unknown
		}
		p = o.f.Arg(p, 0)
	}
	if origin := o.known(p); origin != ir.None {
		return origin
	}
	return Unknown
}

// MayOverlap reports whether a write through one of p and q can change what is read through the other.
func (o *Origins) MayOverlap(p, q ir.Value) bool {
	if !meet(o.f.Type(p).Space(), o.f.Type(q).Space()) {
		return false
	}
	x, y := o.Of(p), o.Of(q)
	switch {
	case x == y:
		return true
	case x == Unknown:
		return o.isReachable(y)
	case y == Unknown:
		return o.isReachable(x)
	}
	return o.isShared(x) && o.isShared(y)
}

// meet reports whether two spaces have memory in common. A buffer can be passed both as constant and as global memory.
func meet(s, t ir.Space) bool {
	isBuffer := func(s ir.Space) bool { return s == ir.Global || s == ir.Constant }
	return s == t || s == ir.Generic || t == ir.Generic || isBuffer(s) && isBuffer(t)
}

// isReachable reports whether a pointer of unknown origin may point into the object x.
func (o *Origins) isReachable(x ir.Value) bool {
	return o.escaped[x] || o.f.Op(x) == ir.OpGlobalAddr || o.f.Op(x) == ir.OpParam && o.f.Type(x).Space() != ir.Local
}

// isShared reports whether the object x may overlap another.
func (o *Origins) isShared(x ir.Value) bool {
	in := o.f.Inst(x)
	if in.Op != ir.OpParam || in.Type.Space() == ir.Local {
		return false
	}
	attrs := o.f.Params[in.Aux].Attrs
	return !attrs.Has("noalias") && !attrs.Has("byval")
}

// A Use is what a kernel does with its launch.
type Use struct {
	// Groups is set if it can tell how work-items are grouped: by local or group
	// ids or sizes, local memory or barriers.
	Groups bool

	// Reads and Writes say, by parameter, whether it may access the buffer.
	Reads, Writes []bool
}

// UseOf returns the use of a kernel in the flat form.
func UseOf(f *ir.Func) Use {
	cfg := ir.NewCFG(f)
	origins := FindOrigins(f, cfg)
	use := Use{Reads: make([]bool, len(f.Params)), Writes: make([]bool, len(f.Params))}
	var readsAny, writesAny [ir.Generic + 1]bool // by space, through pointers of unknown origin
	for _, b := range cfg.Order {
		for _, v := range f.Blocks[b].Insts {
			in, args := f.Inst(v), f.Args(v)
			switch q := ir.Query(in.Sub); in.Op {
			case ir.OpQuery:
				use.Groups = use.Groups || q == ir.LocalID || q == ir.GroupID || q == ir.LocalSize || q == ir.NumGroups
			case ir.OpBarrier, ir.OpArrive, ir.OpWait:
				use.Groups = true
			default:
				use.Groups = use.Groups || in.Op.InSubGroups()
			}
			for _, a := range args {
				use.Groups = use.Groups || f.Type(a) == ir.Ptr(ir.Local)
			}
			if len(args) == 0 || !in.Op.Reads() && !in.Op.Writes() || in.Op == ir.OpPrefetch {
				continue
			}
			if origin := origins.Of(args[0]); origin == Unknown {
				space := f.Type(args[0]).Space()
				readsAny[space], writesAny[space] = readsAny[space] || in.Op.Reads(), writesAny[space] || in.Op.Writes()
			} else if param := f.Inst(origin); param.Op == ir.OpParam {
				use.Reads[param.Aux], use.Writes[param.Aux] = use.Reads[param.Aux] || in.Op.Reads(), use.Writes[param.Aux] || in.Op.Writes()
			}
		}
	}
	for i, p := range f.Params {
		for space := range ir.Generic + 1 {
			if t := f.Type(p.Value); t.IsPtr() && origins.isReachable(p.Value) && meet(t.Space(), space) {
				use.Reads[i], use.Writes[i] = use.Reads[i] || readsAny[space], use.Writes[i] || writesAny[space] && !p.Attrs.Has("byval")
			}
		}
	}
	return use
}
