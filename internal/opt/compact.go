package opt

import "github.com/weftcompute/weft/internal/ir"

// compact numbers blocks and values afresh, in the order of analysis.Loops, so
// that the side tables of later stages have no room for the dead.
func compact(e *editor) {
	g, loops := e.f, e.forest()
	f := like(g, g.Sig)
	values, size := make([]ir.Value, g.NumValues()), 0
	for i, p := range g.Params {
		values[p.Value] = f.Params[i].Value
	}
	for _, data := range g.Blocks {
		size += len(data.Insts)
	}
	f.Grow(size + size/2)
	var value func(v ir.Value) ir.Value
	operands := func(args []ir.Value, v ir.Value) []ir.Value {
		for _, a := range g.Args(v) {
			args = append(args, value(a))
		}
		return args
	}
	value = func(v ir.Value) ir.Value {
		if values[v] == ir.None && g.Op(v) == ir.OpBytes {
			values[v] = f.Bytes(g.Type(v), g.Text(v))
		} else if values[v] == ir.None {
			values[v] = f.Constant(*g.Inst(v), operands(nil, v)...)
		}
		return values[v]
	}

	f.Blocks = make([]ir.BlockData, len(loops.Order))
	var args []ir.Value
	for i, b := range loops.Order {
		data := g.Blocks[b]
		for k, s := range data.Succs {
			data.Succs[k] = ir.Block(loops.Index(s))
		}
		f.Blocks[i] = ir.BlockData{Insts: make([]ir.Value, 0, len(data.Insts)), Succs: data.Succs, Cold: data.Cold}
		for _, v := range data.Insts {
			if args = args[:0]; g.Op(v) != ir.OpPhi {
				args = operands(args, v)
			}
			values[v] = f.New(*g.Inst(v), args...)
			f.Append(ir.Block(i), values[v])
			f.SetValueName(values[v], g.ValueName(v))
			f.SetNote(values[v], g.Note(v))
		}
	}
	for _, b := range loops.Order {
		for _, phi := range g.Phis(b) {
			for i, from := range g.Incoming(phi) {
				f.AddIncoming(values[phi], value(g.Arg(phi, i)), ir.Block(loops.Index(from)))
			}
		}
	}
	e.open(f)
}
