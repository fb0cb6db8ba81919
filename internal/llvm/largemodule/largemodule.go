// Package largemodule writes LLVM modules of any size, for benchmarks.
package largemodule

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const preamble = `target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
target triple = "spir64-unknown-unknown"
declare spir_func i64 @_Z13get_global_idj(i32)
declare spir_func float @_Z4sqrtf(float)
`

const global = "ptr addrspace(1)"

// Text returns a spir64 module of n functions, each a loop of about 100 random
// instructions. Every tenth, and the last, is a kernel that calls those before it in a chain.
func Text(n int, seed uint64) string {
	w := writer{rng: rand.New(rand.NewPCG(seed, 0))}
	w.text.WriteString(preamble)
	for i := range n {
		w.function(i, i%10 == 9 || i == n-1)
	}
	return w.text.String()
}

type writer struct {
	text strings.Builder
	rng  *rand.Rand
}

func (w *writer) line(format string, args ...any) { fmt.Fprintf(&w.text, format+"\n", args...) }

func (w *writer) pick(choices ...string) string { return choices[w.rng.IntN(len(choices))] }

func (w *writer) function(index int, isKernel bool) {
	convention := "spir_func"
	if isKernel {
		convention = "spir_kernel"
	}
	w.line(`define %[1]s void @f%[2]d(%[3]s %%a, %[3]s %%b, i32 %%n) {
entry:
  %%g = call spir_func i64 @_Z13get_global_idj(i32 0)
  %%p = getelementptr inbounds float, %[3]s %%a, i64 %%g
  %%x = load float, %[3]s %%p, align 4
  br label %%loop
loop:
  %%i0 = phi i32 [ 0, %%entry ], [ %%next, %%loop ]
  %%v0 = phi float [ %%x, %%entry ], [ %%acc, %%loop ]`, convention, index, global)
	v, i := w.loopBody()
	w.line(`  %%acc = fadd float %%v%d, %%x
  %%next = add nsw i32 %%i0, 1
  %%more = icmp slt i32 %%next, %%n
  br i1 %%more, label %%loop, label %%exit
exit:
  store float %%acc, %s %%p, align 4`, v, global)
	if index%10 != 0 {
		w.line("  call spir_func void @f%d(%[2]s %%a, %[2]s %%b, i32 %%i%d)", index-1, global, i)
	}
	w.line("  ret void\n}")
}

// loopBody returns the numbers of its last float and its last integer.
func (w *writer) loopBody() (v, i int) {
	for step := range 60 {
		switch kind := w.rng.Float64(); {
		case kind < 0.30:
			w.line("  %%i%d = %s i32 %%i%d, %s", i+1, w.pick("add", "mul", "xor"), i, w.pick("%n", fmt.Sprint(2+w.rng.IntN(254))))
			i++
			continue
		case kind < 0.75:
			w.line("  %%v%d = %s float %%v%d, %%v%d", v+1, w.pick("fadd", "fmul", "fsub"), v, w.rng.IntN(v+1))
		case kind < 0.87:
			w.line("  %%e%d = zext i32 %%i%d to i64", step, i)
			w.line("  %%q%[1]d = getelementptr inbounds float, %[2]s %%b, i64 %%e%[1]d", step, global)
			w.line("  %%l%[1]d = load float, %[2]s %%q%[1]d, align 4", step, global)
			w.line("  %%v%d = fadd float %%v%d, %%l%d", v+1, v, step)
		case kind < 0.96:
			w.line("  %%c%d = icmp slt i32 %%i%d, %%n", step, i)
			w.line("  %%v%d = select i1 %%c%d, float %%v%d, float %%x", v+1, step, v)
		default:
			w.line("  %%v%d = call spir_func float @_Z4sqrtf(float %%v%d)", v+1, v)
		}
		v++
	}
	return v, i
}
