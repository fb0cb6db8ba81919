package llvm_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

func written(t testing.TB, m *ir.Module) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := llvm.WriteBitcode(&data, m); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func read(t testing.TB, data []byte) *ir.Module {
	t.Helper()
	m, err := llvm.ReadBitcode("test.bc", data)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// assembled returns the bitcode that a version of LLVM makes of text.
func assembled(t *testing.T, version int, text string) []byte {
	t.Helper()
	return []byte(versionedTool(t, "llvm-as", version, text))
}

// disassembled returns LLVM 22's reading of bitcode, without what names the file.
func disassembled(t *testing.T, data []byte) string {
	t.Helper()
	return fileNames.ReplaceAllString(predecessors.ReplaceAllString(llvmTool(t, "llvm-dis", string(data)), ""), "")
}

var (
	intrinsics = regexp.MustCompile(`(?m)^declare .*@llvm\.(lifetime|mem|dbg).*$|, target_mem.: none`)
	fileNames  = regexp.MustCompile(`(?m)^(; ModuleID|source_filename).*\n`)

	// What LLVM 15 cannot state, and so is not written.
	newerThan15 = regexp.MustCompile(`\b(nneg|samesign|nusw|getelementptr nuw|trunc n[su]w|(fptrunc|fpext) (fast|nnan|contract|reassoc)|range\(|` +
		`nofpclass|initializes|writable|dead_on|memory\(|captures\(|dbg_assign|atomGroup|keyInstructions|inbounds nuw \(|nocreateundef)|inbounds nuw \(`)
	notKept = regexp.MustCompile(`\b(blockaddress\(|ptrtoaddr)`)
)

func reassembled(t *testing.T, text string) string {
	t.Helper()
	return disassembled(t, assembled(t, 22, text))
}

// settled evens out what LLVM does to the declarations of intrinsics, which differs between text and bitcode.
func settled(t *testing.T, text string) string {
	t.Helper()
	return reassembled(t, intrinsics.ReplaceAllString(text, ""))
}

// checkRead checks that LLVM cannot tell m from the bitcode that it was read from, and returns its text.
func checkRead(t *testing.T, m *ir.Module, data []byte) string {
	t.Helper()
	got, want := reassembled(t, printed(t, m)), disassembled(t, data)
	if got != want {
		sameText(t, "what was read", settled(t, got), settled(t, want))
	}
	return want
}

// checkBitcode reads the bitcode that a version of LLVM makes of text, writes it again, and has LLVM compare each step.
func checkBitcode(t *testing.T, version int, text string) {
	t.Helper()
	data := assembled(t, version, text)
	m := read(t, data)
	want := checkRead(t, m, data)
	again := written(t, m)
	if got := disassembled(t, again); got != want && !newerThan15.MatchString(printed(t, m)) {
		sameText(t, "what was written", settled(t, got), settled(t, want))
	}
	once := read(t, again)
	sameText(t, "the second trip", printed(t, read(t, written(t, once))), printed(t, once))
}

func withoutBlockAddresses(text string) string {
	return regexp.MustCompile(`blockaddress\([^)]*\)`).ReplaceAllString(text, "null")
}

func TestBitcodeIsVerbatim(t *testing.T) {
	checkBitcode(t, 22, withoutBlockAddresses(file(t, "module.ll")))
	checkBitcode(t, 22, file(t, "debug.ll"))
	checkBitcode(t, 14, file(t, "debug.ll"))
	checkBitcode(t, 22, printed(t, parsedOps(t, file(t, "ops.ll"))))
	llvmTool(t, "llvm-dis", string(written(t, parsedOps(t, file(t, "ops.ll")))))
}

func TestBitcodeOfClang(t *testing.T) {
	for _, version := range []int{14, 15, 22} {
		for _, options := range []string{"-O0 -g", "-O2 -g -cl-fast-relaxed-math"} {
			t.Run(fmt.Sprint(version, options), func(t *testing.T) {
				args := append(strings.Fields(options), "-cl-kernel-arg-info", "testdata/kernel.cl")
				data := []byte(testenv.ClangBitcode(t, version, args...))
				m, want := read(t, data), parsed(t, testenv.Clang(t, version, args...))
				checkRead(t, m, data)
				sameText(t, "the facts", facts(m.Func("k")), facts(want.Func("k")))
				versionedTool(t, "opt", 19, string(written(t, m)), "-passes=verify", "-disable-output")
			})
		}
	}
}

func TestLLVM15ReadsWhatLLVM22Wrote(t *testing.T) {
	testenv.ClangReads(t, 15, written(t, read(t, []byte(testenv.ClangBitcode(t, 22, "-O2", "-g", "testdata/facts.cl")))))
}

// facts describes what a driver needs of a kernel besides its code.
func facts(f *ir.Func) string {
	var text strings.Builder
	fmt.Fprintln(&text, f.ReqdGroupSize)
	for _, p := range f.Params {
		fmt.Fprintln(&text, f.ValueName(p.Value), p.TypeName, f.Module.Types.String(p.Pointee), p.ReadOnly, p.Attrs.Has("noalias"))
	}
	for _, b := range f.Blocks {
		for _, v := range b.Insts {
			if where := f.Module.Where(f.Inst(v).Pos); !strings.HasPrefix(where, "test.") {
				fmt.Fprintln(&text, where)
			}
			if n := f.Note(v); n != nil && n.Unroll != 0 {
				fmt.Fprintln(&text, "unroll", n.Unroll)
			}
		}
	}
	return text.String()
}

func compiledKernel(t testing.TB) *ir.Module {
	t.Helper()
	m, err := clc.Compile("facts.cl", file(t, "facts.cl"), clc.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestBitcodeKeepsFactsOfOpenCLC(t *testing.T) {
	m := compiledKernel(t)
	data := written(t, m)
	sameText(t, "the facts", facts(read(t, data).Func("k")), facts(m.Func("k")))
	sameText(t, "LLVM's reading", disassembled(t, data), reassembled(t, printed(t, m)))
}

func TestBitcodeWrapper(t *testing.T) {
	data := written(t, compiledKernel(t))
	var wrapped []byte
	for _, word := range []int{0x0b17c0de, 0, 24, len(data), 7, 0} {
		wrapped = binary.LittleEndian.AppendUint32(wrapped, uint32(word))
	}
	wrapped = slices.Concat(wrapped, data, make([]byte, 12))
	sameText(t, "the wrapped module", printed(t, read(t, wrapped)), printed(t, read(t, data)))
	if _, err := llvm.ReadBitcode("cut.bc", wrapped[:100]); err == nil || !strings.Contains(err.Error(), "past the end") {
		t.Errorf("a wrapper that is cut short gives %v", err)
	}
}

func TestBitcodeRefusals(t *testing.T) {
	for want, text := range map[string]string{
		"'va_arg' is not supported":   "define i32 @f(ptr %p) { %x = va_arg ptr %p, i32\n ret i32 %x }",
		"'vscale' is not supported":   "declare void @f(<vscale x 4 x i32>)",
		"'ifunc' is not supported":    "define ptr @r() { ret ptr null }\n@f = ifunc void (), ptr @r",
		"over the limit of 256 level": "@a = global " + strings.Repeat("[1 x ", 300) + "i8" + strings.Repeat("]", 300) + " undef",
	} {
		if _, err := llvm.ReadBitcode("test.bc", assembled(t, 22, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCorpusAsBitcode(t *testing.T) {
	n := 0
	for _, dir := range []string{"corpus/parse", "corpus/to-spirv"} {
		eachSharedModule(t, dir, func(t *testing.T, text string) {
			if n++; n%120 != 0 && !*wholeCorpus || notKept.MatchString(text) {
				t.Skip("not in the sample; use -corpus")
			}
			llvmTool(t, "llvm-dis", string(written(t, parsed(t, text))))
			versions := []int{22, 19, 14}
			for _, version := range slices.Concat(versions[(n+n/120)%3:], versions) {
				if accepts(t, version, text) {
					checkBitcode(t, version, text)
					return
				}
			}
		})
	}
}

// survivesAsBitcode checks that data gives an error, or a module that can be printed and written.
func survivesAsBitcode(t *testing.T, data []byte) {
	t.Helper()
	m, err := llvm.ReadBitcode("fuzz.bc", data)
	if err != nil {
		return
	}
	printed(t, m)
	var again bytes.Buffer
	if llvm.WriteBitcode(&again, m) == nil {
		_, _ = llvm.ReadBitcode("again.bc", again.Bytes()) // it may refuse metadata that makes no sense
	}
}

func bitcodeSeeds(t testing.TB) (all [][]byte) {
	t.Helper()
	for _, name := range []string{"module.ll", "ops.ll", "debug.ll"} {
		all = append(all, written(t, parsedOps(t, withoutBlockAddresses(file(t, name)))))
	}
	return all
}

func FuzzReadBitcode(f *testing.F) {
	for _, data := range bitcodeSeeds(f) {
		f.Add(data)
	}
	f.Fuzz(survivesAsBitcode)
}

func TestDamagedBitcode(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	damage := func(original []byte) {
		for range *mutants / 2 {
			data := slices.Clone(original)
			for range 1 + rng.IntN(2) {
				data[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
			}
			survivesAsBitcode(t, data)
		}
		for n := 0; n < len(original)/2; n += 97 {
			if _, err := llvm.ReadBitcode("cut.bc", original[:n]); err == nil {
				t.Fatalf("the first %d of %d bytes are read", n, len(original))
			}
		}
	}
	for _, data := range bitcodeSeeds(t) {
		damage(data)
	}
	damage([]byte(testenv.ClangBitcode(t, 14, "-O1", "-g", "testdata/kernel.cl")))
	damage([]byte(testenv.ClangBitcode(t, 22, "-O1", "-g", "testdata/kernel.cl")))
}

func BenchmarkReadBitcode(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, text string) {
		data := written(b, parsed(b, text))
		for b.SetBytes(int64(len(data))); b.Loop(); {
			read(b, data)
		}
	})
}

func BenchmarkWriteBitcode(b *testing.B) {
	benchmarkSizes(b, func(b *testing.B, text string) {
		m := parsed(b, text)
		for b.SetBytes(int64(len(written(b, m)))); b.Loop(); {
			if err := llvm.WriteBitcode(io.Discard, m); err != nil {
				b.Fatal(err)
			}
		}
	})
}
