package parse

import (
	"math/bits"
	"slices"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/tree"
	"github.com/weftcompute/weft/internal/clc/types"
)

// builtinFunction stands for the type of a builtin's name, which has many.
var builtinFunction = types.Type{Kind: types.Func, Detail: &types.Detail{}}

// functionName returns an identifier that is a function's, or undeclared. A function can
// only be called, so the node goes no further than call; its Bits are the name.
func (p *parser) functionName(t pp.Token, declared bool) *tree.Expr {
	typ := builtinFunction
	if name := p.Text(t.Name); declared {
		typ = p.lookup(t.Name).Type
	} else if e := p.special(name, t.Pos); e != nil {
		return e
	} else if signature.Overloads(name) == nil {
		p.refuseFeature(t)
		if p.tok.Kind == pp.Ident {
			p.Fail(t.Pos, "unknown type name '%s'", name)
		}
		p.Fail(t.Pos, "use of undeclared %s '%s'", pick(p.tok.Kind == pp.LParen, "function", "identifier"), name)
	}
	return p.constant(typ, uint64(t.Name), t.Pos)
}

func (p *parser) call(callee *tree.Expr) *tree.Expr {
	if callee.Type.Kind != types.Func {
		p.Fail(p.tok.Pos, "called object type '%v' is not a function", callee.Type)
	}
	name, args := pp.Name(callee.Bits), p.arguments()
	declared := p.names[name].linked
	if declared != nil && declared.Kind != tree.Function {
		declared = nil
	}
	var builtins []signature.Signature
	if b := &p.names[name]; !b.isOwn { // it is slower to learn that there are none than to find them
		builtins = signature.Overloads(p.Text(name))
		b.isOwn = builtins == nil
	}
	return p.callOf(p.resolve(p.Text(name), declared, builtins, args, callee.Pos), args, callee.Pos)
}

// callOf converts the arguments, and calls s.
func (p *parser) callOf(s *tree.Symbol, args []*tree.Expr, pos pp.Pos) *tree.Expr {
	params := s.Type.Params
	if len(args) < len(params) || len(args) > len(params) && !s.Type.Variadic {
		p.Fail(pos, "too %s arguments to '%s': expected %d, have %d", pick(len(args) < len(params), "few", "many"), s.Name, len(params), len(args))
	}
	for i, x := range args {
		switch t := x.Type; {
		case i < len(params):
			args[i] = p.assigned(x, params[i], "passing")
		case t.IsNumber():
			args[i] = p.convert(x, pick(t.IsFloat(), types.Of(types.Double), promotion(t)))
		case !t.IsVector() && t.Kind != types.Pointer:
			p.Fail(x.Pos, "cannot pass '%v' to '%s'", t, s.Name)
		}
	}
	p.needComplete(s.Type.Elem, pos)
	e := p.list(p.expr(tree.Call, s.Type.Elem, pos), args)
	e.Sym = s
	return e
}

// A rank says how well an argument suits a parameter, in clang's order. Less is better.
type rank uint8

// A pointer's rank goes up by one for each qualifier that it gains, the generic space among them.
const (
	exact        rank = 0
	promotes     rank = 4
	converts     rank = 5
	toBool       rank = 9 // from a pointer
	widens       rank = 10
	incompatible rank = 11
	unfit        rank = 12
)

func rankOf(x *tree.Expr, to types.Type) rank {
	switch from := x.Type; {
	case from.Kind == types.Pointer && to.Kind == types.Pointer && to.Elem.Space.Contains(from.Elem.Space):
		a, b := from.Elem, to.Elem
		gained := rank(bits.OnesCount8(uint8(b.Qual&^a.Qual))) + pick[rank](a.Space != b.Space, 1, 0)
		switch {
		case a.Qual&^b.Qual&^types.Atomic != 0:
		case types.Compatible(a, b):
			return exact + gained
		case b.Kind == types.Void || a.Kind == types.Void:
			return converts + min(gained, 3)
		}
		return incompatible
	case isNull(x) && (to.Kind == types.Pointer || to.Kind == types.Event):
		return converts
	case from.Kind == types.Pointer:
		return pick(to.Kind == types.Bool, toBool, unfit)
	case from.Kind == to.Kind && from.Lanes == to.Lanes && from.Detail == to.Detail:
		return exact
	case !from.IsNumber() || !to.IsNumeric():
		return unfit
	case to.IsVector():
		return widens
	case to == promotion(from), from.Kind == types.Float && to.Kind == types.Double:
		return promotes
	}
	return converts
}

// A candidate is an overload that the arguments can be passed to.
type candidate struct {
	declared *tree.Symbol // or else
	builtin  *signature.Signature
	ranks    []rank
	worst    rank
}

// beats reports whether c suits no argument worse than d does, and one better.
func (c *candidate) beats(d *candidate) bool {
	if (c.worst == incompatible) != (d.worst == incompatible) {
		return d.worst == incompatible
	}
	better := c.declared != nil && d.declared == nil // a program's own function hides a builtin
	for i, r := range c.ranks {
		if r > d.ranks[i] {
			return false
		}
		better = better || r < d.ranks[i]
	}
	return better
}

// resolve chooses among the declared functions of a name, and the builtins.
func (p *parser) resolve(name string, declared *tree.Symbol, builtins []signature.Signature, args []*tree.Expr, pos pp.Pos) *tree.Symbol {
	if declared != nil && declared.Next == nil && builtins == nil {
		return declared
	}
	p.candidates, p.ranks = p.candidates[:0], p.ranks[:0]
	for s := declared; s != nil; s = s.Next {
		if len(s.Type.Params) == len(args) && p.consider(candidate{declared: s}, args) {
			return s
		}
	}
	for i := range builtins {
		if sig := &builtins[i]; fits(sig, args) && p.consider(candidate{builtin: sig}, args) {
			return p.builtin(name, sig)
		}
	}
	if len(p.candidates) == 0 {
		p.Fail(pos, "no matching function for call to '%s' with arguments (%s)", name, typesOf(args))
	}
	best := &p.candidates[0]
	for i := range p.candidates {
		if c := &p.candidates[i]; c.beats(best) {
			best = c
		}
	}
	for i := range p.candidates {
		if c := &p.candidates[i]; c != best && !best.beats(c) {
			// A function that is not overloadable would be the only one of its name in plain C.
			if plain := slices.IndexFunc(p.candidates, func(c candidate) bool { return c.declared != nil && !c.declared.Overload }); plain >= 0 {
				return p.candidates[plain].declared
			}
			p.Fail(pos, "call to '%s' with arguments (%s) is ambiguous", name, typesOf(args))
		}
	}
	if best.declared != nil {
		return best.declared
	}
	return p.builtin(name, best.builtin)
}

// fits is a quick test that most overloads fail: a vector converts to nothing else. A scalar
// could widen to a vector, but a builtin whose arguments are all numbers has a scalar form too.
func fits(sig *signature.Signature, args []*tree.Expr) bool {
	if len(sig.Params) != len(args) {
		return false
	}
	for i, x := range args {
		if param := &sig.Params[i]; x.Type.IsVector() && (param.Lanes != x.Type.Lanes || types.Kind(param.Scalar) != x.Type.Kind) {
			return false
		}
	}
	return true
}

// consider adds c to the candidates if the arguments can be passed to it, and reports whether they match exactly.
func (p *parser) consider(c candidate, args []*tree.Expr) bool {
	base := len(p.ranks)
	for i, x := range args {
		var r rank
		if c.declared != nil {
			r = rankOf(x, c.declared.Type.Params[i])
		} else {
			r = rankOf(x, p.builtinType(c.builtin.Params[i], &p.pointee))
		}
		if r == unfit {
			p.ranks = p.ranks[:base]
			return false
		}
		p.ranks, c.worst = append(p.ranks, r), max(c.worst, r)
	}
	c.ranks = p.ranks[base:]
	p.candidates = append(p.candidates, c)
	return c.worst == exact
}

func typesOf(args []*tree.Expr) string {
	list := make([]types.Type, len(args))
	for i, x := range args {
		list[i] = x.Type
	}
	return types.List(list)
}

// builtinType translates t. A pointer keeps its pointee in room, or in new memory if that is nil.
func (p *parser) builtinType(t signature.Type, room *types.Detail) types.Type {
	u := types.Type{Kind: types.Kind(t.Scalar), Lanes: pick(t.Lanes > 1, t.Lanes, 0)}
	switch {
	case t.Scalar == signature.MemoryOrder || t.Scalar == signature.MemoryScope:
		u, _ = p.predeclaredType(t.Scalar.String())
		return u
	case !t.Pointer:
		return u
	case room == nil:
		room = p.detail(types.Detail{})
	}
	u.Qual = pick(t.Const, types.Const, 0) | pick(t.Volatile, types.Volatile, 0) | pick(t.Atomic, types.Atomic, 0)
	u.Space = types.Private + types.Space(t.Space)
	room.Elem = u
	return types.Type{Kind: types.Pointer, Detail: room}
}

// builtin returns the declaration of an overload.
func (p *parser) builtin(name string, sig *signature.Signature) *tree.Symbol {
	s := p.builtins[sig]
	if s == nil {
		params := make([]types.Type, len(sig.Params))
		for i, t := range sig.Params {
			params[i] = p.builtinType(t, nil)
		}
		s = p.external(name, p.builtinType(sig.Result, nil), params...)
		if s.Link = signature.Mangle(name, sig.Params); p.builtins == nil {
			p.builtins = map[*signature.Signature]*tree.Symbol{}
		}
		p.builtins[sig] = s
	}
	return s
}

// external declares a function that weft provides.
func (p *parser) external(name string, result types.Type, params ...types.Type) *tree.Symbol {
	fn := p.detail(types.Detail{Elem: result, Params: params})
	return p.symbol(tree.Function, name, types.Type{Kind: types.Func, Detail: fn}, p.tok.Pos)
}
