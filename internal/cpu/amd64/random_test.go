package amd64

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
)

var effort = flag.Int("effort", 1, "multiplies the number of random functions")

// fill gives memory troublesome lanes, of the given types in its first 64-byte parts.
func fill(r *rand.Rand, memory []byte, types []ir.Type) {
	for at := 0; at < outputAt; at += 64 {
		t := oneOf(r, ir.I32, ir.I64, ir.F32, ir.F64)
		if at/64 < len(types) && !types[at/64].IsBool() {
			t = types[at/64]
		}
		for i := 0; i < 64; i += t.Bits() / 8 {
			write(memory[at+i:], t, edgy(r, t))
		}
	}
}

// TestOperations runs each recipe with operands in registers, in memory, broadcast and constant.
func TestOperations(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		const variants = 12
		memory := make([]byte, outputAt+64*variants)
		for i, r := range slices.Repeat(recipes(isa), *effort) {
			m := newMaker(isa, uint64(i))
			for variant := range variants {
				operands := make([]ir.Value, len(r.operands))
				for k, t := range r.operands {
					switch how := m.IntN(4); {
					case how == 0 && variant > 1:
						operands[k] = m.constant(t)
					case how == 1 && variant > 1 && t.IsVector() && t.Bytes() == 4*isa.Lanes():
						operands[k] = m.Op(ir.OpSplat, t, m.input(t.Elem(), 64*k))
					default:
						operands[k] = m.input(t, 64*k)
					}
				}
				if variant%3 == 0 { // no load moves past this
					m.Store(m.at(outputAt-4), m.F.Zero(ir.I32), 0)
				}
				m.output(r.make(m, operands), outputAt+64*variant)
			}
			m.Ret(m.F.Zero(ir.I32))
			c := compile(t, isa, m.F)
			for range 24 {
				fill(m.Rand, memory, r.operands)
				if err := c.check(memory); err != nil {
					t.Errorf("%s: %v", r.name, err)
					if testing.Verbose() {
						t.Log(isa.Disassemble(c.bytes))
					}
					break
				}
			}
		}
	})
}

// A composer makes a random function, of branches and loops that update many variables.
type composer struct {
	*maker
	recipes   []recipe
	variables []ir.Value
	buffer    ir.Value
}

func randomFunc(isa ISA, all []recipe, seed uint64, statements int) (f *ir.Func, outputs int) {
	c := &composer{maker: newMaker(isa, seed)}
	c.buffer = c.Alloca(c.F.Module.Types.Array(ir.I8, 128), 1<<c.IntN(13))
	// A few recipes make for few types, and so for pressure on one class.
	for range 2 + c.IntN(30) {
		c.recipes = append(c.recipes, oneOf(c.Rand, all...))
	}
	for range 1 + c.IntN(90) {
		t := oneOf(c.Rand, oneOf(c.Rand, c.recipes...).operands...)
		c.variables = append(c.variables, c.input(t, 64*c.IntN(16)))
	}
	c.statements(statements, 0)
	for i, v := range c.variables {
		if c.IntN(8) > 0 {
			c.output(v, outputAt+64*i)
		}
	}
	c.Ret(c.operand(ir.I32))
	return c.F, len(c.variables)
}

// variable returns the index of a variable of type t, or -1.
func (c *composer) variable(t ir.Type) int {
	start := c.IntN(len(c.variables))
	for i := range c.variables {
		if i = (start + i) % len(c.variables); c.F.Type(c.variables[i]) == t {
			return i
		}
	}
	return -1
}

func (c *composer) operand(t ir.Type) ir.Value {
	switch i := c.variable(t); {
	case c.IntN(8) == 0:
		return c.constant(t)
	case i < 0 || c.IntN(8) == 0:
		return c.input(t, 64*c.IntN(16))
	default:
		return c.variables[i]
	}
}

func (c *composer) assign(v ir.Value) {
	if i := c.variable(c.F.Type(v)); i >= 0 {
		c.variables[i] = v
	} else {
		c.output(v, scratchAt+64*c.IntN(16))
	}
}

func (c *composer) statements(n, depth int) {
	for n > 0 {
		size := 1 + c.IntN(n)
		switch kind := c.IntN(24); {
		case kind < 2 && depth < 4:
			c.branch(size-1, depth+1)
		case kind < 4 && depth < 4:
			c.loop(size-1, depth+1)
		default:
			size = 1
			c.statement(kind)
		}
		n -= size
	}
}

func (c *composer) statement(kind int) {
	v := oneOf(c.Rand, c.variables...)
	switch t := c.F.Type(v); {
	case kind == 4: // rotating variables makes cycles of moves
		for range c.IntN(len(c.variables)) {
			i, k := c.variable(t), c.variable(t)
			c.variables[i], c.variables[k] = c.variables[k], c.variables[i]
		}
	case kind == 5:
		c.assign(c.constant(t))
	case kind == 6 && !t.IsBool():
		p := c.Select(c.operand(ir.I1), c.buffer, c.Offset(c.buffer, 64))
		c.Store(c.buffer, v, 0)
		c.Store(c.Offset(c.buffer, 64), c.operand(t), 0)
		c.assign(c.Load(t, p, 0))
	case kind == 7:
		leave, stay := c.F.NewBlock(), c.F.NewBlock()
		c.CondBr(c.Cmp(ir.EQ, c.Imm(ir.OpAnd, c.operand(ir.I32), 63), c.F.Int(ir.I32, 21)), leave, stay)
		c.Block = leave
		c.output(v, outputAt)
		c.Ret(c.operand(ir.I32))
		c.Block = stay
	default:
		r := oneOf(c.Rand, c.recipes...)
		operands := make([]ir.Value, len(r.operands))
		for i, t := range r.operands {
			operands[i] = c.operand(t)
		}
		c.assign(r.make(c.maker, operands))
	}
}

// An arrival is an edge, with what the variables hold on it.
type arrival struct {
	from      ir.Block
	variables []ir.Value
}

func (c *composer) here() arrival { return arrival{c.Block, slices.Clone(c.variables)} }

func (c *composer) join(b ir.Block, x, y arrival) {
	c.Block = b
	for i, v := range x.variables {
		if c.variables[i] = v; v != y.variables[i] {
			c.variables[i] = c.Phi(c.F.Type(v))
			c.F.AddIncoming(c.variables[i], v, x.from)
			c.F.AddIncoming(c.variables[i], y.variables[i], y.from)
		}
	}
}

func (c *composer) branch(n, depth int) {
	then, otherwise, cond := c.F.NewBlock(), c.F.NewBlock(), c.operand(ir.I1)
	c.CondBr(cond, then, otherwise)
	other, end, first := c.here(), otherwise, n
	if c.IntN(2) == 0 {
		start := other
		c.Block, end, first = otherwise, c.F.NewBlock(), n/2
		c.statements(n-first, depth)
		c.Br(end)
		other, c.variables = c.here(), start.variables
	}
	c.Block = then
	c.statements(first, depth)
	c.Br(end)
	c.join(end, c.here(), other)
}

func (c *composer) loop(n, depth int) {
	header, rest, end := c.F.NewBlock(), c.F.NewBlock(), c.F.NewBlock()
	c.Br(header)
	entry := c.here()
	c.Block = header
	count, share := c.Phi(ir.I32), c.IntN(5)
	for i, v := range c.variables {
		if c.IntN(4) < share {
			c.variables[i] = c.Phi(c.F.Type(v))
		}
	}
	top := c.here()
	c.statements(n/2, depth)
	c.CondBr(c.Binary(ir.OpAnd, c.operand(ir.I1), c.operand(ir.I1)), end, rest)
	broken := c.here()
	c.Block = rest
	c.statements(n-n/2, depth)
	next := c.Imm(ir.OpSub, count, 1)
	c.CondBr(c.Cmp(ir.NE, next, c.F.Zero(ir.I32)), header, end)
	c.F.AddIncoming(count, c.F.Int(ir.I32, 3), entry.from)
	c.F.AddIncoming(count, next, c.Block)
	for i, v := range top.variables {
		if v != entry.variables[i] {
			c.F.AddIncoming(v, entry.variables[i], entry.from)
			c.F.AddIncoming(v, c.variables[i], c.Block)
		}
	}
	c.join(end, c.here(), broken)
}

func TestRandomFunctions(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		all := recipes(isa)
		for seed := range uint64(600 * *effort) {
			f, outputs := randomFunc(isa, all, seed, 1+int(seed%100))
			c, memory := compile(t, isa, f), make([]byte, outputAt+64*outputs)
			for run := range uint64(3) {
				fill(rand.New(rand.NewPCG(seed, run)), memory, nil)
				if err := c.check(memory); err != nil {
					t.Fatalf("seed %d: %v\n%s", seed, err, isa.Disassemble(c.bytes))
				}
			}
			if again := compile(t, isa, f); !bytes.Equal(again.bytes, c.bytes) {
				t.Fatalf("seed %d: a second compile gave other code", seed)
			}
		}
	})
}
