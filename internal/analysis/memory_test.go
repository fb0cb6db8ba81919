package analysis_test

import (
	"slices"
	"testing"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/llvm"
)

func TestLocalStoresWriteNoBuffer(t *testing.T) {
	m, err := llvm.Parse("test.ll", `define spir_kernel void @k(ptr addrspace(1) %in, ptr addrspace(3) %a, ptr addrspace(3) %b, i1 %which) {
		%x = load i32, ptr addrspace(1) %in
		%p = select i1 %which, ptr addrspace(3) %a, ptr addrspace(3) %b
		store i32 %x, ptr addrspace(3) %p
		ret void
	}`)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := analysis.UseOf(m.Funcs[0]).Writes, []bool{false, true, true, false}; !slices.Equal(got, want) {
		t.Errorf("writes %v, want %v", got, want)
	}
}
