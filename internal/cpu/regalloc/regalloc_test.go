package regalloc

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// A builder makes functions for a small machine of two classes.
type builder struct{ Func }

func newBuilder() *builder {
	b := &builder{Func{Regs: [NumClasses]Set{0xff, 0x3f << 32}, Sizes: [NumClasses]uint8{8, 32}, Values: make([]ValueInfo, 1)}}
	b.Blocks = append(b.Blocks, Block{})
	return b
}

func (b *builder) value(class Class, isConst bool) Value {
	b.Values = append(b.Values, ValueInfo{class, b.Sizes[class], isConst})
	return Value(len(b.Values) - 1)
}

func (b *builder) emit(in Inst) Value {
	b.Insts = append(b.Insts, in)
	return in.Def
}

func (b *builder) op(class Class, uses ...Value) Value {
	in := Inst{Def: b.value(class, false)}
	copy(in.Uses[:], uses)
	return b.emit(in)
}

// end ends the current block, and returns it.
func (b *builder) end(args ...Value) int32 {
	b.emit(Inst{})
	blk := &b.Blocks[len(b.Blocks)-1]
	blk.End, blk.Args = int32(len(b.Insts)), slices.Clone(args)
	return int32(len(b.Blocks) - 1)
}

func (b *builder) begin(params []Value, preds ...int32) int32 {
	b.Blocks = append(b.Blocks, Block{Start: int32(len(b.Insts)), Params: slices.Clone(params)})
	for _, p := range preds {
		b.edge(p, int32(len(b.Blocks)-1))
	}
	return int32(len(b.Blocks) - 1)
}

func (b *builder) edge(from, to int32) {
	b.Blocks[from].Succs, b.Blocks[to].Preds = append(b.Blocks[from].Succs, to), append(b.Blocks[to].Preds, from)
}

func (b *builder) params(like []Value) (params []Value) {
	for _, v := range like {
		params = append(params, b.value(b.Values[v].Class, false))
	}
	return params
}

// loop runs body on variables that go round, and returns the range of the loop's instructions.
func (b *builder) loop(variables []Value, body func()) (start, end int32) {
	entry := b.end(variables...)
	copy(variables, b.params(variables))
	header := b.begin(variables, entry)
	body()
	latch := b.end()
	b.begin(nil, latch)
	b.edge(b.end(variables...), header)
	return b.Blocks[header].Start, b.Blocks[b.begin(nil, latch)].Start
}

func (b *builder) allocate(t *testing.T) *Allocator {
	t.Helper()
	b.end()
	a := new(Allocator)
	a.Run(&b.Func)
	if err := check(a); err != nil {
		t.Fatal(err)
	}
	return a
}

// A composer makes random code. Variable i is of class i%2.
type composer struct {
	*builder
	*rand.Rand
	variables, constants []Value
}

func (c *composer) operand(class int) Value {
	from := c.variables
	if c.IntN(5) == 0 {
		from = c.constants
	}
	return from[c.IntN(len(from)/2)*2+class]
}

func (c *composer) instruction() {
	i := c.IntN(len(c.variables))
	in := Inst{Def: c.value(Class(i%2), false), Memory: uint8(c.IntN(8))}
	for k := range in.Uses[:3] {
		in.Uses[k] = c.operand(i % 2)
	}
	in.Uses[3] = c.operand(c.IntN(2))
	switch c.IntN(6) {
	case 0, 1:
		in.Tied = uint8(1 + c.IntN(7))
	case 2:
		in.Early, in.Temp = true, c.value(Class(c.IntN(2)), false)
	case 3:
		in.Clobbers = 0b101
	}
	c.variables[i] = c.emit(in)
}

func (c *composer) statements(depth int) {
	for range c.IntN(7) {
		some := c.variables[:c.IntN(len(c.variables)+1)]
		switch kind := c.IntN(10); {
		case kind == 0 && depth < 4:
			c.loop(some, func() { c.statements(depth + 1) })
		case kind == 1 && depth < 4:
			fork, before := c.end(), slices.Clone(c.variables)
			var ends []int32
			for range 2 {
				c.begin(nil, fork)
				c.statements(depth + 1)
				ends = append(ends, c.end(some...))
				copy(c.variables, before)
			}
			copy(some, c.params(some))
			c.begin(some, ends...)
		case kind == 2:
			copy(c.variables, slices.Concat(c.variables[2:], c.variables[:2]))
		case kind == 3:
			i := c.IntN(len(c.variables))
			c.variables[i] = c.operand(i % 2)
		default:
			c.instruction()
		}
	}
}

func TestRandomFunctionsCheck(t *testing.T) {
	for seed := range uint64(1500) {
		c := composer{builder: newBuilder(), Rand: rand.New(rand.NewPCG(seed, 0))}
		for i := range 2 * (1 + c.IntN(12)) {
			c.variables, c.constants = append(c.variables, c.op(Class(i%2))), append(c.constants, c.value(Class(i%2), true))
		}
		c.loop(c.variables[:c.IntN(len(c.variables)+1)], func() { c.statements(0) })
		c.statements(0)
		for _, v := range c.variables {
			c.emit(Inst{Uses: [NumUses]Value{v}})
		}
		c.allocate(t)
	}
}

func TestCheckerFindsAMissingMove(t *testing.T) {
	b := newBuilder()
	var values []Value
	for range 12 {
		values = append(values, b.op(0))
	}
	for _, v := range values {
		b.op(0, v)
	}
	a := b.allocate(t)
	for i, all := 0, a.Moves; i < len(all); i++ {
		if a.Moves = slices.Delete(slices.Clone(all), i, i+1); check(a) == nil {
			t.Errorf("the code passes without %+v", all[i])
		}
	}
}

// A loop that fits has no moves, however much lives through it, and whatever is stored after it.
func TestLoopIsLeftAlone(t *testing.T) {
	b := newBuilder()
	var others, sums []Value
	for range 20 {
		others = append(others, b.op(0))
	}
	factor := b.value(0, true)
	for range 5 {
		sums = append(sums, b.value(0, true))
	}
	start, end := b.loop(sums, func() {
		x := b.op(0, others[0])
		for i, sum := range sums {
			sums[i] = b.emit(Inst{Def: b.value(0, false), Uses: [NumUses]Value{sum, x, factor}, Tied: 0b111})
		}
	})
	for _, v := range slices.Concat(others, others, sums) {
		b.op(0, v, others[1], others[2], others[3])
	}
	for _, m := range b.allocate(t).Moves {
		if m.Before >= start && m.Before < end {
			t.Errorf("the loop has %+v", m)
		}
	}
}

func TestSlotsAreShared(t *testing.T) {
	b := newBuilder()
	for range 50 {
		var values []Value
		for range 10 {
			values = append(values, b.op(0))
		}
		for _, v := range values {
			b.emit(Inst{Uses: [NumUses]Value{v}})
		}
	}
	if a := b.allocate(t); a.Frame == 0 || a.Frame > 3*8 {
		t.Errorf("the frame has %d bytes, want 1 to 3 slots", a.Frame)
	}
}

// Sums that do not fit are each read and written once a turn, and the rest stay where they are.
func TestSumsOverflowInPlace(t *testing.T) {
	b := newBuilder()
	sums := slices.Repeat([]Value{b.value(0, true)}, 10)
	start, end := b.loop(sums, func() {
		x := b.op(0)
		for i, sum := range sums {
			sums[i] = b.emit(Inst{Def: b.value(0, false), Uses: [NumUses]Value{sum, x}, Tied: 0b01})
		}
	})
	for _, v := range sums {
		b.op(0, v)
	}
	moves := slices.DeleteFunc(b.allocate(t).Moves, func(m Move) bool { return m.Before < start || m.Before >= end })
	if len(moves) > 2*4 {
		t.Errorf("the loop has %d moves for 4 sums that do not fit: %+v", len(moves), moves)
	}
}
