package ptx

import (
	"slices"
	"strings"
	"testing"
)

func TestTables(t *testing.T) {
	const source = `define spir_kernel void @k(ptr addrspace(1) noalias %table, ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out) {
		%i = load i64, ptr addrspace(1) %in, align 8
		%p = getelementptr i8, ptr addrspace(1) %table, i64 %i
		%x = load i32, ptr addrspace(1) %p, align 4
		%q = getelementptr i8, ptr addrspace(1) %out, i64 %i
		%y = load i32, ptr addrspace(1) %q, align 4
		%z = add i32 %x, %y
		store i32 %z, ptr addrspace(1) %out, align 4
		ret void
	}`
	// The second is written, so it must stay where it is.
	k, err := compileFlat(t, source, Config{Local: [3]int{16, 4, 1}, Tables: []Table{{Param: 0, Bytes: 400}, {Param: 2, Bytes: 400}}})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(k.Lookups, []int{0}) || strings.Count(k.Text, "ld.shared") != 1 || k.StaticShared != 512 {
		t.Errorf("lookups in %v, and %d bytes of shared memory:\n%s", k.Lookups, k.StaticShared, k.Text)
	}
	assemble(t, k.Text)
}
