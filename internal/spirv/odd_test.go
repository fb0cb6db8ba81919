package spirv_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// An oddKernel is a random kernel on types that SPIR-V lacks. It loads from the first
// half of its buffer, and stores each result to a place of its own in the second.
type oddKernel struct {
	*rand.Rand
	body, declarations strings.Builder
	values, stored     int
}

type oddType struct{ width, lanes int }

func (t oddType) String() string {
	if t.lanes == 0 {
		return fmt.Sprint("i", t.width)
	}
	return fmt.Sprintf("<%d x i%d>", t.lanes, t.width)
}

func (t oddType) bits() int { return t.width * max(t.lanes, 1) }

func (t oddType) splat(n int) string {
	if t.lanes == 0 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("splat (i%d %d)", t.width, n)
}

func pick[T any](k *oddKernel, choices ...T) T { return choices[k.IntN(len(choices))] }

func (k *oddKernel) emit(format string, args ...any) string {
	k.values++
	fmt.Fprintf(&k.body, "  %%v%d = %s\n", k.values, fmt.Sprintf(format, args...))
	return fmt.Sprintf("%%v%d", k.values)
}

func (k *oddKernel) load(t oddType) string {
	return k.emit("load %v, ptr addrspace(1) %s, align 1", t, k.emit("getelementptr i8, ptr addrspace(1) %%out, i64 %d", k.IntN(128)))
}

// store widens the lanes to whole bytes, since the bits past an odd width may be anything.
func (k *oddKernel) store(t oddType, v string) {
	if whole := (oddType{(t.width + 7) &^ 7, t.lanes}); whole != t {
		t, v = whole, k.emit("%s %v %s to %v", pick(k, "zext", "sext"), t, v, whole)
	}
	p := k.emit("getelementptr i8, ptr addrspace(1) %%out, i64 %d", 256+k.stored)
	fmt.Fprintf(&k.body, "  store %v %s, ptr addrspace(1) %s, align 1\n", t, v, p)
	k.stored += t.bits() / 8
}

func (k *oddKernel) intrinsic(name string, t oddType, flag string, args ...string) string {
	symbol := fmt.Sprintf("@llvm.%s.v%di%d", name, t.lanes, t.width)
	if !strings.Contains(k.declarations.String(), symbol+"(") {
		params := strings.Repeat(fmt.Sprint(", ", t), len(args))[2:]
		fmt.Fprintf(&k.declarations, "declare %v %s(%s%s)\n", t, symbol, params, strings.TrimSuffix(flag, " false"))
	}
	return k.emit("call %v %s(%v %s%s)", t, symbol, t, strings.Join(args, fmt.Sprint(", ", t, " ")), flag)
}

func (k *oddKernel) step() {
	t := oddType{pick(k, 1, 2, 7, 8, 24, 32, 33, 48, 64, 65, 100, 128), pick(k, 0, 0, 0, 1, 2, 5, 6)}
	if t.width > 64 {
		t.lanes = 0
	}
	x, y := k.load(t), k.load(t)
	switch k.IntN(9) {
	case 0:
		k.store(t, k.emit("%s %v %s, %s", pick(k, "add", "sub", "mul", "and", "or", "xor"), t, x, y))
	case 1:
		amount := k.emit("urem %v %s, %s", t, y, t.splat(t.width))
		k.store(t, k.emit("%s %v %s, %s", pick(k, "shl", "lshr", "ashr"), t, x, pick(k, amount, t.splat(k.IntN(t.width)))))
	case 2:
		if t.width > 2 { // a divisor that is neither 0 nor -1
			y = k.emit("or %v %s, %s", t, k.emit("ashr %v %s, %s", t, y, t.splat(t.width/2)), t.splat(2))
			y = k.emit("and %v %s, %s", t, y, t.splat(-2))
			k.store(t, k.emit("%s %v %s, %s", pick(k, "udiv", "sdiv", "urem", "srem"), t, x, y))
		}
	case 3:
		cond := k.emit("icmp %s %v %s, %s", pick(k, "eq", "ne", "ult", "sle", "sgt", "uge"), t, x, pick(k, x, y, y))
		k.store(t, k.emit("select %v %s, %v %s, %v %s", oddType{1, t.lanes}, cond, t, x, t, y))
	case 4:
		k.store(t, k.intrinsic(pick(k, "smin", "umax", "sadd.sat", "usub.sat"), t, "", x, y))
	case 5:
		k.store(t, k.intrinsic(pick(k, "abs", "ctlz", "cttz"), t, ", i1 false", x))
		k.store(t, k.intrinsic("ctpop", t, "", x))
	case 6:
		if whole := (oddType{t.bits(), 0}); t.lanes > 0 && whole.width <= 128 {
			k.store(whole, k.emit("bitcast %v %s to %v", t, x, whole))
			k.store(t, k.emit("bitcast %v %s to %v", whole, k.load(whole), t))
		}
	case 7:
		if elem := (oddType{t.width, 0}); t.lanes > 0 {
			index := k.emit("urem i32 %s, %d", k.load(oddType{32, 0}), t.lanes)
			lane := k.emit("extractelement %v %s, i32 %s", t, x, index)
			k.store(t, k.emit("insertelement %v %s, %v %s, i32 %s", t, y, elem, lane, pick(k, index, "0")))
			k.store(oddType{t.width, 3}, k.emit("shufflevector %v %s, %v %s, <3 x i32> <i32 %d, i32 0, i32 %d>", t, x, t, y, t.lanes, t.lanes-1))
		}
	default:
		pair := fmt.Sprintf("{ i8, [2 x %v] }", t)
		p := k.emit("getelementptr %s, ptr %s, i32 0, i32 1, i32 1", pair, k.emit("alloca %s", pair))
		fmt.Fprintf(&k.body, "  store %v %s, ptr %s\n", t, x, p)
		k.store(t, k.emit("freeze %v %s", t, k.emit("load %v, ptr %s", t, p)))
	}
}

func TestOddTypesKeepTheirMeaning(t *testing.T) {
	for seed := range uint64(24) {
		k := &oddKernel{Rand: rand.New(rand.NewPCG(seed, 0))}
		for k.stored < 600 {
			k.step()
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := fmt.Sprintf("%sdefine spir_kernel void @test(ptr addrspace(1) %%out) {\n%s  ret void\n}\n", &k.declarations, &k.body)
			sameAfterTrip(t, text, leastOfAll)
		})
	}
}
