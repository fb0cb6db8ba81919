package lanes

import "github.com/weftcompute/weft/internal/ir"

// atomic emits an atomic operation, for each active work-item in turn.
func (e *emitter) atomic(v ir.Value) {
	k := e.k
	e.region.tiled = true
	p, s := k.Arg(v, 0), varying(allDims)
	var operands []bundle
	for _, arg := range k.Args(v)[1:] {
		operands = append(operands, e.value(arg))
	}
	result := e.newBundle(s, k.AccessType(v))
	for _, c := range e.cells(s) {
		var parts []ir.Value
		if k.uses[v] > 0 {
			parts = e.at(result, c)
		}
		if e.Lanes == 1 {
			args := []ir.Value{e.ifActive(e.at(e.activeIn(s), c)[0], e.at(e.value(p), c)[0])}
			for _, x := range operands {
				args = append(args, e.at(x, c)[0])
			}
			copy(parts, []ir.Value{e.atomicScalar(v, args...)})
			continue
		}
		a, m := e.addressOf(p, c), e.vector(e.mask, c, 0)
		if a.index == nil && a.stride == 0 && k.isCounting(v) {
			copy(parts, []ir.Value{e.count(v, a.base, e.vector(operands[0], c, 0), m)})
			continue
		}
		readers := []laneReader{e.addressReader(a)}
		for i, x := range operands {
			readers = append(readers, e.reader(x, c, slotOperands+1+i))
		}
		e.eachLane(m, result.typ, parts, func(lane ir.Value) ir.Value {
			args := make([]ir.Value, len(readers))
			for i, read := range readers {
				args[i] = read(lane)
			}
			return e.atomicScalar(v, args...)
		})
	}
	if k.uses[v] > 0 {
		e.define(v, result)
	}
}

// atomicScalar emits v for one work-item. Only this thread sees local memory,
// so plain operations do there.
func (e *emitter) atomicScalar(v ir.Value, args ...ir.Value) ir.Value {
	in := e.scalarAccess(v)
	if e.k.Type(e.k.Arg(v, 0)).Space() != ir.Local {
		return e.Emit(in, args...)
	}
	p, access := args[0], ir.Aligned(in.Access().Align())
	if in.Op == ir.OpStore {
		return e.Store(p, args[1], access)
	}
	old := e.Load(in.Type, p, access)
	switch rmw := ir.RMW(in.Sub); {
	case in.Op == ir.OpLoad:
	case in.Op == ir.OpCAS:
		e.Store(p, e.Select(e.Cmp(ir.EQ, old, args[1]), args[2], old), access)
	case rmw == ir.RMWXchg:
		e.Store(p, args[1], access)
	default:
		e.Store(p, e.Binary(rmw.Op(), old, args[1]), access)
	}
	return old
}

// isCounting reports whether v adds to a 32-bit integer.
func (k *kernel) isCounting(v ir.Value) bool {
	in := k.Inst(v)
	return in.Op == ir.OpAtomicRMW && ir.RMW(in.Sub) == ir.RMWAdd && in.Type == ir.I32
}

// count adds the lanes m of x to the one counter at p with a single operation,
// and returns what each lane would have found there.
func (e *emitter) count(v, p, x, m ir.Value) ir.Value {
	t := e.F.Type(x)
	x = e.Select(m, x, e.F.Zero(t))
	sums := x
	for step := 1; step < e.Lanes; step *= 2 {
		sums = e.Binary(ir.OpAdd, sums, e.permute(sums, func(i int) int { return max(i-step, -1) }))
	}
	total := e.Op(ir.OpExtractElement, ir.I32, sums, e.F.Int(ir.I32, int64(e.Lanes-1)))
	old := e.atomicScalar(v, e.ifActive(e.test(ir.OpAny, m), p), total)
	return e.Binary(ir.OpAdd, e.splat(old, t), e.Binary(ir.OpSub, sums, x))
}
