package opt

import (
	"math"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// narrow moves integer arithmetic from 64 bits to 32, which doubles the lanes
// of a vector and halves a GPU's work. It never changes a result.
//
// First, operations that look at the upper bits are made to work on truncations
// wherever ranges show that those bits say nothing. Then truncations are taken
// through the operations whose low bits depend only on their operands' low bits.
func narrow(e *editor) {
	if !e.has(func(_ ir.Value, in *ir.Inst) bool { return in.Type == ir.I64 }) {
		return
	}
	e.narrowByRange()
	sweep(e)
	e.distributeTruncs()
}

func fitsUnsigned(r ir.Range) bool { return r.Within(0, math.MaxUint32) }
func fitsSigned(r ir.Range) bool   { return r.Within(math.MinInt32, math.MaxInt32) }

func (e *editor) low(x ir.Value) ir.Value { return e.Op(ir.OpTrunc, ir.I32, x) }

func (e *editor) narrowByRange() {
	f := e.f
	e.rewrite(func(v ir.Value) ir.Value {
		in, args := *f.Inst(v), f.Args(v)
		if len(args) == 0 || f.Type(args[0]) != ir.I64 {
			return keep
		}
		x, y := args[0], args[len(args)-1]
		switch in.Op {
		case ir.OpPhi:
			w := e.keepPhi(v)
			if w == v && e.isBoundedByEdges(v) {
				e.Assume(v, ir.Between(ir.I64, 0, math.MaxUint32))
			}
			return w
		case ir.OpICmp:
			return e.narrowCompare(in.Pred(), x, y)
		case ir.OpUIToFP, ir.OpSIToFP:
			if r := e.Range(x); fitsUnsigned(r) {
				return e.Op(ir.OpUIToFP, in.Type, e.low(x))
			} else if fitsSigned(r) && in.Op == ir.OpSIToFP {
				return e.Op(in.Op, in.Type, e.low(x))
			}
		case ir.OpUDiv, ir.OpURem, ir.OpUMin, ir.OpUMax:
			if fitsUnsigned(e.Range(x).Union(e.Range(y))) {
				return e.Op(ir.OpZExt, ir.I64, e.Binary(in.Op, e.low(x), e.low(y)))
			}
		case ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax:
			// The least int divided by -1 needs 33 bits.
			if r := e.Range(y); fitsSigned(e.Range(x).Union(r)) && (in.Op != ir.OpSDiv || r.Min >= 0) {
				return e.Op(ir.OpSExt, ir.I64, e.Binary(in.Op, e.low(x), e.low(y)))
			}
		case ir.OpLShr, ir.OpAShr:
			return e.narrowShift(in.Op, x, y)
		}
		return keep
	})
}

// isBoundedByEdges reports whether each operand of phi fits 32 bits without a
// sign, on the edge by which it comes. So it is with the counter of
// "for (size_t i = id; i < n; i += step)" for a uint n.
func (e *editor) isBoundedByEdges(phi ir.Value) bool {
	f := e.f
	for i, a := range f.Args(phi) {
		from := f.Incoming(phi)[i]
		if e.state[from] == visited && fitsUnsigned(e.Range(a)) {
			continue
		}
		if p, limit, ok := e.testOnEdge(a, from); !ok || p != ir.ULT && p != ir.ULE || !e.isSmallByType(limit) {
			return false
		}
	}
	return true
}

// isSmallByType is fitsUnsigned for a value that the walk may not have reached.
func (e *editor) isSmallByType(v ir.Value) bool {
	if b := e.f.Inst(v).Block; b == ir.NoBlock || e.state[b] == visited {
		return fitsUnsigned(e.Range(v))
	}
	return e.f.Op(v) == ir.OpZExt
}

func (e *editor) narrowCompare(p ir.Pred, x, y ir.Value) ir.Value {
	f := e.f
	if q, ok := ir.NarrowPred(p, e.Range(x), e.Range(y)); ok {
		return e.Cmp(q, e.low(x), e.low(y))
	}
	if p == ir.UGT || p == ir.ULE {
		p, x, y = p.Swapped(), y, x
	}
	if p != ir.ULT && p != ir.UGE || f.Op(x) != ir.OpAdd {
		return keep
	}
	// i + step < n, whose sum may need 33 bits, is i < n - step unless that is negative.
	i, step := f.Arg(x, 0), f.Arg(x, 1)
	if f.Op(step) == ir.OpPhi {
		i, step = step, i
	}
	if f.Op(i) != ir.OpPhi || !fitsUnsigned(e.Range(i).Union(e.Range(step)).Union(e.Range(y))) {
		return keep
	}
	step = e.low(step)
	return e.Cmp(p, e.low(i), e.Binary(ir.OpSub, e.Binary(ir.OpUMax, e.low(y), step), step))
}

func (e *editor) narrowShift(op ir.Op, x, count ir.Value) ir.Value {
	r, n := e.Range(x), e.Range(count)
	signed := op == ir.OpAShr
	switch {
	case n.Within(0, 31) && (signed && fitsSigned(r) || !signed && fitsUnsigned(r)):
		return e.Resize(e.Binary(op, e.low(x), e.low(count)), ir.I64, signed)
	case n.Min != n.Max || !n.Within(1, 63):
		return keep
	}
	high := e.high(x, 3)
	switch {
	case high == ir.None:
		return keep
	case n.Min >= 32:
		return e.Resize(e.Imm(op, high, n.Min-32), ir.I64, signed)
	}
	return e.Imm(ir.OpShl, e.Resize(high, ir.I64, signed), 32-n.Min)
}

// high returns the upper half of x if that was made from an i32 and the lower is
// zero, or else None. LLVM spells arithmetic on a truncated size_t in that way.
func (e *editor) high(x ir.Value, depth int) ir.Value {
	f := e.f
	if c, ok := f.ConstInt(x); ok && int32(c) == 0 {
		return f.Int(ir.I32, c>>32)
	}
	op, args := f.Op(x), f.Args(x)
	if depth == 0 || len(args) != 2 {
		return ir.None
	}
	switch c, isConst := f.ConstInt(args[1]); {
	case op == ir.OpShl && isConst && c >= 32 && c < 64:
		return e.Imm(ir.OpShl, e.low(args[0]), c-32)
	case op == ir.OpMul && isConst && int32(c) == 0:
		return e.Imm(ir.OpMul, e.low(args[0]), c>>32)
	case op == ir.OpAdd || op == ir.OpSub:
		if y, z := e.high(args[0], depth-1), e.high(args[1], depth-1); y != ir.None && z != ir.None {
			return e.Binary(op, y, z)
		}
	}
	return ir.None
}

// distributes reports whether v is an i64 whose low half comes from those of its i64 operands.
func (e *editor) distributes(v ir.Value) bool {
	switch in := e.f.Inst(v); {
	case in.Type != ir.I64:
		return false
	case in.Op == ir.OpShl:
		return e.Range(e.f.Arg(v, 1)).Within(0, 31)
	default:
		op := in.Op
		return op == ir.OpAdd || op == ir.OpSub || op == ir.OpMul || op == ir.OpAnd || op == ir.OpOr || op == ir.OpXor ||
			op == ir.OpSelect || op == ir.OpPhi
	}
}

// needed marks the values in work and their operands in turn, as far as they pass the test.
func (e *editor) needed(work []ir.Value, through func(ir.Value) bool) []bool {
	marked := make([]bool, e.f.NumValues())
	for len(work) > 0 {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; !marked[v] && through(v) {
			marked[v], work = true, append(work, e.f.Args(v)...)
		}
	}
	return marked
}

// findTwins returns the i64 values that are to be computed in 32 bits: those that an
// address is made from, whose strides must show, and those needed in no other way.
func (e *editor) findTwins() []bool {
	f := e.f
	var whole, truncated, indices []ir.Value
	for v := range e.insts {
		switch in := f.Inst(v); {
		case in.Op == ir.OpSExt && in.Flags&ir.Index != 0:
			indices = append(indices, f.Arg(v, 0))
		case in.Op == ir.OpTrunc && in.Type == ir.I32:
			truncated = append(truncated, f.Arg(v, 0))
		case !e.distributes(v):
			for _, a := range f.Args(v) {
				if f.Type(a) == ir.I64 {
					whole = append(whole, a)
				}
			}
		}
	}
	isWhole := e.needed(whole, e.distributes)
	inIndex := e.needed(indices, func(v ir.Value) bool {
		op := f.Op(v)
		return e.distributes(v) || f.Type(v) == ir.I32 && (op.IsIntArith() || op == ir.OpTrunc || op == ir.OpSelect || op == ir.OpPhi)
	})
	return e.needed(truncated, func(v ir.Value) bool { return e.distributes(v) && (!isWhole[v] || inIndex[v]) })
}

func (e *editor) distributeTruncs() {
	f, hasTwin := e.f, table[bool](e.findTwins())
	if !slices.Contains(hasTwin, true) {
		return
	}
	var twins table[ir.Value]
	var phis phiSplitter
	low := func(x ir.Value) ir.Value {
		if twin := twins.get(x); twin != ir.None {
			if b := f.Inst(twin).Block; b == ir.NoBlock || e.Dominates(b, e.Block) {
				return twin
			}
		}
		return e.low(x)
	}
	operands := func(x ir.Value, _ []ir.Value) []ir.Value { return []ir.Value{low(x)} }
	e.rewrite(func(v ir.Value) ir.Value {
		in, args := *f.Inst(v), f.Args(v)
		switch {
		case in.Op.IsTerminator():
			phis.feed(e, operands)
		case in.Op == ir.OpTrunc && in.Type == ir.I32:
			return low(args[0])
		case !hasTwin.get(v):
		case in.Op == ir.OpPhi:
			twins.set(v, e.Emit(ir.Inst{Op: ir.OpPhi, Type: ir.I32}))
			phis.add(e, v, twins[v:v+1], operands)
		default:
			var twin ir.Value
			if in.Op == ir.OpSelect {
				twin = e.Select(args[0], low(args[1]), low(args[2]))
			} else {
				twin = e.Binary(in.Op, low(args[0]), low(args[1]))
			}
			whole := e.Keep(v)
			twins.set(whole, twin)
			return whole
		}
		return keep
	})
}
