package clc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/testenv"
)

func TestMacrosAreSorted(t *testing.T) {
	if !slices.IsSorted(limitMacros[:]) || !slices.IsSorted(reservedMacros[:]) {
		t.Error("lookup needs sorted tables")
	}
}

// Each constant has the value and the type that clang's header gives it.
func TestConstantsMatchClang(t *testing.T) {
	source := "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
	for _, definition := range limitMacros {
		name, value, _ := strings.Cut(definition, " ")
		if name != "NAN" && name != "NULL" && !strings.Contains(name, "(") {
			source += fmt.Sprintf("_Static_assert(_Generic(%s, __typeof__(%s): %[1]s == %[2]s), %[1]q);\n", name, value)
		}
	}
	testenv.ClangSource(t, 22, source, "-w")
}
