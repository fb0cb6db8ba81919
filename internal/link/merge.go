package link

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A merger copies from several modules into a new one.
type merger struct {
	out     *ir.Module
	chosen  map[string]symbol
	copiers map[*ir.Module]*ir.Copier
	origins origins
	asked   bool // a copier may have more to do
	err     error
}

func merge(modules []*ir.Module) (*ir.Module, origins, error) {
	chosen, err := resolve(modules)
	if err != nil {
		return nil, nil, err
	}
	l := &merger{out: ir.NewModule(modules[0].Name), chosen: chosen, copiers: map[*ir.Module]*ir.Copier{}, origins: origins{}}
	for _, m := range modules {
		pinCalls(m)
		c := ir.NewCopier(m, l.out)
		c.KeepMeta, c.BindFunc = true, l.bindFunc
		c.BindGlobal = func(g *ir.GlobalVar) *ir.GlobalVar { return l.bindGlobal(globalSymbol(m, g)) }
		l.copiers[m] = c
	}
	for _, m := range modules {
		l.copyExports(m)
	}
	l.joinLists(modules)
	l.joinMeta(modules)
	for l.asked = true; l.asked; {
		l.asked = false
		for _, m := range modules {
			l.copiers[m].Finish()
		}
	}
	if l.err != nil {
		return nil, nil, l.err
	}
	for f := range bodies(l.out) {
		placeSymbols(f)
	}
	return l.out, l.origins, nil
}

func (l *merger) fail(format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
}

// standIn returns the symbol that s is bound to, which may be s.
func (l *merger) standIn(s symbol) symbol {
	if s.isVisible() {
		return l.chosen[s.Name]
	}
	return s
}

// copyExports copies the symbols of m that are kept whether or not they are used.
func (l *merger) copyExports(m *ir.Module) {
	for s := range symbolsOf(m) {
		switch {
		case l.standIn(s) != s:
		case s.fn != nil && (s.isKernel() || s.isVisible() && s.strength() >= weak):
			l.copiers[m].Func(s.fn)
		case s.isVisible() && s.strength() >= weak:
			l.copiers[m].Global(s.global)
		}
	}
}

func (l *merger) bindFunc(f *ir.Func) *ir.Func {
	l.asked = true
	c := l.copiers[f.Module]
	to := l.standIn(funcSymbol(f))
	if to.fn == f {
		g := l.out.NewFunc(f.Name, c.Type(f.Sig))
		c.Define(g, f)
		l.origins[&g.Symbol] = f.Module.Name
		return g
	}
	g := l.copiers[to.module].Func(to.fn)
	if c.Type(f.Sig) != g.Sig && !l.canCall(f, g) {
		l.fail("the function %s has type %s in %s, but %s in %s",
			f.Name, f.Module.Types.String(f.Sig), f.Module.Name, to.module.Types.String(to.fn.Sig), to.module.Name)
	}
	l.checkSpaces(funcSymbol(f), to)
	return g
}

// canCall reports whether the calls of f, of another module, can be made calls of g.
func (l *merger) canCall(f, g *ir.Func) bool {
	c := l.copiers[f.Module]
	from := conventionOfFunc(f)
	from.result = slot{c.Type(from.result.t), c.Type(from.result.memory)}
	for i, s := range from.params {
		from.params[i] = slot{c.Type(s.t), c.Type(s.memory)}
	}
	m := matcher{&l.out.Types, l.chosen[f.Name].isDecl() && mayBeBuiltin(funcSymbol(f))}
	_, ok := m.match(from, conventionOfFunc(g))
	return ok
}

func (l *merger) bindGlobal(s symbol) *ir.GlobalVar {
	l.asked = true
	to := l.standIn(s)
	c := l.copiers[to.module]
	if to != s {
		l.checkSpaces(s, to)
		return c.Global(to.global)
	}
	g := l.out.NewGlobal(s.Name, c.Type(s.global.Type), s.Space)
	if s.isList() {
		g.Linkage, g.Meta.Section = ir.Appending, s.Meta.Section // joinLists fills it
	} else {
		c.DefineGlobal(g, s.global)
	}
	l.origins[&g.Symbol] = s.module.Name
	return g
}

func (l *merger) checkSpaces(s, to symbol) {
	if s.Space != to.Space && (s.fn != nil || !isShared(s.Space) || !isShared(to.Space)) {
		l.fail("the %s %s is in address space %d in %s, but %d in %s", s.kind(), s.Name, s.Space, s.module.Name, to.Space, to.module.Name)
	}
}

// isShared reports whether s is one of the two spaces of the memory that all work-items see.
func isShared(s ir.Space) bool { return s == ir.Global || s == ir.Constant }

// maxListLen bounds the lists that are joined, since a few bytes declare one of any length.
const maxListLen = 1 << 20

// joinLists joins the arrays with appending linkage, such as llvm.used.
func (l *merger) joinLists(modules []*ir.Module) {
	members := map[*ir.GlobalVar][]ir.Value{}
	var lists []*ir.GlobalVar
	for _, m := range modules {
		c := l.copiers[m]
		for s := range symbolsOf(m) {
			if !s.isList() || !s.isVisible() {
				continue
			}
			list, info := c.Global(s.global), m.Types.Info(s.global.Type)
			if _, ok := members[list]; !ok {
				lists, members[list] = append(lists, list), nil
			}
			if c.Type(info.Elem) != l.out.Types.Info(list.Type).Elem || info.Len > maxListLen {
				l.fail("%s: the list %s cannot be joined: its members differ in type, or are over the limit of %d", m.Name, s.Name, maxListLen)
				return
			}
			init := c.Constant(s.global.Init)
			for i := range info.Len {
				members[list] = append(members[list], l.out.Data.Member(init, i))
			}
		}
	}
	for _, list := range lists {
		list.Type = l.out.Types.Array(l.out.Types.Info(list.Type).Elem, int64(len(members[list])))
		list.Init = l.out.Data.Aggregate(list.Type, members[list]...)
	}
}

// joinMeta joins what the modules say of themselves. Where only one can hold, the first does.
func (l *merger) joinMeta(modules []*ir.Module) {
	out := &l.out.Meta
	comdats, flags, lists := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, m := range modules {
		l.out.Triple, l.out.DataLayout = cmp.Or(l.out.Triple, m.Triple), cmp.Or(l.out.DataLayout, m.DataLayout)
		out.SourceFile, out.Asm = cmp.Or(out.SourceFile, m.Meta.SourceFile), append(out.Asm, m.Meta.Asm...)
		out.Comdats = append(out.Comdats, slices.DeleteFunc(m.Meta.Comdats, func(c ir.Comdat) bool { return seen(comdats, c.Name) })...)
		for _, named := range m.Meta.Named {
			i, ok := lists[named.Name]
			if !ok {
				i, out.Named = len(out.Named), append(out.Named, ir.NamedMD{Name: named.Name})
				lists[named.Name] = i
			}
			for _, id := range named.Nodes {
				if named.Name != "llvm.module.flags" || !seen(flags, m.Meta.Operand(id, 1).Text) {
					out.Named[i].Nodes = append(out.Named[i].Nodes, l.copiers[m].Metadata(id))
				}
			}
		}
	}
}

// seen adds key to set, and reports whether it was there.
func seen(set map[string]bool, key string) bool {
	was := set[key]
	set[key] = true
	return was
}
