package ir_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
)

func read(t *testing.T, text string) *ir.Module {
	t.Helper()
	m, err := llvm.ParseOps("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestLayout(t *testing.T) {
	for typ, want := range map[string][2]int64{
		"i1": {1, 1}, "i24": {4, 4}, "i128": {16, 8}, "ptr addrspace(3)": {8, 8}, `target("e")`: {8, 8},
		"<3 x float>": {16, 16}, "<16 x double>": {128, 128}, "<8 x i1>": {1, 1},
		"{}": {0, 1}, "{ i8, i32, i8 }": {12, 4}, "<{ i8, i32, i8 }>": {6, 1}, "[3 x { i16, i8 }]": {12, 2},
		"[9000000000000 x [9000000000000 x i64]]": {ir.MaxSize, 8},
	} {
		m := read(t, "@g = external global "+typ)
		if got := [2]int64{m.Types.Size(m.Globals[0].Type), m.Types.Align(m.Globals[0].Type)}; got != want {
			t.Errorf("%s has size and alignment %v, want %v", typ, got, want)
		}
	}
}

func TestEqualConstantsAreOneValue(t *testing.T) {
	m := ir.NewModule("m")
	f, values := m.Data, map[ir.Value]bool{}
	for range 2 {
		for n := range int64(1000) {
			values[f.Int(ir.I8, n)], values[f.Int(ir.I64, n<<32)] = true, true
			values[f.Aggregate(m.Types.Array(ir.I64, 1), f.Int(ir.I64, n<<32))] = true
		}
	}
	if len(values) != 256+1000+1000 {
		t.Errorf("%d values, want 2256", len(values))
	}
	if got := f.Member(f.Bytes(m.Types.Array(ir.I16, 2), "\x01\x00\xfe\xff"), 1); got != f.Int(ir.I16, -2) {
		t.Errorf("the member is %#x, want -2", f.Inst(got).Bits())
	}
}

func TestOpNames(t *testing.T) {
	for op := range ir.NumOps {
		if op.String() == "" || ir.OpNamed(op.String()) != op {
			t.Errorf("operation %d is named %q", op, op)
		}
	}
}

func TestPhisGrowApart(t *testing.T) {
	m := ir.NewModule("m")
	f := m.NewFunc("f", m.Types.Func(ir.Void))
	b := ir.Builder{F: f, Block: f.NewBlock()}
	phis := []ir.Value{b.Phi(ir.I32), b.Phi(ir.I32)}
	for pred := range ir.Block(20) {
		for i, phi := range phis {
			f.AddIncoming(phi, f.Int(ir.I32, int64(i)*100+int64(pred)), pred)
		}
	}
	clone := f.Clone()
	f.RemoveIncoming(phis[0], 3)
	if slices.Contains(f.Incoming(phis[0]), 3) || len(f.Args(phis[0])) != 19 || clone.PhiArg(phis[0], 3) != f.Int(ir.I32, 3) {
		t.Errorf("after a removal the phi has %v, and its clone %v", f.Incoming(phis[0]), clone.Incoming(phis[0]))
	}
	for i, phi := range phis {
		for _, pred := range f.Incoming(phi) {
			if n, _ := f.ConstInt(f.PhiArg(phi, pred)); n != int64(i)*100+int64(pred) {
				t.Errorf("phi %d has %d from block %d", i, n, pred)
			}
		}
	}
}

const library = `
%pair = type { i32, ptr addrspace(1) }
@unused = global i8 0
@target = addrspace(1) global i32 7
@table = constant %pair { i32 1, ptr addrspace(1) @target }
@same = alias i32 (i32), ptr @down

define void @other() { ret void }
define i32 @down(i32 %n) {
  %r = call i32 @down(i32 %n)
  ret i32 %r
}
define spir_kernel void @k(ptr byval(%pair) %p, i32 %n) !about !0 {
entry:
  %v = load %pair, ptr @table, !about !0
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %next, %loop ]
    #dbg_value(i32 %next, !0, !0, !0)
  %next = call i32 @same(i32 %i)
  %done = icmp eq i32 %next, 0
  br i1 %done, label %exit, label %loop, !llvm.loop !{!{!"llvm.loop.unroll.disable"}}
exit:
  ret void
}
!0 = distinct !{!0, ptr @other}
`

func printed(t *testing.T, m *ir.Module) string {
	t.Helper()
	var text strings.Builder
	if err := ir.Verify(m); err != nil {
		t.Fatal(err)
	}
	if err := llvm.Print(&text, m); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func holds(t *testing.T, text string, want map[string]bool) {
	t.Helper()
	for s, has := range want {
		if strings.Contains(text, s) != has {
			t.Errorf("having %q should be %v in\n%s", s, has, text)
		}
	}
}

func TestExtractTakesOnlyWhatRuns(t *testing.T) {
	m := read(t, library)
	before := printed(t, m)
	holds(t, printed(t, ir.Extract(m.Func("k"))), map[string]bool{
		"ptr addrspace(1) @target }": true, "byval(%pair)": true, "%next = call i32 @down(i32 %i)": true, "unroll.disable": true,
		"@unused": false, "@other": false, "@same": false, "!about": false, "#dbg": false,
	})
	if printed(t, m) != before {
		t.Error("Extract changed its source")
	}
}

func TestCopierKeepsMetadataAndMapsSpaces(t *testing.T) {
	from, to := read(t, library), ir.NewModule("to")
	c := ir.NewCopier(from, to)
	c.KeepMeta, c.MapSpace = true, func(s ir.Space) ir.Space { return 3 * s }
	c.Func(from.Func("k"))
	c.Finish()
	holds(t, printed(t, to), map[string]bool{
		"%pair = type { i32, ptr addrspace(3) }": true, "@target = addrspace(3)": true, "@same = alias": true,
		"#dbg_value(i32 %next, !0": true, "!0 = distinct !{!0, ptr @other}": true, "@unused": false,
	})
}

// These are faults that a pass can make but no text can spell.
func TestVerifyFindsBrokenStructure(t *testing.T) {
	const loop = ir.Block(1)
	for want, damage := range map[string]func(f *ir.Func, insts []ir.Value){
		"is empty":                 func(f *ir.Func, _ []ir.Value) { f.NewBlock() },
		"its only terminator":      func(f *ir.Func, insts []ir.Value) { f.Blocks[loop].Insts = insts[:3] },
		"has been removed":         func(f *ir.Func, insts []ir.Value) { f.Blocks[loop].Insts = slices.Delete(insts, 2, 3) },
		"listed twice":             func(f *ir.Func, insts []ir.Value) { f.Insert(loop, 2, insts[1]) },
		"listed in block 1":        func(f *ir.Func, insts []ir.Value) { f.Inst(insts[1]).Block = ir.Entry },
		"only an instruction":      func(f *ir.Func, _ []ir.Value) { f.Insert(loop, 1, f.Bool(true)) },
		"1 successors, but needs":  func(f *ir.Func, _ []ir.Value) { f.Blocks[loop].Succs = []ir.Block{loop} },
		"target does not exist":    func(f *ir.Func, _ []ir.Value) { f.Blocks[loop].Succs[0] = 9 },
		"operand 1 does not exist": func(f *ir.Func, insts []ir.Value) { f.Args(insts[2])[1] = ir.None },
		"but is called as":         func(f *ir.Func, insts []ir.Value) { f.Set(insts[1], *f.Inst(insts[1]), f.FuncAddr(f)) },
		"source file":              func(f *ir.Func, insts []ir.Value) { f.Inst(insts[2]).Pos = ir.MakePos(5, 1) },
		"used as a constant": func(f *ir.Func, insts []ir.Value) {
			f.Set(insts[2], *f.Inst(insts[2]), insts[0], f.New(ir.Inst{Op: ir.OpFreeze, Type: ir.I32}, insts[0]))
		},
	} {
		f := read(t, library).Func("k")
		damage(f, f.Blocks[loop].Insts)
		if err := f.Verify(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// A binary reader can put anything in an instruction's fields. What the verifier
// then accepts must be safe to copy and print.
func TestVerifySurvivesAnyFields(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	original, refused := read(t, library).Func("k"), 0
	const rounds = 30000
	for range rounds {
		f := original.Clone()
		value := func() ir.Value { return ir.Value(rng.IntN(f.NumValues())) }
		word := func() uint32 {
			return [...]uint32{rng.Uint32(), rng.Uint32N(64), uint32(f.Type(value())), f.Inst(value()).Aux}[rng.IntN(4)]
		}
		v := max(value(), 1)
		in, args := *f.Inst(v), slices.Clone(f.Args(v))
		for range 1 + rng.IntN(3) {
			switch rng.IntN(6) {
			case 0:
				in.Op = ir.Op(rng.IntN(int(ir.NumOps) + 1))
			case 1:
				in.Type = ir.Type(word())
			case 2:
				in.Aux = word()
			case 3:
				in.Sub = uint8(word())
			case 4:
				args = append(args[:rng.IntN(len(args)+1)], value())
			case 5:
				args = args[:rng.IntN(len(args)+1)]
			}
		}
		if f.Set(v, in, args...); f.Verify() != nil {
			refused++
			continue
		}
		if err := ir.Verify(ir.Extract(f)); err != nil {
			t.Fatalf("%v, in a copy of\n%s", err, llvm.FuncString(f))
		}
		llvm.FuncString(f)
	}
	if refused < rounds/4 {
		t.Errorf("only %d of %d damaged functions were refused", refused, rounds)
	}
}
