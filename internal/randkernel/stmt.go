package randkernel

import (
	"fmt"
	"strings"
)

type variable struct {
	name string
	typ
	uniform  bool // the same for all of a work-group
	writable bool
}

var recordFields = []variable{
	{name: "rec.b", typ: typ{u8, 1}}, {name: "rec.s", typ: typ{i16, 1}},
	{name: "rec.f", typ: typ{f32, 1}}, {name: "rec.l", typ: typ{u64, 1}},
}

// atomics give the same result in any order, as long as each counter sees one kind.
var atomics = []string{"add", "sub", "min", "max", "and", "or", "xor"}

type helper struct {
	name   string
	result typ
	params []typ // before the generic pointer
}

// A scope is what a statement may use and do. Nested statements get a copy.
type scope struct {
	inKernel  bool
	vars      []variable
	counters  []string // of the loops around, each from 0 to maxTrips
	arrayType typ
	result    typ // of a helper
	depth     int

	// together holds where all of a work-group arrives as one, so that a
	// barrier may stand there and a uniform variable be assigned.
	together bool

	// Where a work-item may go by itself without passing a barrier by.
	mayBreak, mayContinue, mayReturn bool
	labels                           []string

	mayMeet bool // the lanes that are active here are the same on every device
	tally   bool // atomics may go to the local counters
}

func (g *generator) kernel() {
	for range g.rand.IntN(3) {
		g.helper()
	}
	g.scope = scope{inKernel: true, together: true, mayMeet: g.subGroups, arrayType: typ{g.anyScalar(), 1}}
	g.ids()
	g.declare(4+g.rand.IntN(4), 2)
	g.line("uint words[8] = {1, 2, 3, item};")
	g.line("%v array[8];", g.arrayType)
	g.line("for (int i = 0; i < 8; i++) array[i] = in_%v[item + i];", g.arrayType)
	g.line("record rec = {item, {4, 5, 6, x}, y, scale, 9};")

	g.budget = 3 + g.rand.IntN(10)
	for g.budget > 0 {
		g.stmt()
	}
	g.together, g.mayReturn, g.budget = false, true, 1+g.rand.IntN(8)
	for g.budget > 0 {
		g.stmt()
	}

	for _, v := range g.vars {
		if v.writable {
			g.observe(v)
		}
	}
	for _, field := range recordFields {
		g.observe(field)
	}
	g.line("for (int i = 0; i < 8; i++) hash = hash * 31 + words[i] + rec.i[i & 3] + %s;", bitsOf(g.arrayType, "array[i]"))
	g.storeHash()
}

// ids declares what the kernel knows of its launch.
func (g *generator) ids() {
	id := typ{pick(g, i32, i32, u32, u64), 1}
	for d, name := range []string{"x", "y", "z"} {
		if g.grid.Offset == [3]int{} {
			g.line("%v %s = get_global_id(%d);", id, name, d)
		} else {
			g.line("%v %s = get_global_id(%d) - get_global_offset(%[3]d);", id, name, d)
		}
	}
	g.line("%v item = %s;", id, []string{"x", "y * get_global_size(0) + x", "(z * get_global_size(1) + y) * get_global_size(0) + x"}[g.grid.Dims-1])
	g.line("ulong hash = get_global_id(0) + get_work_dim();")
	g.vars = []variable{
		{name: "x", typ: id}, {name: "y", typ: id}, {name: "item", typ: id},
		{name: "stride", typ: typ{i32, 1}, uniform: true}, {name: "tiny", typ: typ{i8, 1}, uniform: true},
		{name: "scale", typ: typ{f32, 1}, uniform: true}, {name: "salt", typ: typ{u32, 4}, uniform: true},
		pick(g, variable{name: "set.s", typ: typ{i16, 1}, uniform: true}, variable{name: "set.l", typ: typ{i64, 1}, uniform: true}),
		{name: "same[item]", typ: typ{u32, 1}, uniform: true}, // which no compiler can tell
	}
	if g.group == 0 {
		return
	}
	g.line("int lid = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);")
	g.line("uint group = %s + get_group_id(1) * get_num_groups(0);", pick(g, "get_group_id(0)", "x / get_local_size(0)"))
	g.line("local ulong shared[%d];", g.group)
	g.line("local uint tally[4];")
	g.line("slots[lid] = item;")
	g.vars = append(g.vars,
		variable{name: "lid", typ: typ{i32, 1}}, variable{name: "group", typ: typ{u32, 1}, uniform: true},
		variable{name: "slots[lid]", typ: typ{u32, 1}, writable: true})
}

func (g *generator) declare(varying, uniform int) {
	for i := range varying + uniform {
		v := variable{name: g.name("v"), typ: g.anyType(), uniform: i < uniform, writable: true}
		init := g.leaf(v.typ, v.uniform)
		if g.inKernel && !v.uniform && v.lanes == 1 {
			init = fmt.Sprintf("in_%v[%s]", v.typ, g.index(0, false))
		}
		g.line("%v %s = %s;", v.typ, v.name, init)
		g.vars = append(g.vars, v)
	}
}

func (g *generator) helper() {
	h := helper{name: g.name("helper"), result: g.anyType()}
	g.scope = scope{mayReturn: true, result: h.result, vars: []variable{{name: "p[0]", typ: typ{u32, 1}, writable: true}}}
	var params strings.Builder
	for range 1 + g.rand.IntN(3) {
		v := variable{name: g.name("a"), typ: g.anyType(), writable: true}
		h.params, g.vars = append(h.params, v.typ), append(g.vars, v)
		fmt.Fprintf(&params, "%v %s, ", v.typ, v.name)
	}
	g.line("ulong hash = *p;")
	g.declare(1, 0)
	for g.budget, g.depth = 1+g.rand.IntN(4), 1; g.budget > 0; {
		g.stmt()
	}
	g.line("*p += hash;")
	g.line("return %s;", g.expr(h.result, 2, false))
	fmt.Fprintf(&g.helpersText, "%v %s(%suint *p)\n{\n%s}\n", h.result, h.name, params.String(), g.text.String())
	g.text.Reset()
	g.helpers = append(g.helpers, h)
}

// block writes a few statements, in a scope that enter may change.
func (g *generator) block(enter func()) {
	outer := g.scope
	g.indent++
	g.depth++
	enter()
	for n := 1 + g.rand.IntN(3); n > 0; n-- {
		if g.stmt(); g.budget <= 0 {
			break
		}
	}
	g.indent--
	g.scope = outer
}

func (g *generator) diverge() { g.together, g.mayMeet = false, false }

func (g *generator) stmt() {
	g.budget--
	if g.budget > 0 && g.depth < 4 && g.rand.IntN(5) < 2 {
		pick(g, g.branch, g.branch, g.branch, g.loop, g.loop, g.loop, g.choice, g.skip, g.tangle)()
		return
	}
	switch n := g.rand.IntN(12); {
	case g.mayMeet && g.oneIn(2):
		g.meet()
	case n <= 2 && g.together && g.group > 0:
		pick(g, g.exchange, g.exchange, g.exchange, g.count)()
	case n <= 3 && g.depth > 0:
		g.leave()
	case n <= 7 && g.inKernel:
		pick(g, g.store, g.store, g.assignPrivate, g.assignPrivate, g.call, g.atomic)()
	default:
		g.assign()
	}
}

// target returns a variable that may be assigned here.
func (g *generator) target(mayBeUniform bool) variable {
	for {
		if v := pick(g, g.vars...); v.writable && (!v.uniform || mayBeUniform && g.together) {
			return v
		}
	}
}

func (g *generator) assign() {
	v := g.target(true)
	if v.lanes > 1 && g.oneIn(3) {
		v.name, v.typ = v.name+".s"+g.swizzle(v.typ, 1), v.elem()
	}
	g.line("%s = %s;", v.name, g.expr(v.typ, 1+g.rand.IntN(3), v.uniform || g.oneIn(8)))
	if g.oneIn(2) {
		g.observe(v)
	}
}

func (g *generator) observe(v variable) {
	for lane := range v.lanes {
		x := v.name
		if v.lanes > 1 {
			x = fmt.Sprintf("%s.s%d", x, lane)
		}
		g.line("hash = hash * 31 + %s;", bitsOf(v.typ, x))
	}
}

func bitsOf(t typ, x string) string {
	if t.isFloat() {
		return fmt.Sprintf("%v_bits(%s)", t.elem(), x)
	}
	return x
}

func (g *generator) assignPrivate() {
	if g.oneIn(6) {
		g.line("rec = turn(rec, %s & 0xff);", g.word(1, false))
		return
	}
	t, place := g.private(1)
	g.line("%s = %s;", place, g.expr(t, 2, false))
}

// reserve returns the start of a part of an output that nothing else uses.
func (g *generator) reserve(s scalar, n int) int {
	g.outputLen[s] += n
	return g.outputLen[s] - n
}

func (g *generator) storeHash() { g.line("out_ulong[%d + item] = hash;", g.reserve(u64, g.items)) }

func (g *generator) store() {
	t := g.anyType()
	x := g.expr(t, 2, g.oneIn(8))
	if t.isFloat() { // no NaN may be seen
		x = fmt.Sprintf("(fmax(%s, (%v)-1e30f) + (%[2]v)0)", x, t.elem())
	}
	out := "out_" + t.elem().String()
	place, span := g.ownPlace()
	base := g.reserve(t.scalar, span*t.lanes)
	switch {
	case t.lanes > 1:
		g.line("vstore%d(%s, %s, %s + %d);", t.lanes, x, place, out, base)
	case g.oneIn(6):
		g.line("if ((uint)item >= %du) (%s + %d)[(uint)item - %[1]du] = %[4]s;", 1+g.rand.IntN(9), out, base, x)
	case g.oneIn(8):
		g.line("if (item == %d) %s[%d] = %s;", g.rand.IntN(g.items), out, base, x)
	case !t.isFloat() && g.oneIn(3):
		g.line("%s[%d + %s] ^= %s;", out, base, place, x)
	default:
		g.line("%s[%d + %s] = %s;", out, base, place, x)
	}
}

func (g *generator) call() {
	if len(g.helpers) == 0 {
		g.assign()
		return
	}
	h, v := pick(g, g.helpers...), g.target(false)
	var args []string
	for _, t := range h.params {
		args = append(args, g.expr(t, 1, false))
	}
	p := g.pointer()
	if g.oneIn(2) {
		p = fmt.Sprintf("%s ? (uint *)%s : (uint *)%s", g.cond(1, g.oneIn(3)), p, g.pointer())
	}
	result := variable{name: g.name("r"), typ: h.result}
	g.line("{ %v %s = %s(%s, %s);", h.result, result.name, h.name, strings.Join(args, ", "), p)
	g.observe(result)
	if v.lanes == result.lanes {
		g.line("%s = %s;", v.name, g.convert(v.typ, result.typ, result.name))
	}
	g.line("}")
}

// pointer returns the address of a uint that is the work-item's own.
func (g *generator) pointer() string {
	switch n := g.rand.IntN(3); {
	case n == 0 && g.group > 0:
		return "&slots[lid]"
	case n == 1:
		return fmt.Sprintf("&out_uint[%d + item]", g.reserve(u32, g.items))
	}
	return "&words[" + g.word(1, g.oneIn(2)) + " & 7]"
}

func (g *generator) atomic() {
	if g.tally {
		g.line("atomic_add(&tally[%s & 3], %s);", g.word(1, g.oneIn(2)), g.word(1, false))
		return
	}
	op := g.rand.IntN(len(atomics))
	g.line("atomic_%s(&counters[%d + (%s & 7)], %s);", atomics[op], op*arrayLen, g.word(1, g.oneIn(2)), g.word(2, g.oneIn(4)))
}

func (g *generator) barrier() { g.line("barrier(CLK_LOCAL_MEM_FENCE);") }

// exchange passes values between the work-items of a group.
func (g *generator) exchange() {
	v := g.target(true)
	shared := fmt.Sprintf("((local %v *)shared)", v.elem())
	g.line("%s[lid] = %s;", shared, g.expr(v.elem(), 1, false))
	g.barrier()
	from := fmt.Sprintf("%s %% %d", g.word(1, v.uniform), g.group)
	if !v.uniform {
		from = pick(g, from, fmt.Sprintf("(lid + 1) %% %d", g.group), fmt.Sprint(g.group-1, " - lid"), "max(lid - 2, 0)", "lid / 2", "0")
	}
	g.line("%s = (%v)(%s[%s]);", v.name, v.typ, shared, from)
	g.barrier()
}

// count lets a group add to counters in local memory, and reads the sums.
func (g *generator) count() {
	g.line("for (int i = lid; i < 4; i += %d) tally[i] = 0;", g.group)
	g.barrier()
	g.line("if (%s) {", g.cond(1, false))
	g.block(func() {
		g.confine()
		g.together, g.tally = false, true
		g.atomic()
	})
	g.line("}")
	g.barrier()
	g.line("hash += tally[%s & 3];", g.word(0, false))
	g.barrier()
}

// confine forbids jumps out of the current statement.
func (g *generator) confine() {
	g.mayBreak, g.mayContinue, g.mayReturn, g.labels = false, false, false, nil
}

func (g *generator) branch() {
	uniform := g.oneIn(3) || g.together && g.oneIn(2)
	enter := func() { g.together = g.together && uniform }
	g.line("if (%s) {", g.cond(2, uniform))
	g.block(enter)
	if g.oneIn(2) {
		g.line("} else {")
		g.block(enter)
	}
	g.line("}")
}

func (g *generator) loop() {
	uniform := g.oneIn(3) || g.together && g.oneIn(2)
	together := g.together && uniform && !g.oneIn(4)
	bound := fmt.Sprintf("(int)(%s %% %d)", g.word(1, uniform), maxTrips+1)
	if uniform && g.inKernel {
		bound = pick(g, bound, "trips", fmt.Sprint(1+g.rand.IntN(maxTrips)))
	}
	i, end := variable{name: g.name("i"), typ: typ{i32, 1}, uniform: together}, "}"
	g.line("{ int %s = 0;", i.name)
	switch g.rand.IntN(6) {
	case 0:
		g.line("for (%s = %s; %[1]s > 0; %[1]s--) {", i.name, bound)
	case 1:
		g.line("do {")
		end = fmt.Sprintf("} while (++%s < %s);", i.name, bound)
	case 2:
		g.line("while (%s++ < %d && %s) {", i.name, maxTrips, g.cond(1, uniform))
	default:
		g.line("for (; %s < %s; %[1]s++) {", i.name, bound)
	}
	g.block(func() {
		g.together, g.mayBreak, g.mayContinue = together, !together, !together
		g.vars, g.counters = append(g.vars, i), append(g.counters, i.name)
		if together && g.oneIn(3) {
			g.line("if (%s) %s;", g.cond(1, true), pick(g, "break", "continue"))
		}
	})
	g.line("%s", end)
	g.line("hash += %s; }", i.name)
}

func (g *generator) choice() {
	uniform := g.oneIn(3)
	together := g.together && uniform
	g.line("switch (%s %% 7) {", g.word(1, uniform))
	for i, value := range g.rand.Perm(7)[:2+g.rand.IntN(3)] {
		if i == 1 && g.oneIn(2) {
			g.line("default:")
		} else {
			g.line("case %d:", value)
		}
		g.block(func() { g.together, g.mayBreak = together, !together })
		if !g.oneIn(3) {
			g.line("  break;")
		}
	}
	g.line("}")
}

// skip writes statements that may jump to their end from any depth.
func (g *generator) skip() {
	label := g.name("done")
	g.line("{")
	g.block(func() { g.together, g.labels = false, append(g.labels, label) })
	g.line("} %s:;", label)
}

// tangle writes a cycle with two entries.
func (g *generator) tangle() {
	n := g.name("n")
	g.line("{ int %s = 0;", n)
	g.line("if (%s) goto second_%s;", g.cond(1, g.oneIn(3)), n)
	g.line("first_%s:;", n)
	g.block(g.diverge)
	g.line("second_%s:;", n)
	g.block(g.diverge)
	g.line("if (++%s < 3 && %s) goto first_%[1]s; }", n, g.cond(1, false))
}

// leave writes a conditional jump.
func (g *generator) leave() {
	var jumps []string
	if g.mayBreak {
		jumps = append(jumps, "break", "break")
	}
	if g.mayContinue {
		jumps = append(jumps, "continue")
	}
	for _, label := range g.labels {
		jumps = append(jumps, "goto "+label)
	}
	switch {
	case len(jumps) > 0 && !g.oneIn(5):
		g.line("if (%s) %s;", g.cond(1, g.oneIn(4)), pick(g, jumps...))
	case !g.inKernel:
		g.line("if (%s) return %s;", g.cond(1, false), g.expr(g.result, 1, false))
	case g.mayReturn || g.together && g.oneIn(2):
		g.line("if (%s) {", g.cond(1, !g.mayReturn))
		g.storeHash()
		g.line("return; }")
	default:
		g.assign()
	}
}
