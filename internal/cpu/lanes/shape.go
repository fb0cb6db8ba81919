package lanes

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// dims is a set of the group's dimensions. Lanes lie along dimX.
type dims uint8

const (
	dimX dims = 1 << iota
	dimY
	dimZ
	allDims = dimX | dimY | dimZ
)

// A fit says how well a stride describes a value. Later ones say less.
type fit uint8

const (
	unseen    fit = iota // the analysis has not come to the value
	exact                // in wrapping arithmetic
	likely               // in most vectors, as for a clamped index: worth a test at run time
	irregular            // not at all
)

// A shape says how a value differs among the work-items that compute it together.
type shape struct {
	dims   dims
	fit    fit
	stride int64 // from one work-item to the next along dimX
}

var uniform = shape{fit: exact}

// varying returns the shape of a value that may differ in any way along d.
func varying(d dims) shape { return uniform.across(d) }

// across returns s for a value that may also differ in any way along d.
func (s shape) across(d dims) shape {
	if d&dimX != 0 {
		return shape{dims: s.dims | d, fit: irregular}
	}
	s.dims |= d
	return s
}

// merge returns a shape that describes both s and t.
func (s shape) merge(t shape) shape {
	switch {
	case s.fit == unseen:
		return t
	case t.fit == unseen:
		return s
	case s.stride != t.stride || s.fit == irregular || t.fit == irregular:
		return varying(s.dims | t.dims)
	}
	return shape{s.dims | t.dims, max(s.fit, t.fit), s.stride}
}

// findShapes starts from the hope that everything is uniform, and gives up on
// that only where it must, until nothing changes.
func (k *kernel) findShapes() {
	k.shapes, k.patterns = make([]shape, k.NumValues()), map[ir.Value]pattern{}
	for v := range k.shapes {
		if k.Inst(ir.Value(v)).Block == ir.NoBlock && !k.IsUndef(ir.Value(v)) {
			k.shapes[v] = uniform
		}
	}
	for changed := true; changed; {
		changed = false
		for _, b := range k.loops.Order {
			k.enter(b)
			for _, v := range k.Blocks[b].Insts {
				s := k.shapeOf(v)
				if op := k.Op(v); op == ir.OpPhi || op == ir.OpFreeze {
					s = k.shapes[v].merge(s)
				}
				changed = changed || s != k.shapes[v]
				k.shapes[v] = s
			}
			changed = k.leave(b) || changed
		}
		changed = changed && len(k.loops.All) > 0
	}
}

// shape returns the shape of v. Undefined values fit any, so the analysis leaves them unseen.
func (k *kernel) shape(v ir.Value) shape { return k.shapes[v].orUniform() }

func (s shape) orUniform() shape {
	if s.fit == unseen {
		return uniform
	}
	return s
}

// enter finds how work-items may differ in coming to b.
func (k *kernel) enter(b ir.Block) {
	n := k.target(b)
	if n.parent == nil {
		return
	}
	var ways dims
	edges := 0
	for _, p := range k.cfg.Preds(b) {
		if !k.isBackEdge(p, b) {
			ways |= between(n.parent, &k.nodes[p]) | k.nodes[p].fork
			edges++
		}
	}
	if n.isGuarded() {
		n.reach = ways
	}
	// Even one edge is a join if work-items leave a loop by it at different times.
	if edges > 1 || n.parent.loop != nil {
		n.join = ways
	}
	n.mask = n.parent.mask | n.reach
	if n.loop != nil {
		n.body.mask = n.mask | n.fork
	}
}

// leave finds how work-items may differ in leaving b and the loops around it,
// and reports whether that is news for a loop.
func (k *kernel) leave(b ir.Block) (changed bool) {
	n := &k.nodes[b]
	if end := k.Terminator(b); k.Op(end) == ir.OpCondBr {
		n.fork = k.shapes[k.Arg(end, 0)].dims
	}
	for _, s := range k.Blocks[b].Succs {
		for l := k.loops.Of(b); l != nil && (l.Header == s || !k.loops.Contains(l, s)); l = l.Parent {
			loop := k.target(l.Header)
			fork := loop.fork | between(loop.body, n) | n.fork
			changed, loop.fork = changed || fork != loop.fork, fork
		}
	}
	return changed
}

func (k *kernel) shapeOf(v ir.Value) shape {
	in, args := k.Inst(v), k.Args(v)
	if in.Op.IsConvergent() {
		return k.subGroupShape(in, args)
	}
	switch in.Op {
	case ir.OpPhi:
		var s shape
		for _, arg := range args {
			s = s.merge(k.shapes[arg])
		}
		return s.orUniform().across(k.target(in.Block).join)
	case ir.OpFreeze:
		s := k.shape(args[0])
		for l := k.loops.Of(in.Block); l != k.keepers[v].Parent; l = l.Parent {
			s = s.across(k.target(l.Header).fork)
		}
		return s
	case ir.OpQuery:
		if ir.Query(in.Sub) != ir.LocalID {
			return uniform
		}
		if in.Aux == 0 {
			return shape{dimX, exact, 1}
		}
		return varying(1 << in.Aux)
	case ir.OpUnanimous:
		if k.shapes[args[0]].dims != 0 {
			return varying(dimZ) // the same within a tile, but not between tiles
		}
	case ir.OpAlloca:
		return shape{allDims, exact, k.strides[v]}
	case ir.OpLoad:
		if !in.IsPlain() || k.spins {
			return varying(allDims)
		}
	case ir.OpAtomicRMW, ir.OpCAS:
		return varying(allDims)
	}
	var d dims
	for _, arg := range args {
		d |= k.shapes[arg].dims
	}
	if d&dimX == 0 || !in.Op.IsPure() || in.Type.IsFloat() || in.Type.Bits() < 32 {
		return varying(d)
	}
	stride, f := k.strideOf(in, args)
	stride = ir.SignExtend(uint64(stride), in.Type.Bits())
	if f == irregular || f == likely && stride == 0 {
		return varying(d)
	}
	// Equal strides cancel, as in (id+k) - id. Another exact stride of zero may be a private address.
	if stride == 0 && in.Op == ir.OpSub {
		d &^= dimX
	}
	return shape{d, f, stride}
}

// maxIndexStride keeps the lanes of the widest tile within ir.MaxIndexStep of each other.
const maxIndexStride = ir.MaxIndexStep / maxTileWidth

func (k *kernel) strideOf(in *ir.Inst, args []ir.Value) (int64, fit) {
	x, y := k.shape(args[0]), uniform
	var c int64
	var isConst bool
	if len(args) > 1 {
		y = k.shape(args[1])
		c, isConst = k.ConstInt(args[1])
	}
	worst := max(x.fit, y.fit)
	switch in.Op {
	case ir.OpAdd, ir.OpPtrAdd:
		for i, arg := range args {
			// i + (i & mask) moves the high bits of i up, which most neighbours share.
			if s := k.shape(args[1-i]); k.Op(arg) == ir.OpAnd && slices.Contains(k.Args(arg), args[1-i]) {
				return s.stride, max(s.fit, likely)
			}
		}
		return x.stride + y.stride, worst
	case ir.OpSub:
		if k.isRemainder(args[0], args[1]) {
			return x.stride, max(x.fit, likely)
		}
		return x.stride - y.stride, worst
	case ir.OpMul:
		if isConst {
			return x.stride * c, worst
		}
	case ir.OpShl:
		if isConst && uint64(c) < uint64(in.Type.Bits()) {
			return x.stride << c, worst
		}
	case ir.OpXor:
		if isConst && c == -1 {
			return -x.stride, worst
		}
		return likelyStride(x, y, in.Op)
	case ir.OpTrunc, ir.OpPtrToInt, ir.OpAddrSpaceCast:
		return x.stride, worst
	case ir.OpSExt, ir.OpZExt, ir.OpIntToPtr:
		if k.Type(args[0]).Bits() == 64 || in.Flags&ir.Index != 0 && max(x.stride, -x.stride) <= maxIndexStride {
			return x.stride, worst
		}
		return x.stride, max(worst, likely)
	case ir.OpSelect:
		z := k.shape(args[2])
		if s := y.merge(z); x.dims&dimX == 0 && s.fit == exact {
			return s.stride, exact
		}
		return likelyStride(y, z, in.Op)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpAnd, ir.OpOr, ir.OpURem, ir.OpSRem:
		return likelyStride(x, y, in.Op)
	}
	return 0, irregular
}

// likelyStride guesses that clamping, masking or wrapping an index by something
// uniform changes few vectors.
func likelyStride(x, y shape, op ir.Op) (int64, fit) {
	if x.stride == 0 && op != ir.OpURem && op != ir.OpSRem {
		x, y = y, x
	}
	if y.stride != 0 && y.stride != x.stride {
		return 0, irregular
	}
	return x.stride, max(x.fit, y.fit, likely)
}

// isRemainder reports whether x-y looks like what opt makes of x%n, for an n of several vectors.
func (k *kernel) isRemainder(x, y ir.Value) bool {
	if k.Op(y) != ir.OpMul {
		return false
	}
	if n, _ := k.ConstInt(k.Arg(y, 1)); n < maxTileWidth {
		return false
	}
	const maxSteps = 6 // of a quotient by a constant
	for range maxSteps {
		if y = k.Arg(y, 0); y == x || !k.Op(y).IsIntArith() {
			break
		}
	}
	return y == x
}
