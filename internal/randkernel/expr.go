package randkernel

import (
	"fmt"
	"math"
	"strings"
)

type scalar uint8

// Each signed type stands before its unsigned one.
const (
	i8 scalar = iota
	u8
	i16
	u16
	i32
	u32
	i64
	u64
	f32
	f64
	numScalars
)

func (s scalar) bytes() int    { return [...]int{1, 1, 2, 2, 4, 4, 8, 8, 4, 8}[s] }
func (s scalar) isFloat() bool { return s >= f32 }

type typ struct {
	scalar
	lanes int
}

func (t typ) String() string {
	name := [...]string{"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"}[t.scalar]
	if t.lanes > 1 {
		return fmt.Sprint(name, t.lanes)
	}
	return name
}

func (t typ) elem() typ { return typ{t.scalar, 1} }

// wrapping returns the type in which arithmetic on the integer type t cannot overflow.
func (t typ) wrapping() typ {
	if t.lanes == 1 && t.bytes() < 4 {
		return typ{u32, 1}
	}
	return typ{t.scalar | 1, t.lanes}
}

// cast converts x, which must be in t's range if it is a float and t is not.
func cast(t typ, x string) string {
	if t.lanes > 1 {
		return fmt.Sprintf("convert_%v(%s)", t, x)
	}
	return fmt.Sprintf("((%v)%s)", t, x)
}

func (g *generator) anyScalar() scalar {
	return pick(g, i8, u8, i16, u16, i32, i32, i32, u32, u32, u32, i64, u64, f32, f32, f32, f64)
}

func (g *generator) anyType() typ {
	if g.oneIn(6) {
		return typ{g.anyScalar(), pick(g, 2, 2, 3, 4, 4, 8)}
	}
	return typ{g.anyScalar(), 1}
}

// An expression has exactly the type asked for and no side effect, and binds
// as tightly as a cast. A uniform one is the same for all of a work-group.
func (g *generator) expr(t typ, depth int, uniform bool) string {
	if depth <= 0 || g.oneIn(8) {
		return g.leaf(t, uniform)
	}
	depth--
	switch g.rand.IntN(10) {
	case 0:
		return cast(t, fmt.Sprintf("(%s ? %s : %s)", g.cond(depth, uniform), g.expr(t, depth, uniform), g.expr(t, depth, uniform)))
	case 1, 2:
		from := typ{g.anyScalar(), t.lanes}
		return g.convert(t, from, g.expr(from, depth, uniform))
	case 3:
		return g.load(t, depth, uniform)
	}
	if t.lanes > 1 && g.oneIn(3) {
		return g.vectorOp(t, depth, uniform)
	}
	x, y := g.expr(t, depth, uniform), g.expr(t, depth-g.rand.IntN(2), uniform || g.oneIn(4))
	if t.isFloat() {
		return g.floatOp(t, x, y, uniform)
	}
	return g.intOp(t, x, y)
}

func (g *generator) word(depth int, uniform bool) string { return g.expr(typ{u32, 1}, depth, uniform) }

func (g *generator) intOp(t typ, x, y string) string {
	wide := t.wrapping()
	switch g.rand.IntN(12) {
	case 0, 1, 2, 3:
		return cast(t, fmt.Sprintf("(%s %s %s)", cast(wide, x), pick(g, "+", "+", "-", "*", "<<"), cast(wide, y)))
	case 4, 5:
		return cast(t, fmt.Sprintf("(%s %s %s)", x, pick(g, "&", "|", "^", "^", ">>"), y))
	case 6:
		count := cast(t.elem(), fmt.Sprint(g.rand.IntN(8*t.bytes())))
		return cast(t, pick(g, fmt.Sprintf("(%s >> %s)", x, count), fmt.Sprintf("(%s << %s)", cast(wide, x), cast(wide.elem(), count))))
	case 7: // the divisor is never 0 or -1
		divisor := pick(g,
			fmt.Sprintf("(%v)(%d)", t, pick(g, 1, 2, 3, 7, 8, 10, 64, 125, -2, -5)),
			fmt.Sprintf("((%s | (%v)2) & (%[2]v)~1)", y, t.elem()),
			fmt.Sprintf("((%s & (%v)63) + (%[2]v)1)", y, t.elem()))
		return cast(t, fmt.Sprintf("(%s %s %s)", x, pick(g, "/", "%"), divisor))
	case 8:
		return cast(t, fmt.Sprintf("%s(%s)", pick(g, "~", "clz", "popcount"), x))
	case 9:
		return cast(t, fmt.Sprintf("abs(%s)", cast(t, fmt.Sprintf("(%s | (%v)1)", x, t.elem()))))
	}
	return fmt.Sprintf("%s(%s, %s)", pick(g, "min", "max", "min", "max", "mul_hi", "rotate", "add_sat", "sub_sat", "hadd"), x, y)
}

func (g *generator) floatOp(t typ, x, y string, uniform bool) string {
	switch n := g.rand.IntN(10); {
	case n == 0:
		return fmt.Sprintf("fma(%s, %s, %s)", x, y, g.leaf(t, uniform))
	case n == 1: // the sum hides which of two zeros was chosen
		return fmt.Sprintf("(%s(%s, %s) + (%v)0)", pick(g, "fmin", "fmax"), x, y, t.elem())
	case n <= 3:
		return fmt.Sprintf("(%s(%s))", pick(g, "-", "fabs", "floor", "ceil", "trunc", "rint"), x)
	case n == 4 && t.scalar == f64: // these two need not be exact in a float
		return pick(g, fmt.Sprintf("(%s / %s)", x, y), fmt.Sprintf("sqrt(fabs(%s))", x))
	}
	return fmt.Sprintf("(%s %s %s)", x, pick(g, "+", "-", "*"), y)
}

func (g *generator) vectorOp(t typ, depth int, uniform bool) string {
	if g.oneIn(2) {
		from := typ{t.scalar, pick(g, 2, 3, 4, 8)}
		return fmt.Sprintf("(%s).s%s", g.expr(from, depth, uniform), g.swizzle(from, t.lanes))
	}
	return fmt.Sprintf("(%s %s %s ? %s : %s)", g.leaf(t, uniform), g.relation(), g.leaf(t, uniform), g.expr(t, depth, uniform), g.leaf(t, uniform))
}

func (g *generator) swizzle(from typ, lanes int) string {
	digits := make([]byte, lanes)
	for i := range digits {
		digits[i] = '0' + byte(g.rand.IntN(from.lanes))
	}
	return string(digits)
}

func (g *generator) convert(to, from typ, x string) string {
	switch {
	case to.isFloat(), !from.isFloat() && !g.oneIn(6):
		return cast(to, x)
	case from.isFloat() && g.oneIn(2):
		low := -100 * int(1-to.scalar&1)
		return cast(to, fmt.Sprintf("fmin(fmax(%s, (%v)%d), (%[2]v)100)", x, from.elem(), low))
	}
	return fmt.Sprintf("convert_%v_sat(%s)", to, x)
}

func (g *generator) constant(s scalar) string {
	switch s {
	case f32:
		return fmt.Sprintf("(%xf)", float32(g.number(s)))
	case f64:
		return fmt.Sprintf("(%x)", g.number(s))
	}
	return cast(typ{s, 1}, fmt.Sprintf("%#xul", g.integer(s)&(math.MaxUint64>>(64-8*s.bytes()))))
}

func (g *generator) leaf(t typ, uniform bool) string {
	if !g.oneIn(5) {
		for try := range 8 {
			// The first tries look for a variable that needs no conversion.
			v := pick(g, g.vars...)
			switch {
			case uniform && !v.uniform, try < 3 && v.typ != t:
			case v.typ == t:
				return v.name
			case v.lanes == t.lanes:
				return g.convert(t, v.typ, v.name)
			case v.lanes > 1:
				return g.convert(t, typ{v.scalar, t.lanes}, v.name+".s"+g.swizzle(v.typ, t.lanes))
			}
		}
	}
	if t.lanes == 1 {
		return g.constant(t.scalar)
	}
	lanes := make([]string, pick(g, 1, t.lanes))
	for i := range lanes {
		lanes[i] = g.leaf(t.elem(), uniform)
	}
	return fmt.Sprintf("((%v)(%s))", t, strings.Join(lanes, ", "))
}

func (g *generator) relation() string { return pick(g, "<", "<=", ">", ">=", "<", ">", "==", "!=") }

func (g *generator) cond(depth int, uniform bool) string {
	switch n := g.rand.IntN(10); {
	case n == 0 && depth > 0:
		return fmt.Sprintf("(%s %s %s)", g.cond(depth-1, uniform), pick(g, "&&", "||"), g.cond(depth-1, uniform))
	case n == 1 && depth > 0:
		return "!" + g.cond(depth-1, uniform)
	case n <= 4 && g.inKernel && !uniform: // along one dimension
		id := pick(g, "x", "x", "y", "z", "item")
		if g.group > 0 && g.oneIn(2) {
			id = pick(g, "lid", "get_local_id(0)", "get_local_id(1)")
		}
		return fmt.Sprintf("(%s %s)", id, pick(g, "< limit", ">= limit", "== 0", "!= 1", "% 2", "% 3 == 1", "& 4", "< 16", "> 2"))
	case n <= 6:
		return fmt.Sprintf("(%s & %du)", g.word(depth, uniform), 1<<g.rand.IntN(4))
	}
	t := typ{g.anyScalar(), 1}
	return fmt.Sprintf("(%s %s %s)", g.expr(t, depth, uniform), g.relation(), g.leaf(t, uniform))
}

// load reads an input, a table or a private array.
func (g *generator) load(t typ, depth int, uniform bool) string {
	if t.lanes == 1 && g.oneIn(4) {
		from, place := typ{u32, 1}, "table["+g.word(depth, uniform)+" & 7]"
		if g.inKernel && !uniform && !g.oneIn(3) {
			from, place = g.private(depth)
		} else if g.inKernel && g.oneIn(2) {
			from, place = typ{i32, 1}, "weights["+g.word(depth, uniform)+" % 8]"
		}
		return g.convert(t, from, place)
	}
	if !g.inKernel {
		return g.leaf(t, uniform)
	}
	if g.wild && t.lanes == 1 && g.oneIn(3) {
		return cast(t, g.wildRead(depth, uniform))
	}
	input := "in_" + t.elem().String()
	switch {
	case t.lanes > 1 && !uniform && g.oneIn(2):
		return fmt.Sprintf("((global const %v *)%s)[item]", t, input)
	case t.lanes > 1:
		return fmt.Sprintf("vload%d(0, %s + %s)", t.lanes, input, g.index(depth, uniform))
	case !uniform && g.oneIn(6): // the index wraps in the work-items that do not use it
		return cast(t, fmt.Sprintf("((uint)x >= %du ? %s[(uint)x - %[1]du] : %[3]s)", 1+g.rand.IntN(9), input, g.leaf(t, uniform)))
	}
	return fmt.Sprintf("%s[%s]", input, g.index(depth, uniform))
}

// index returns a place in an input, with room after it for a vector.
func (g *generator) index(depth int, uniform bool) string {
	if g.wild && g.oneIn(2) {
		return g.wildIndex(depth, uniform, inputLen)
	}
	base := fmt.Sprint(g.rand.IntN(20))
	if len(g.counters) > 0 && !uniform && g.oneIn(2) {
		base = fmt.Sprintf("%s * %s", pick(g, g.counters...), pick(g, "1", "2", "16", "stride", "limit"))
	}
	switch n := g.rand.IntN(10); {
	case uniform, n == 0:
		return fmt.Sprintf("(%s %s)", g.word(depth, uniform), pick(g, "& 1023", "% 1000", ">> 24"))
	case n == 1: // it wraps between neighbours
		return fmt.Sprintf("(uchar)(item + %d)", 200+g.rand.IntN(56))
	case n <= 4:
		return fmt.Sprintf("(%s + %s)", pick(g, "x", "x", "y", "z * 3", "x / 2", "x % 4", "(x ^ 1)", "x + y * 7", "x * 2 + y", "min((int)x, limit)"), base)
	}
	place, _ := g.ownPlace()
	if strings.Contains(base, "limit") {
		place = "item"
	}
	return fmt.Sprintf("(%s + %s)", place, base)
}

// ownPlace returns an index below span that no two work-items share.
func (g *generator) ownPlace() (index string, span int) {
	stride := 2 + g.rand.IntN(maxStride-1)
	switch g.rand.IntN(8) {
	case 0:
		return fmt.Sprintf("item * %d", stride), g.items * stride
	case 1:
		return "item * stride", g.items * maxStride
	case 2:
		return fmt.Sprintf("(%d - item)", g.items-1), g.items
	case 3:
		return fmt.Sprintf("(%d - item * %d)", (g.items-1)*stride, stride), g.items * stride
	case 4:
		return fmt.Sprintf("item * 257 %% %d", g.items), g.items // 257 is a prime above maxItems
	}
	return "item", g.items
}

// private returns an element of a private array or a field of the private struct.
func (g *generator) private(depth int) (typ, string) {
	index := fmt.Sprint(g.rand.IntN(arrayLen))
	if !g.oneIn(4) {
		index = g.word(depth, g.oneIn(3))
	}
	switch g.rand.IntN(6) {
	case 0:
		return typ{i32, 1}, "rec.i[" + index + " & 3]"
	case 1:
		field := pick(g, recordFields...)
		return field.typ, field.name
	case 2, 3:
		return g.arrayType, "array[" + index + " % 8]"
	}
	return typ{u32, 1}, "words[" + index + " & 7]"
}
