package lanes

import "github.com/weftcompute/weft/internal/ir"

// compute emits the instruction v, which has no effect and is no phi, for the tile.
func (e *emitter) compute(v ir.Value) bundle {
	in := *e.k.Inst(v)
	switch in.Op {
	case ir.OpQuery, ir.OpBound:
		if isLocalID(&in) {
			return e.localID(in.Type, int(in.Aux))
		}
		return e.single(e.launchValue(&in))
	case ir.OpAlloca:
		return e.privateAddress(v)
	case ir.OpUnanimous:
		cond := e.value(e.k.Arg(v, 0))
		if e.diverges(cond.dims) {
			cond = e.single(e.all(cond))
		}
		return e.reshape(cond, e.k.shape(v))
	case ir.OpSpaceOf:
		return e.spaceOf(v)
	}
	var buf [3]bundle
	args := buf[:len(e.k.Args(v))]
	for i, arg := range e.k.Args(v) {
		args[i] = e.value(arg)
	}
	if in.Op == ir.OpAddrSpaceCast {
		return args[0]
	}
	in.Pos = 0
	return e.apply(in, e.k.shape(v), args...)
}

// apply emits a lanewise operation whose result has shape s.
func (e *emitter) apply(in ir.Inst, s shape, args ...bundle) bundle {
	result := e.newBundle(s, in.Type)
	in.Type = result.typ
	var buf [3]ir.Value
	operands := buf[:len(args)]
	if !e.isVector(s) {
		if e.Lanes > 1 && (s.dims|args[0].dims)&dimX != 0 {
			// The first work-item may be inactive, and then owes these flags nothing.
			in.Flags &= ir.Index
		}
		for row := range result.parts {
			for i, x := range args {
				operands[i] = e.at(x, cell{row: row})[0]
			}
			result.parts[row] = e.Emit(in, operands...)
		}
		return result
	}
	n := max(halves(in.Type), halves(args[0].typ))
	wide, ok := e.widen(in, args[0].typ, n)
	for _, c := range e.cells(s) {
		parts := e.at(result, c)
		if !ok {
			e.applySerially(in, args, c, parts)
			continue
		}
		var pieces [2]ir.Value
		for h := range n {
			for i, x := range args {
				if i == 0 && in.Op == ir.OpSelect && in.Type != ir.I1 && !e.isVector(x.shape) {
					operands[i] = e.at(x, c)[0]
				} else {
					operands[i] = e.piece(x, c, h, n)
				}
			}
			if pieces[h] = operands[0]; wide.Op != ir.OpInvalid {
				pieces[h] = e.Emit(wide, operands...)
			}
		}
		if n > len(parts) {
			pieces[0] = e.concat(pieces[0], pieces[1])
		}
		copy(parts, pieces[:])
	}
	return result
}

// widen returns the vector form of in for a cell taken in n pieces, and whether
// the target has it. An operation that changes no bits becomes OpInvalid.
func (e *emitter) widen(in ir.Inst, operand ir.Type, n int) (ir.Inst, bool) {
	from, to := laneType(operand), laneType(in.Type)
	in.Type, in.Flags = ir.Vector(to, e.Lanes/n), in.Flags&ir.FastMath
	switch in.Op {
	case ir.OpPtrAdd:
		in.Op = ir.OpAdd
	case ir.OpPtrToInt, ir.OpIntToPtr:
		switch {
		case from == to:
			return ir.Inst{}, true
		case to == ir.I64:
			in.Op = ir.OpZExt
		default:
			in.Op = ir.OpTrunc
		}
	}
	if n == 2 && (isNarrow(from) || isNarrow(to)) {
		return in, false
	}
	return in, e.target.Supports(in.Op, in.Type, ir.Vector(from, e.Lanes/n))
}
