package randkernel

import "fmt"

// chooseSubGroups returns the kernel's attribute. Devices differ in their default size, so it asks for one.
func (g *generator) chooseSubGroups() string {
	if g.subGroups = g.group > 0 && g.oneIn(3); !g.subGroups {
		return ""
	}
	return fmt.Sprintf("__attribute__((intel_reqd_sub_group_size(%d)))\n", pick(g, 8, 16, 32))
}

// meet calls a function of sub-groups, for whichever lanes are active.
func (g *generator) meet() {
	if len(g.counters) > 0 {
		g.confine() // who meets on the way out of a loop is not defined
	}
	t := typ{g.anyScalar(), 1}
	x, ops := g.expr(t, 1, g.oneIn(8)), []string{"add", "mul", "min", "max", "and", "or", "xor"}
	if t.isFloat() {
		ops = ops[:2]
	}
	x = fmt.Sprintf("(%v)(%s)", t, x)
	var call string
	switch n := g.rand.IntN(8); {
	case n < 3:
		call = fmt.Sprintf("sub_group_non_uniform_%s_%s(%s)", pick(g, "reduce", "scan_inclusive", "scan_exclusive"), pick(g, ops...), x)
	case n == 3:
		call = fmt.Sprintf("sub_group_clustered_reduce_%s(%s, %d)", pick(g, ops...), x, pick(g, 1, 2, 4, 8))
	case n == 4:
		call = fmt.Sprintf("sub_group_broadcast_first(%s)", x)
	case n == 5:
		call = fmt.Sprintf("sub_group_shuffle(%s, active_lane(%s))", x, g.word(1, g.oneIn(2)))
	default:
		t = typ{u32, 1}
		cond := fmt.Sprintf("(%s) ? 1 : 0", g.cond(1, g.oneIn(4)))
		call = pick(g, "sub_group_ballot("+cond+").x", "sub_group_non_uniform_all("+cond+")", "sub_group_elect()",
			"get_sub_group_id() * 99 + get_sub_group_local_id() * get_sub_group_size()")
	}
	v, result := g.target(false), variable{name: g.name("r"), typ: t}
	g.line("{ %v %s = %s;", t, result.name, call)
	g.observe(result)
	if v.lanes == 1 {
		g.line("%s = %s;", v.name, g.convert(v.typ, t, result.name))
	}
	g.line("}")
}

// subGroupPrelude has the last active lane at or below n, or else the first.
const subGroupPrelude = `uint active_lane(uint n) {
  uint active = sub_group_ballot(1).x, below = active & 0xffffffffu >> (n & 31);
  return below ? 31 - clz(below) : ctz(active);
}
`
