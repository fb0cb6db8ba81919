package lower

import (
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// report records what OpenCL lets a host ask about a kernel, and nothing else
// needs. Hints are metadata, in the form that clang gives them.
func (l *lowerer) report(f *ir.Func, body *tree.Body) {
	for i, s := range body.Spellings {
		p, t := &f.Params[i], body.Params[i].Type
		p.Restrict, p.Volatile = s.Restrict, t.Kind == types.Pointer && t.Elem.Qual&types.Volatile != 0
		if s.Typedef != p.TypeName {
			p.Typedef = s.Typedef
		}
	}
	number := func(n int) ir.Value { return l.m.Data.Const(ir.I32, uint64(n)) }
	if n := body.GroupHint; n != [3]int{} {
		l.attach(f, "work_group_size_hint", number(n[0]), number(n[1]), number(n[2]))
	}
	if t := body.TypeHint; t.Kind != types.Void {
		signed := 0
		if t.IsSigned() {
			signed = 1
		}
		l.attach(f, "vec_type_hint", l.m.Data.Undef(l.valueType(t)), number(signed))
	}
}

func (l *lowerer) attach(f *ir.Func, kind string, values ...ir.Value) {
	tuple := ir.MDNode{Kind: ir.MDTuple}
	for _, v := range values {
		tuple.Fields = append(tuple.Fields, ir.MDField{Node: l.m.Meta.Add(ir.MDNode{Kind: ir.MDConstant, Value: v})})
	}
	f.Meta.Attached = append(f.Meta.Attached, ir.Attachment{Kind: kind, Node: l.m.Meta.Add(tuple)})
}
