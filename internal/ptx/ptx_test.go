package ptx

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// assemble fails the test if ptxas refuses text.
func assemble(t *testing.T, text string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "kernel.ptx")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Tool(t, "ptxas"), "-arch=sm_90", "-O1", "-o", filepath.Join(dir, "kernel.cubin"), path)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("ptxas: %v\n%s\n%s", err, out, text)
	}
}

// compileFlat compiles the first function of text. Buffers are aligned, but for one named odd.
func compileFlat(t *testing.T, text string, cfg Config) (*Kernel, error) {
	t.Helper()
	m, err := llvm.ParseOps("test.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Funcs[0]
	for _, p := range f.Params {
		cfg.Align = append(cfg.Align, MaxAccess)
		if f.ValueName(p.Value) == "odd" {
			cfg.Align[len(cfg.Align)-1] = 2
		}
	}
	cfg.Statics = slices.Repeat([]uint64{0x7f0000000000}, len(m.Globals))
	return Compile(f, cfg)
}

func TestGolden(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.ll")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			cfg := Config{Local: [3]int{64, 1, 1}}
			if strings.HasSuffix(path, "grid.ll") {
				cfg = Config{Local: [3]int{2, 3, 100}, Split: true}
			}
			k, err := compileFlat(t, string(source), cfg)
			if err != nil {
				t.Fatal(err)
			}
			golden := strings.TrimSuffix(path, ".ll") + ".ptx"
			if *update {
				if err := os.WriteFile(golden, []byte(k.Text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(golden); err != nil || string(want) != k.Text {
				t.Errorf("the PTX differs from %s (%v); run with -update to accept it:\n%s", golden, err, k.Text)
			}
			t.Run("ptxas", func(t *testing.T) { assemble(t, k.Text) })
		})
	}
}

// TestEveryOperation assembles each operation for each type that it has in
// the flat form, on registers and on constants.
func TestEveryOperation(t *testing.T) {
	m := ir.NewModule("ops")
	f := m.NewFunc("ops", m.Types.Func(ir.Void, ir.Ptr(ir.Global)))
	b := &ir.Builder{F: f, Block: f.NewBlock()}
	out := f.Params[0].Value
	keep := func(v ir.Value) {
		if f.Type(v) == ir.I1 {
			v = b.Op(ir.OpSExt, ir.I64, v)
		}
		f.Inst(b.Store(out, v, ir.Aligned(8))).Flags |= ir.Volatile
	}
	load := func(t ir.Type) ir.Value {
		if t == ir.I1 {
			return b.Op(ir.OpTrunc, t, b.Load(ir.I64, out, ir.Aligned(8)))
		}
		return b.Load(t, out, ir.Aligned(1))
	}
	for _, value := range []func(ir.Type) ir.Value{load, func(t ir.Type) ir.Value { return f.Const(t, 1<<63|1<<31|5) }} {
		for _, t := range []ir.Type{ir.I1, ir.I32, ir.I64, ir.F32, ir.F64} {
			x := value(t)
			keep(b.Select(value(ir.I1), x, x))
			for op := range ir.NumOps {
				if t == ir.I1 && op >= ir.OpAnd && op <= ir.OpXor || t != ir.I1 && t.IsInt() && op.IsIntArith() ||
					t.IsFloat() && op.IsFloatArith() && op != ir.OpFRem && op < ir.OpExponent && (t == ir.F32 || !op.IsEstimate()) {
					keep(b.Op(op, t, []ir.Value{x, x, x}[:op.Arity()]...))
				}
			}
			for p := range ir.SLE + 1 {
				if t.IsFloat() && p <= ir.FTrue || t.IsInt() && t != ir.I1 && p >= ir.EQ {
					keep(b.Cmp(p, x, x))
				}
			}
		}
		for _, wide := range []ir.Type{ir.I32, ir.I64} {
			for _, narrow := range []ir.Type{ir.I1, ir.I8, ir.I16, ir.I32} {
				keep(b.Resize(value(narrow), wide, true))
				keep(b.Resize(value(narrow), wide, false))
				keep(b.Resize(value(wide), narrow, false))
			}
			for _, float := range []ir.Type{ir.F32, ir.F64} {
				keep(b.Op(ir.OpFPToSI, wide, b.Op(ir.OpUIToFP, float, value(wide))))
				keep(b.Op(ir.OpSIToFP, float, b.Op(ir.OpFPToUI, wide, value(float))))
			}
		}
		keep(b.Op(ir.OpFPTrunc, ir.F16, b.Op(ir.OpFPTrunc, ir.F32, value(ir.F64))))
		keep(b.Op(ir.OpFPExt, ir.F64, b.Op(ir.OpFPExt, ir.F32, value(ir.F16))))
		keep(b.Op(ir.OpBitcast, ir.I16, value(ir.F16)))
		for space := range ir.Generic + 1 {
			p := b.Binary(ir.OpPtrAdd, value(ir.Ptr(space)), value(ir.I64))
			keep(b.Op(ir.OpAddrSpaceCast, ir.Ptr(space), b.Op(ir.OpAddrSpaceCast, ir.Ptr(ir.Generic), p)))
			keep(b.Op(ir.OpIntToPtr, ir.Ptr(space), b.Op(ir.OpPtrToInt, ir.I64, p)))
			keep(b.Cmp(ir.ULT, p, f.Zero(ir.Ptr(space))))
			if space != ir.Constant {
				everyAtomic(b, p, value, keep)
			}
		}
	}
	b.Ret()
	k, err := Compile(f, Config{})
	if err != nil {
		t.Fatal(err)
	}
	assemble(t, k.Text)
}

func everyAtomic(b *ir.Builder, p ir.Value, value func(ir.Type) ir.Value, keep func(ir.Value)) {
	n := 0
	access := func() ir.Access {
		n++
		return ir.Aligned(8).Atomic(ir.Relaxed+ir.Ordering(n%5), ir.Relaxed, ir.Scope(n%4))
	}
	for _, t := range []ir.Type{ir.I32, ir.I64, ir.F32, ir.F64} {
		x := value(t)
		for rmw := range ir.RMWFMin + 1 {
			if rmw == ir.RMWXchg || rmw.Op() != ir.OpInvalid && rmw.Op().IsFloatArith() == t.IsFloat() {
				if v := b.Emit(ir.Inst{Op: ir.OpAtomicRMW, Type: t, Sub: uint8(rmw), Aux: uint32(access())}, p, x); n%2 == 0 {
					keep(v)
				}
			}
		}
		keep(b.Emit(ir.Inst{Op: ir.OpCAS, Type: t, Aux: uint32(access())}, p, x, x))
		b.Store(p, b.Load(t, p, access()), access())
		b.Emit(ir.Inst{Op: ir.OpFence, Aux: uint32(access())})
	}
}

func TestNamesStayText(t *testing.T) {
	text, seen := header(false), map[string]bool{}
	for _, name := range []string{"add", "_", "$5F", "9", "WARP_SZ", "A7", "function_name", "$param0", "$L1", "%r0", "é", "__cuda_x", "a(){}\n.entry b"} {
		escaped := ""
		for _, c := range []byte(name) {
			escaped += fmt.Sprintf(`\%02X`, c)
		}
		k, err := compileFlat(t, fmt.Sprintf("define spir_kernel void @\"%s\"(i32 %%\"%[1]s\") {\n ret void\n}", escaped), Config{})
		if err != nil {
			t.Fatal(err)
		}
		if seen[k.Entry] || strings.Count(k.Text, "\n.") != 5 {
			t.Errorf("%q became %s in\n%s", name, k.Entry, k.Text)
		}
		seen[k.Entry], text = true, text+strings.TrimPrefix(k.Text, header(false)+dynamicShared)
	}
	assemble(t, text)
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		"%a = alloca [600000 x i8]\n store volatile i8 0, ptr %a":                "private memory",
		"%x = frem float %y, %y\n store float %x, ptr addrspace(1) %p":           "frem of float",
		"%x = atomicrmw nand ptr addrspace(1) %p, i32 1 monotonic":               "atomic operation",
		"%x = fptrunc float %y to bfloat\n store bfloat %x, ptr addrspace(1) %p": "bfloat",
	} {
		_, err := compileFlat(t, "define spir_kernel void @k(ptr addrspace(1) %p, float %y) {\n"+body+"\n ret void\n}", Config{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error about %s", body, err, want)
		}
	}
}
