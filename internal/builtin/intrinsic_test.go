package builtin_test

import (
	"fmt"
	"math/big"
	"math/bits"
	"regexp"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
)

// kernelOf wraps LLVM instructions, which find the operands in %a64, %b64 and %c64 and leave an i64 in %out.
func kernelOf(t *testing.T, d device.Device, declarations, body string) formula {
	t.Helper()
	text := declarations + `
declare i64 @_Z13get_global_idj(i32)
define spir_kernel void @k(ptr addrspace(1) %po, ptr addrspace(1) %pa, ptr addrspace(1) %pb, ptr addrspace(1) %pc) {
  %i = call i64 @_Z13get_global_idj(i32 0)
`
	for _, name := range "oabc" {
		text += fmt.Sprintf("%%q%c = getelementptr i64, ptr addrspace(1) %%p%[1]c, i64 %%i\n%%%[1]c64 = load i64, ptr addrspace(1) %%q%[1]c\n", name)
	}
	m, err := llvm.Parse("test.ll", text+body+"\nstore i64 %out, ptr addrspace(1) %qo\nret void\n}")
	if err != nil {
		t.Fatal(err)
	}
	run := load(t, d, m)
	return func(operands ...[]uint64) [][]uint64 {
		out := make([]uint64, len(operands[0]))
		run(len(out), 0, append([][]uint64{out}, operands...)...)
		return [][]uint64{out}
	}
}

// intrinsicReferences leaves out a result that is poison.
func intrinsicReferences(width int, x, y, z uint64) map[string]*big.Int {
	u := intType{width, false}
	n := int(z % uint64(width))
	want := map[string]*big.Int{
		"fshl":       shr(shl(u.concat(u.decode(x), u.decode(y)), n), width),
		"fshr":       shr(u.concat(u.decode(x), u.decode(y)), n),
		"bitreverse": u.decode(bits.Reverse64(x) >> (64 - width)),
		"ctpop":      big.NewInt(int64(bits.OnesCount64(x))),
	}
	if width%16 == 0 {
		want["bswap"] = u.decode(bits.ReverseBytes64(x) >> (64 - width))
	}
	for prefix, t := range map[string]intType{"u": u, "s": {width, true}} {
		a, b := t.decode(x), t.decode(y)
		want[prefix+"cmp"], want[prefix+"min"] = big.NewInt(int64(a.Cmp(b))), smaller(a, b)
		want[prefix+"add.sat"], want[prefix+"sub.sat"] = t.saturate(add(a, b)), t.saturate(sub(a, b))
		for op, exact := range map[string]*big.Int{"add": add(a, b), "sub": sub(a, b), "mul": mul(a, b)} {
			overflow := t.saturate(exact).Cmp(exact)
			want[prefix+op+".with.overflow"] = new(big.Int).Xor(exact, big.NewInt(int64(overflow&1)))
		}
		if y < uint64(width) {
			want[prefix+"shl.sat"] = t.saturate(shl(a, int(y)))
		}
	}
	return want
}

func intrinsicCall(name string, width int) (declaration, body string) {
	result, args := "T", []string{"T %a", "T %b"}
	finish := "%r = freeze T %v"
	switch {
	case strings.HasPrefix(name, "fsh"):
		args = append(args, "T %c")
	case name[0] == 'b' || name == "ctpop":
		args = args[:1]
	case strings.HasSuffix(name, "overflow"):
		result = "{T, i1}"
		finish = "%x = extractvalue {T, i1} %v, 0\n%o = extractvalue {T, i1} %v, 1\n%y = zext i1 %o to T\n%r = xor T %x, %y"
	}
	call := fmt.Sprintf("%s @llvm.%s.T(%s)", result, name, strings.Join(args, ", "))
	down, up := "trunc", "zext"
	if width == 64 {
		down, up = "bitcast", "bitcast"
	}
	for _, operand := range "abc" {
		body += fmt.Sprintf("%%%c = %s i64 %%%[1]c64 to T\n", operand, down)
	}
	typed := strings.NewReplacer("T", fmt.Sprint("i", width))
	return typed.Replace("declare " + call), typed.Replace(body + "%v = call " + call + "\n" + finish + "\n%out = " + up + " T %r to i64")
}

func TestIntegerIntrinsics(t *testing.T) {
	for _, width := range []int{5, 8, 32, 48, 64} {
		kind := intType{width: width}
		args := columns(kind.edges(), 3)
		var wants []map[string]*big.Int
		for i := range args[0] {
			wants = append(wants, intrinsicReferences(width, args[0][i], args[1][i], args[2][i]))
		}
		onDevices(t, func(t *testing.T, d device.Device) {
			for name := range wants[0] {
				declaration, body := intrinsicCall(name, width)
				for i, got := range kernelOf(t, d, declaration, body)(args...)[0] {
					if want := wants[i][name]; want != nil && got != kind.wrap(want) {
						t.Errorf("%s.i%d(%#x, %#x, %#x) is %#x, want %#x", name, width, args[0][i], args[1][i], args[2][i], got, kind.wrap(want))
						break
					}
				}
			}
		})
	}
}

func TestOtherIntrinsics(t *testing.T) {
	const nan, minusZero, one, two = 0x7ff8 << 48, 1 << 63, 0x3ff0 << 48, 0x4000 << 48
	single := func(x float64) uint64 { return ir.FloatBits(ir.F32, x) }
	double := func(x float64) uint64 { return ir.FloatBits(ir.F64, x) }
	// The call takes %a and %b, doubles with the operands' bits. The finish makes %out of its result %v.
	const asBits, extended = "bitcast double %v to i64", "zext i1 %v to i64"
	onDevices(t, func(t *testing.T, d device.Device) {
		for _, c := range []struct {
			call, finish string
			a, b, want   uint64
		}{
			{"double @llvm.minimum.f64(double %a, double %b)", asBits, 0, minusZero, minusZero},
			{"double @llvm.maximum.f64(double %a, double %b)", asBits, minusZero, 0, 0},
			{"double @llvm.maximum.f64(double %a, double %b)", "bitcast double %v to i64\n%out = lshr i64 %w, 51", one, nan, 0xfff},
			{"double @llvm.maxnum.f64(double %a, double %b)", asBits, nan, two, two},
			{"double @llvm.fmuladd.f64(double %a, double %a, double %b)", asBits, one + 1, double(-1 - 0x1p-51), double(0x1p-104)},
			{"double @llvm.powi.f64.i32(double %a, i32 -3)", asBits, two, 0, double(0.125)},
			{"double @llvm.ldexp.f64.i32(double %a, i32 -1074)", asBits, one, 0, 1},
			{"{double, i32} @llvm.frexp.f64.i32(double %a)", "extractvalue {double, i32} %v, 1\n%out = zext i32 %w to i64", two, 0, 2},
			{"i64 @llvm.llround.i64.f64(double %a)", "freeze i64 %v", double(2.5), 0, 3},
			{"i64 @llvm.lrint.i64.f64(double %a)", "freeze i64 %v", double(2.5), 0, 2},
			{"i12 @llvm.fptosi.sat.i12.f64(double %a)", "zext i12 %v to i64", double(-1e9), 0, 0x800},
			{"i64 @llvm.fptoui.sat.i64.f64(double %a)", "freeze i64 %v", double(1e30), 0, 1<<64 - 1},
			{"i1 @llvm.is.fpclass.f64(double %a, i32 32)", extended, minusZero, 0, 1},
			{"i1 @llvm.is.fpclass.f64(double %a, i32 991)", extended, minusZero, 0, 0},
			{"i1 @llvm.is.fpclass.f64(double %a, i32 128)", extended, 1, 0, 1},
			{"i1 @llvm.is.fpclass.f64(double %a, i32 1)", extended, nan, 0, 0},
			{"i64 @llvm.expect.i64(i64 %a64, i64 0)", "freeze i64 %v", 7, 0, 7},
			{"i64 @llvm.vector.reduce.smin.v3i64(<3 x i64> <i64 4, i64 -1, i64 2>)", "freeze i64 %v", 0, 0, 1<<64 - 1},
			{"i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> <i1 0, i1 0, i1 1, i1 1>, i1 1)", "freeze i64 %v", 0, 0, 2},
			{"i64 @llvm.experimental.cttz.elts.i64.v2i32(<2 x i32> <i32 0, i32 0>, i1 0)", "freeze i64 %v", 0, 0, 2},
			{"i64 @llvm.experimental.vector.extract.last.active.v3i64(<3 x i64> <i64 4, i64 5, i64 6>, <3 x i1> <i1 1, i1 1, i1 0>, i64 %a64)", "freeze i64 %v", 7, 0, 5},
			{"i64 @llvm.experimental.vector.extract.last.active.v2i64(<2 x i64> <i64 4, i64 5>, <2 x i1> <i1 0, i1 0>, i64 %a64)", "freeze i64 %v", 7, 0, 7},
			{"double @llvm.vector.reduce.fadd.v2f64(double %a, <2 x double> <double 1.0e30, double -1.0e30>)", asBits, one, 0, 0},
			{"float @llvm.convert.from.fp16.f32(i16 15360)", "bitcast float %v to i32\n%out = zext i32 %w to i64", 0, 0, single(1)},
			{"double @llvm.fabs.f64(double %a)", "frem double %v, %b\n%out = bitcast double %w to i64", double(-7.5), two, double(1.5)},
		} {
			finish := "%out = " + c.finish
			if strings.Contains(c.finish, "%out") {
				finish = "%w = " + c.finish
			}
			body := "%a = bitcast i64 %a64 to double\n%b = bitcast i64 %b64 to double\n%v = call " + c.call + "\n" + finish
			declaration := "declare " + operandValue.ReplaceAllString(c.call, "$1")
			if got := kernelOf(t, d, declaration, body)([]uint64{c.a}, []uint64{c.b}, []uint64{0})[0][0]; got != c.want {
				t.Errorf("%s of %#x, %#x is %#x, want %#x", c.call, c.a, c.b, got, c.want)
			}
		}
	})
}

var operandValue = regexp.MustCompile(` (?:%\w+|-?\d+|<[^x]*>)([,)])`)
