package amd64

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/cpu/native"
	"github.com/weftcompute/weft/internal/ir"
)

func TestEstimates(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		for _, op := range []ir.Op{ir.OpRcpEst, ir.OpRsqrtEst} {
			m := newMaker(isa, 0)
			m.Store(m.at(outputAt), m.Unary(op, m.input(ir.Vector(ir.F32, isa.Lanes()), 0)), 0)
			m.Ret(m.Op(ir.OpBitcast, ir.I32, m.Unary(op, m.input(ir.F32, 0))))
			c, memory := compile(t, isa, m.F), make([]byte, outputAt+64)
			for range 2000 {
				x := edgy(m.Rand, ir.F32)
				write(memory, ir.F32, x)
				got := uint64(c.run(memory))
				if inLane := read(memory[outputAt:], ir.F32); got != inLane {
					t.Fatalf("%v of %#x is %#x alone and %#x in a vector", op, x, got, inLane)
				}
				want := ir.FloatValue(ir.F32, ir.Eval(&ir.Inst{Op: op, Type: ir.F32}, ir.F32, x, 0, 0))
				if size := math.Abs(want); size > 1e-18 && size < 1e18 && !(math.Abs(ir.FloatValue(ir.F32, got)/want-1) < 0x1p-11) {
					t.Fatalf("%v of %#x is %#x, want about %g", op, x, got, want)
				}
			}
		}
	})
}

// Lanes that are left out lie at null, where touching them would end the process.
func TestMaskedLanesDoNotFault(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		m := newMaker(isa, 0)
		ints := ir.Vector(ir.I32, isa.Lanes())
		null, mask, sum := m.F.Zero(ir.Ptr(0)), m.input(ints.WithElem(ir.I1), 0), m.F.Int(ints, 5)
		for _, elem := range []ir.Type{ir.I8, ir.I16, ir.I32} {
			if vt := ints.WithElem(elem); isa.Supports(ir.OpMaskedLoad, vt, ir.Ptr(0)) {
				m.Op(ir.OpMaskedStore, ir.Void, null, m.Resize(sum, vt, false), mask)
				sum = m.Binary(ir.OpAdd, sum, m.Resize(m.Op(ir.OpMaskedLoad, vt, null, mask), ints, false))
			}
		}
		if isa.Supports(ir.OpScatter, ir.Void, ints) {
			m.Emit(ir.Inst{Op: ir.OpScatter, Sub: 4}, null, sum, sum, mask)
		}
		sum = m.Binary(ir.OpAdd, sum, m.Emit(ir.Inst{Op: ir.OpGather, Type: ints, Sub: 4}, null, sum, mask))
		m.Ret(m.Op(ir.OpExtractElement, ir.I32, sum, m.F.Int(ir.I32, 3)))
		if got := compile(t, isa, m.F).run(make([]byte, 64)); got != 5 {
			t.Errorf("got %d, want 5", got)
		}
	})
}

func TestLargeAlignedAllocas(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		const size = 8 << 20
		m := newMaker(isa, 0)
		small, large := m.Alloca(ir.I32, 0), m.Alloca(m.F.Module.Types.Array(ir.I8, size), 4096)
		places, sum := []ir.Value{small, large, m.Offset(large, size-4)}, m.Resize(m.Imm(ir.OpAnd, m.Op(ir.OpPtrToInt, ir.I64, large), 4095), ir.I32, false)
		for i, p := range places {
			m.Store(p, m.F.Int(ir.I32, 1<<(12+i)), 0)
		}
		for _, p := range places {
			sum = m.Binary(ir.OpAdd, sum, m.Load(ir.I32, p, 0))
		}
		m.Ret(sum)
		if got := compile(t, isa, m.F).run(make([]byte, 1)); got != 0x7000 {
			t.Errorf("got %#x, want 0x7000", got)
		}
	})
}

// countedLoop runs body n times.
func (m *maker) countedLoop(n int64, body func()) {
	from, loop, end := m.Block, m.F.NewBlock(), m.F.NewBlock()
	m.Br(loop)
	m.Block = loop
	i := m.Phi(ir.I32)
	body()
	next := m.Imm(ir.OpAdd, i, 1)
	m.CondBr(m.Cmp(ir.SLT, next, m.F.Int(ir.I32, n)), loop, end)
	m.F.AddIncoming(i, m.F.Zero(ir.I32), from)
	m.F.AddIncoming(i, next, m.Block)
	m.Block = end
}

func TestAtomicsUnderContention(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		const threads, turns = 4, 100_000
		m, relaxed := newMaker(isa, 0), uint32(ir.Aligned(4).Atomic(ir.Relaxed, 0, ir.ScopeDevice))
		m.countedLoop(turns, func() {
			m.Emit(ir.Inst{Op: ir.OpAtomicRMW, Type: ir.I32, Sub: uint8(ir.RMWAdd), Aux: relaxed}, m.at(0), m.F.Int(ir.I32, 1))
			m.Emit(ir.Inst{Op: ir.OpAtomicRMW, Type: ir.F32, Sub: uint8(ir.RMWFAdd), Aux: relaxed}, m.at(4), m.F.Float(ir.F32, 1))
		})
		m.Ret(m.F.Zero(ir.I32))
		c, memory := compile(t, isa, m.F), make([]byte, 8)
		var wg sync.WaitGroup
		for range threads {
			stack, err := native.NewStack(sharedStack.Size())
			if err != nil {
				t.Fatal(err)
			}
			wg.Go(func() { native.Call(c.code, stack, unsafe.Pointer(&memory[0])) })
		}
		wg.Wait()
		n, x := binary.LittleEndian.Uint32(memory), math.Float32frombits(binary.LittleEndian.Uint32(memory[4:]))
		if n != threads*turns || x != threads*turns {
			t.Errorf("the sums are %d and %g, want %d", n, x, threads*turns)
		}
	})
}

func TestRefusals(t *testing.T) {
	longs := ir.Vector(ir.I64, AVX2.Lanes()/2)
	for want, build := range map[string]func(m *maker){
		"avx2 has no sdiv of <4 x i64>":  func(m *maker) { m.Binary(ir.OpSDiv, m.input(longs, 0), m.input(longs, 64)) },
		"avx2 has no load of <3 x i32>":  func(m *maker) { m.input(ir.Vector(ir.I32, 3), 0) },
		"avx2 has no store of <3 x i32>": func(m *maker) { m.Store(m.at(0), m.F.Zero(ir.Vector(ir.I32, 3)), 0) },
		"avx2 has no add of i16":         func(m *maker) { m.Imm(ir.OpAdd, m.input(ir.I16, 0), 1) },
		"avx2 has no frem of float":      func(m *maker) { m.Binary(ir.OpFRem, m.input(ir.F32, 0), m.input(ir.F32, 4)) },
		"avx2 has no query of i64":       func(m *maker) { m.Query(ir.I64, ir.LocalID, 0) },
		"avx2 has no scatter of <4 x i64>": func(m *maker) {
			m.Emit(ir.Inst{Op: ir.OpScatter, Sub: 1}, m.at(0), m.F.Zero(longs), m.F.Zero(longs), m.F.Zero(longs.WithElem(ir.I1)))
		},
		"not reducible": func(m *maker) {
			cond, x, y, end := m.input(ir.I1, 0), m.F.NewBlock(), m.F.NewBlock(), m.F.NewBlock()
			m.CondBr(cond, x, y)
			m.Block = x
			m.Br(y)
			m.Block = y
			m.CondBr(cond, x, end)
			m.Block = end
		},
		"limit of 1073741824 bytes": func(m *maker) { m.Alloca(m.F.Module.Types.Array(ir.I64, 1<<40), 0) },
	} {
		m := newMaker(AVX2, 0)
		build(m)
		m.Ret(m.F.Zero(ir.I32))
		if _, _, err := AVX2.Compile(m.F); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestDivisionByConstants(t *testing.T) {
	eachISA(t, func(t *testing.T, isa ISA) {
		memory := make([]byte, outputAt+4*64)
		for seed := range uint64(600) {
			m := newMaker(isa, seed)
			typ := oneOf(m.Rand, ir.I32, ir.I64, ir.Vector(ir.I32, isa.Lanes()))
			d := oneOf(m.Rand, edgy(m.Rand, typ), m.Uint64N(200)-100)
			for op := ir.OpUDiv; op <= ir.OpSRem; op++ {
				m.output(m.Binary(op, m.input(typ, 0), m.F.Const(typ, d)), outputAt+64*int(op-ir.OpUDiv))
			}
			m.Ret(m.F.Zero(ir.I32))
			c := compile(t, isa, m.F)
			for range 40 {
				// A wrong multiplier shows first beside the largest multiples.
				x := edgy(m.Rand, typ)
				write(memory, typ, oneOf(m.Rand, x, x/max(d, 1)*d, x/max(d, 1)*d-1))
				if err := c.check(memory); err != nil {
					t.Fatalf("%v by %#x: %v", typ, d, err)
				}
			}
		}
	})
}

// mixer returns a straight line of rounds like those of SHA-256.
func mixer(rounds int) *ir.Func {
	m := newMaker(AVX512, 0)
	var words []ir.Value
	for i := range 24 {
		words = append(words, m.input(ir.Vector(ir.I32, 16), 64*i))
	}
	for range rounds {
		w := words[len(words)-24:]
		spread := m.Binary(ir.OpXor, m.Binary(ir.OpXor, m.Imm(ir.OpRotl, w[23], 7), m.Imm(ir.OpRotl, w[23], 21)), m.Imm(ir.OpLShr, w[9], 3))
		choice := m.Binary(ir.OpXor, m.Binary(ir.OpAnd, w[22], w[21]), m.Binary(ir.OpAnd, m.Not(w[22]), w[20]))
		words = append(words, m.Binary(ir.OpAdd, m.Binary(ir.OpAdd, spread, choice), m.Imm(ir.OpAdd, w[0], m.Int64())))
	}
	m.output(words[len(words)-1], 0)
	m.Ret(m.F.Zero(ir.I32))
	return m.F
}

// BenchmarkCompile gives the time for each instruction, which should not grow with their number.
func BenchmarkCompile(b *testing.B) {
	run := func(name string, f *ir.Func) {
		var insts int
		for _, block := range f.Blocks {
			insts += len(block.Insts)
		}
		b.Run(fmt.Sprint(name, "/", insts), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := AVX512.Compile(f.Clone()); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*insts), "ns/inst")
		})
	}
	for _, size := range []int{40, 400, 4000, 40000} {
		f, _ := randomFunc(AVX512, recipes(AVX512), 3, size)
		run("branchy", f)
		run("straight", mixer(size))
	}
}
