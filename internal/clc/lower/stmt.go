package lower

import (
	"slices"

	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// function is the state of the function being lowered. Builder.Block is
// ir.NoBlock where control cannot reach, and statements there are left out.
type function struct {
	ir.Builder
	result  types.Type
	allocas []ir.Value
	targets []label // by tree.Target
	update  update  // the innermost
}

// A label is a block that is made when something first leads to it. Until then
// it is zero, which is no loss since nothing leads to the entry.
type label struct{ block ir.Block }

func (l *lowerer) live() bool { return l.Block != ir.NoBlock }

func (l *lowerer) blockOf(to *label) ir.Block {
	if to.block == 0 {
		to.block = l.F.NewBlock()
	}
	return to.block
}

// target returns the label of t. The pointer is good until the next call.
func (l *lowerer) target(t tree.Target) *label {
	if missing := int(t) + 1 - len(l.targets); missing > 0 {
		l.targets = append(l.targets, make([]label, missing)...)
	}
	return &l.targets[t]
}

func (l *lowerer) start(b ir.Block) {
	if cap(l.instRoom) < 32 {
		l.instRoom = make([]ir.Value, 0, 256)
	}
	l.Block, l.F.Blocks[b].Insts = b, l.instRoom
}

// end finishes the current block.
func (l *lowerer) end(op ir.Op, args []ir.Value, succs ...ir.Block) ir.Value {
	n := len(succs)
	if len(l.succRoom) < n {
		l.succRoom = make([]ir.Block, max(n, 64))
	}
	b := &l.F.Blocks[l.Block]
	b.Succs, l.succRoom = l.succRoom[:0:n], l.succRoom[n:]
	v := l.Terminate(op, args, succs...)
	b.Insts, l.instRoom = slices.Clip(b.Insts), b.Insts[len(b.Insts):]
	l.Block = ir.NoBlock
	return v
}

// revive starts a block that nothing leads to, if there is no current one.
func (l *lowerer) revive() {
	if !l.live() {
		l.start(l.F.NewBlock())
	}
}

func (l *lowerer) jump(to *label) ir.Value {
	if !l.live() {
		return ir.None
	}
	return l.end(ir.OpBr, nil, l.blockOf(to))
}

// join goes on at a label that no later jump leads to.
func (l *lowerer) join(at *label) {
	if at.block != 0 {
		l.jump(at)
		l.start(at.block)
	}
}

// branch goes to one of two labels, by the bool cond. Only one that can be reached gets a block.
func (l *lowerer) branch(cond *tree.Expr, yes, no *label) {
	switch {
	case !l.live():
	case cond.Kind == tree.And, cond.Kind == tree.Or:
		var second label
		if cond.Kind == tree.And {
			l.branch(cond.X, &second, no)
		} else {
			l.branch(cond.X, yes, &second)
		}
		l.join(&second)
		l.branch(cond.Y, yes, no)
	case cond.Kind == tree.Arith && cond.Op == ir.OpXor && cond.Y.Kind == tree.Const && cond.Y.Bits == 1:
		l.branch(cond.X, no, yes)
	default:
		l.branchOn(l.value(cond), yes, no)
	}
}

func (l *lowerer) branchOn(cond ir.Value, yes, no *label) {
	switch bits, known := l.F.ConstBits(cond); {
	case !known:
		l.end(ir.OpCondBr, []ir.Value{cond}, l.blockOf(yes), l.blockOf(no))
	case bits != 0:
		l.jump(yes)
	default:
		l.jump(no)
	}
}

// stmt lowers a list of statements.
func (l *lowerer) stmt(s *tree.Stmt) {
	for ; s != nil; s = s.Next {
		if !l.live() && !s.Entered {
			continue
		}
		switch l.at(s.Pos); s.Kind {
		case tree.Sequence:
			l.stmt(s.Body)
		case tree.Evaluate:
			l.discard(s.X)
		case tree.Declare:
			l.initialise(s.Sym)
		case tree.If:
			var yes, no, done label
			l.branch(s.X, &yes, &no)
			l.join(&yes)
			if l.stmt(s.Body); s.Else != nil {
				l.jump(&done)
			}
			l.join(&no)
			l.stmt(s.Else)
			l.join(&done)
		case tree.Loop, tree.DoLoop:
			l.loop(s)
		case tree.Switch:
			l.switchStmt(s)
		case tree.Label:
			l.blockOf(l.target(s.Target))
			l.join(l.target(s.Target))
		case tree.Goto:
			l.jump(l.target(s.Target))
		case tree.Return:
			l.ret(s.X)
		}
	}
}

func (l *lowerer) loop(s *tree.Stmt) {
	var head, body, done label
	l.stmt(s.Init)
	if s.Kind == tree.Loop || !isFalse(s.X) { // a macro's do { } while (0) is no loop
		l.blockOf(&head)
		l.join(&head)
	}
	if s.Kind == tree.Loop && s.X != nil {
		l.branch(s.X, &body, &done)
		l.join(&body)
	}
	if end := l.target(s.Target); end.block == 0 {
		*end = done // so that break leads straight there
	}
	l.stmt(s.Body)
	l.join(l.target(s.Target + 1))
	if s.Step != nil && l.live() {
		l.discard(s.Step)
	}
	if head.block != 0 {
		if s.Kind == tree.DoLoop {
			l.branch(s.X, &body, &done)
			l.join(&body)
		}
		l.at(s.Pos)
		if back := l.jump(&head); back != ir.None && s.Unroll != 0 {
			l.F.SetNote(back, &ir.Note{Unroll: int(s.Unroll)})
		}
	}
	if done != *l.target(s.Target) {
		l.join(&done)
	}
	l.join(l.target(s.Target))
}

func isFalse(cond *tree.Expr) bool { return cond.Kind == tree.Const && cond.Bits == 0 }

func (l *lowerer) switchStmt(s *tree.Stmt) {
	if l.live() {
		l.dispatch(l.value(s.X), s.Cases)
	}
	l.stmt(s.Body)
	l.join(l.target(s.Target))
}

func (l *lowerer) dispatch(x ir.Value, cases *tree.Cases) {
	t := l.F.Type(x)
	args := append(make([]ir.Value, 0, 1+len(cases.List)), x)
	succs := make([]ir.Block, 1, 1+len(cases.List))
	for _, c := range cases.List {
		if c.Low == c.High {
			args, succs = append(args, l.F.Const(t, c.Low)), append(succs, l.blockOf(l.target(c.Target)))
			continue
		}
		var outside label
		inside := l.Cmp(ir.ULE, l.Binary(ir.OpSub, x, l.F.Const(t, c.Low)), l.F.Const(t, c.High-c.Low))
		l.end(ir.OpCondBr, []ir.Value{inside}, l.blockOf(l.target(c.Target)), l.blockOf(&outside))
		l.join(&outside)
	}
	succs[0] = l.blockOf(l.target(cases.Default))
	l.end(ir.OpSwitch, args, succs...)
}

// ret returns x. Without one, a function that has a result gives zero.
func (l *lowerer) ret(x *tree.Expr) {
	var result []ir.Value
	switch {
	case l.result.Kind == types.Void:
		if x != nil {
			l.value(x)
		}
	case l.result.IsAggregate():
		if x != nil {
			l.into(x, place{ptr: l.F.Params[0].Value, align: l.result.Align()})
		}
	case x == nil:
		result = []ir.Value{l.F.Zero(l.F.Result())}
	default:
		result = []ir.Value{l.value(x)}
	}
	l.end(ir.OpRet, result)
}
