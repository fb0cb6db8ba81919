package spirv

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/spirv/spec"
)

// body is what the reader knows of the function that it is in.
type body struct {
	prologue []ir.Value // for the start of the entry block
	phis     []int      // the words of those that still lack their operands
	unroll   []int      // by loop header, or empty
	params   []uint32   // the ids of their types
	insts    []ir.Value // room for the blocks' lists
	incoming []uint32   // by block, scratch for a phi
}

func (r *reader) function(s span) {
	f := r.funcs[s.id]
	r.Builder, r.owner = ir.Builder{F: f, Block: ir.NoBlock}, s.id
	r.prologue, r.phis, r.unroll, r.params = nil, r.phis[:0], r.unroll[:0], r.params[:0]
	if s.blocks > 0 {
		f.Blocks, r.insts = make([]ir.BlockData, s.blocks), make([]ir.Value, 0, s.insts+8)
		f.Grow(s.insts + s.insts/4 + 8)
	}
	var paramDecorations []ir.MD
	for r.at = r.next(s.start); r.at < s.end; r.at = r.next(r.at) {
		switch in := r.inst(r.at); in.op {
		case spec.OpFunctionParameter:
			r.parameter(in)
			paramDecorations = append(paramDecorations, r.otherDecorations(in.id))
		case spec.OpLine:
			r.line(in.args[0], uint64(in.args[1]))
		case spec.OpNoLine:
			r.Pos = 0
		case spec.OpNop, spec.OpUndef, spec.OpPoisonKHR:
		case spec.OpLabel:
			if r.Block != ir.NoBlock {
				failf("the block before it has no end")
			}
			r.Block = r.block(in.id)
			f.Blocks[r.Block] = ir.BlockData{Insts: r.insts, Name: r.name(in.id)}
		default:
			r.statement(in)
		}
	}
	if r.Block != ir.NoBlock || len(r.params) != len(f.Params) {
		failf("the function lacks parameters, or the end of a block")
	}
	if slices.ContainsFunc(paramDecorations, func(n ir.MD) bool { return n != 0 }) {
		for i, n := range paramDecorations {
			if n == 0 {
				paramDecorations[i] = r.tuple()
			}
		}
		attach(&f.Meta.Attached, "spirv.ParameterDecorations", r.tuple(paramDecorations...))
	}
	if f.IsKernel() {
		r.describeParams(f, r.params)
	}
	if s.blocks > 0 {
		r.finishBody()
	}
}

func (r *reader) parameter(in inst) {
	f, i := r.F, len(r.params)
	if i >= len(f.Params) || r.Block != ir.NoBlock {
		failf("the function's type has no such parameter")
	}
	p := &f.Params[i]
	r.define(in.id, r.expect(p.Value, r.typ(in.typ)))
	f.SetValueName(p.Value, r.name(in.id))
	p.Attrs, r.params = r.attributes(in.id, in.typ), append(r.params, in.typ)
}

func (r *reader) line(file uint32, line uint64) {
	index, ok := r.files[file]
	if !ok {
		in := r.instOf(file)
		if in.op != spec.OpString {
			failf("%%%d is not a string", file)
		}
		name, _ := r.str(in.args)
		index, r.m.Files = len(r.m.Files), append(r.m.Files, name)
		r.files[file] = index
	}
	r.Pos = ir.MakePos(index, int(min(line, 1<<31-1)))
}

func (r *reader) block(id uint32) ir.Block {
	d := r.def(id)
	if d.owner != r.owner || d.typ != ir.Void {
		failf("%%%d is not a block of this function", id)
	}
	return ir.Block(d.value)
}

// atEntry has build emit what is the same throughout the function, at its start.
func (r *reader) atEntry(build func() ir.Value) ir.Value {
	f := r.F
	if f.IsDecl() {
		failf("an initialiser is not a constant")
	}
	// A block past the last takes the instructions.
	block, depth, pos := r.Block, r.depth, r.Pos
	r.Block, r.depth, r.Pos = f.NewBlock(), 0, 0
	v := build()
	for _, in := range f.Blocks[r.Block].Insts {
		f.Inst(in).Block, r.prologue = ir.Entry, append(r.prologue, in)
	}
	f.Blocks = f.Blocks[:r.Block]
	r.Block, r.depth, r.Pos = block, depth, pos
	return v
}

// statement reads an instruction of a block.
func (r *reader) statement(in inst) {
	f := r.F
	if r.Block == ir.NoBlock {
		if in.op != spec.OpExtInst || r.extendedSet(in.args[0]) != ignoredSet {
			failf("it stands in no block")
		}
		return
	}
	t := ir.Void
	if in.typ != 0 {
		t = r.typ(in.typ)
	}
	first := ir.Value(f.NumValues())
	v := r.pure(in, t)
	if v == ir.None {
		v = r.effect(in, t)
	}
	if v == ir.None || t == ir.Void {
		return
	}
	r.define(in.id, r.expect(v, t))
	if v < first || f.IsConst(v) {
		return
	}
	if d := &r.defs[in.id]; d.name != 0 {
		f.SetValueName(v, r.name(in.id))
	}
	if r.defs[in.id].decorations != 0 {
		r.qualify(v, in.id)
	}
}

// qualify gives v the decorations of id.
func (r *reader) qualify(v ir.Value, id uint32) {
	in := r.F.Inst(v)
	wraps := in.Op == ir.OpAdd || in.Op == ir.OpSub || in.Op == ir.OpMul || in.Op == ir.OpShl
	for words := range r.decorationsOf(id) {
		switch kind := words[0]; {
		case kind == spec.DecorationNoSignedWrap && wraps:
			in.Flags |= ir.NSW
		case kind == spec.DecorationNoUnsignedWrap && wraps:
			in.Flags |= ir.NUW
		case kind == spec.DecorationFPFastMathMode && (in.Op.IsFloatArith() || in.Op == ir.OpFCmp || in.Op == ir.OpCall && in.Type.IsFloat()):
			in.Flags = fastMathFlags(words[1])
		case kind == spec.DecorationFPRoundingMode && words[1] != 0 && r.Env == Devices && !isConversion(r.instOf(id).op):
			failf("arithmetic with a rounding mode is not supported")
		}
	}
	if isConversion(r.instOf(id).op) {
		return // its name says it all
	}
	if node := r.otherDecorations(id); node != 0 {
		r.F.SetNote(v, &ir.Note{Attached: ir.Attachments{{Kind: "spirv.Decorations", Node: node}}})
	}
}

// effect reads an instruction that no constant can be made of. It returns the result, or None.
func (r *reader) effect(in inst, t ir.Type) ir.Value {
	f, a := r.F, in.args
	switch in.op {
	case spec.OpPhi:
		r.phis = append(r.phis, r.at)
		return r.Op(ir.OpPhi, r.storable(t))
	case spec.OpBranch:
		r.end(ir.OpBr, nil, r.block(a[0]))
	case spec.OpBranchConditional:
		r.end(ir.OpCondBr, []ir.Value{r.value(a[0])}, r.block(a[1]), r.block(a[2]))
	case spec.OpSwitch:
		r.switchOn(r.value(a[0]), r.block(a[1]), a[2:])
	case spec.OpReturn:
		r.end(ir.OpRet, nil)
	case spec.OpReturnValue:
		r.end(ir.OpRet, r.values(a[:1]))
	case spec.OpAbortKHR:
		r.callNamed(callPrefix+"AbortKHR", ir.Void, r.arguments(a[1:], "s")...)
		fallthrough
	case spec.OpUnreachable:
		r.end(ir.OpUnreachable, nil)
	case spec.OpLoopMerge:
		r.loopControl(a[2:])
	case spec.OpSelectionMerge, spec.OpLoopControlINTEL, spec.OpLifetimeStart, spec.OpLifetimeStop,
		spec.OpCompositeConstructContinuedINTEL, spec.OpAliasDomainDeclINTEL, spec.OpAliasScopeDeclINTEL, spec.OpAliasScopeListDeclINTEL:
	case spec.OpAssumeTrueKHR:
		r.intrinsic("llvm.assume", ir.Void, r.expect(r.value(a[0]), ir.I1))
	case spec.OpFunctionCall:
		return r.Call(r.funcOf(a[0]), r.values(a[1:])...)
	case spec.OpFunctionPointerCallINTEL, spec.OpAsmCallINTEL:
		if len(a) == 0 {
			failf("it has no callee")
		}
		args := r.values(a)
		sig := r.types.Func(t, mapped(args[1:], f.Type)...)
		args[0] = f.CalleeAs(args[0], sig)
		v := r.Emit(ir.Inst{Op: ir.OpCall, Type: t, Aux: uint32(sig)}, args...)
		f.SetNote(v, &ir.Note{Call: &ir.CallSite{CallConv: ir.SPIRFunc}})
		return v
	case spec.OpExtInst, spec.OpExtInstWithForwardRefsKHR:
		return r.extended(in, t)
	default:
		return r.memory(in, t)
	}
	return ir.None
}

func (r *reader) end(op ir.Op, args []ir.Value, succs ...ir.Block) {
	r.Terminate(op, args, succs...)
	b := &r.F.Blocks[r.Block]
	r.insts, b.Insts = b.Insts[len(b.Insts):], slices.Clip(b.Insts)
	r.Block, r.Pos = ir.NoBlock, 0
}

func (r *reader) switchOn(selector ir.Value, otherwise ir.Block, cases []uint32) {
	t := r.F.Type(selector)
	if !t.IsInt() || t.IsVector() || t.Bits() > 64 {
		failf("a selector of type %s is not supported", r.types.String(t))
	}
	args, succs, n := []ir.Value{selector}, []ir.Block{otherwise}, (t.Bits()+31)/32
	for ; len(cases) > n; cases = cases[n+1:] {
		args = append(args, r.F.Const(t, uint64(cases[0])|uint64(cases[n-1])<<32))
		succs = append(succs, r.block(cases[n]))
	}
	if len(cases) > 0 {
		failf("a case has no block")
	}
	r.end(ir.OpSwitch, args, succs...)
}

func (r *reader) loopControl(words []uint32) {
	mask, unroll := words[0], 0
	switch {
	case mask&spec.LoopControlDontUnroll != 0:
		unroll = 1
	case mask&spec.LoopControlPartialCount != 0:
		// Its operand follows those of the lower bits.
		var before spec.Operands
		if before.Expand(spec.LoopControl, mask&(spec.LoopControlPartialCount-1)) && len(before)+1 < len(words) {
			unroll = int(min(words[len(before)+1], 1<<30))
		}
	case mask&spec.LoopControlUnroll != 0:
		unroll = -1
	}
	if len(r.unroll) == 0 {
		r.unroll = append(r.unroll, make([]int, len(r.F.Blocks))...)
	}
	r.unroll[r.Block] = unroll
}

func (r *reader) finishBody() {
	f := r.F
	if len(r.phis) > 0 {
		r.fillPhis()
	}
	for b := range r.unroll {
		for _, s := range f.Blocks[b].Succs {
			if int(s) <= b && r.unroll[s] != 0 {
				f.SetNote(f.Terminator(ir.Block(b)), &ir.Note{Unroll: r.unroll[s]})
			}
		}
	}
	if r.prologue != nil {
		f.Blocks[ir.Entry].Insts = append(r.prologue, f.Blocks[ir.Entry].Insts...)
	}
}

// fillPhis gives each phi an operand for each edge, where SPIR-V has one for each block.
func (r *reader) fillPhis() {
	f := r.F
	preds := make([][]ir.Block, len(f.Blocks))
	for b := range f.Blocks {
		for _, s := range f.Blocks[b].Succs {
			preds[s] = append(preds[s], ir.Block(b))
		}
	}
	r.incoming = append(r.incoming[:0], make([]uint32, len(f.Blocks))...)
	for _, r.at = range r.phis {
		in := r.inst(r.at)
		for pair := in.args; len(pair) >= 2; pair = pair[2:] {
			r.incoming[r.block(pair[1])] = pair[0]
		}
		phi := r.value(in.id)
		edges := preds[f.Inst(phi).Block]
		r.spend(len(edges))
		for _, pred := range edges {
			if r.incoming[pred] == 0 {
				failf("it has no value for one of the blocks that lead to it")
			}
			f.AddIncoming(phi, r.value(r.incoming[pred]), pred)
		}
		for pair := in.args; len(pair) >= 2; pair = pair[2:] {
			r.incoming[r.block(pair[1])] = 0
		}
	}
}
