package opt_test

import (
	"fmt"
	"testing"

	"github.com/weftcompute/weft/internal/llvm"
)

// Copies that overlap either way, fills, and atomic operations on parts of a word.
func TestExpandedMemory(t *testing.T) {
	const kernel = `
define spir_kernel void @test(ptr addrspace(1) %%p) {
  %%q = getelementptr i8, ptr addrspace(1) %%p, i64 8
  %%odd = getelementptr i8, ptr addrspace(1) %%p, i64 6
  %%byte = load i8, ptr addrspace(1) %%odd
  %%n = zext i8 %%byte to i64
  %s
  ret void
}
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)`
	var bodies []string
	for _, size := range []string{"0", "7", "24", "400", "401", "%n"} {
		bodies = append(bodies,
			"call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 4 %q, i64 "+size+", i1 false)",
			"call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 4 %q, ptr addrspace(1) align 4 %p, i64 "+size+", i1 false)",
			"call void @llvm.memset.p1.i64(ptr addrspace(1) align 4 %q, i8 %byte, i64 "+size+", i1 false)")
	}
	for _, op := range []string{"xchg", "add", "nand", "min", "umax", "uinc_wrap", "udec_wrap"} {
		bodies = append(bodies, "%old = atomicrmw "+op+" ptr addrspace(1) %odd, i16 -300 seq_cst\nstore i16 %old, ptr addrspace(1) %q")
	}
	for _, expected := range []string{"%byte", "0"} {
		bodies = append(bodies, "%r = cmpxchg ptr addrspace(1) %odd, i8 "+expected+", i8 9 seq_cst monotonic\n"+
			"%ok = extractvalue { i8, i1 } %r, 1\n%wide = zext i1 %ok to i8\nstore i8 %wide, ptr addrspace(1) %q")
	}
	data := make([]byte, 512)
	for i := range data {
		data[i] = byte(7*i + 1)
	}
	for i, body := range bodies {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			agree(t, prepare(t, check(llvm.Parse("test.ll", fmt.Sprintf(kernel, body)))(t), "test"), oneDimension(1, 1, data))
		})
	}
}
