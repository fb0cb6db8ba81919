package randkernel

import (
	"reflect"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/testenv"
)

func TestSeedDecidesAll(t *testing.T) {
	if !reflect.DeepEqual(Generate(1), Generate(1)) {
		t.Error("one seed gave two kernels")
	}
	if Generate(1).Source == Generate(2).Source {
		t.Error("two seeds gave one kernel")
	}
}

func TestCoverage(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(100) {
		all.WriteString(Generate(seed).Source)
	}
	for _, construct := range []string{
		"barrier(", "break;", "continue;", "return;", "goto done", "goto second", "switch (", "do {",
		"atomic_add(&tally", "atomic_min(", "vload", "vstore", "? (uint *)", "= turn(", "get_global_offset", "Local:[0 0 0]", "Dims:3",
	} {
		if !strings.Contains(all.String(), construct) {
			t.Errorf("no kernel has %q", construct)
		}
	}
}

func TestClangAccepts(t *testing.T) {
	for seed := range uint64(5) {
		if text := testenv.ClangSource(t, 22, Generate(seed).Source, "-w", "-O0"); !strings.Contains(text, "@test(") {
			t.Errorf("seed %d: no kernel", seed)
		}
	}
}

func TestCompare(t *testing.T) {
	k := Generate(3)
	_, got := k.Launch()
	_, want := k.Launch()
	if err := Compare(got, want); err != nil {
		t.Fatal(err)
	}
	got[len(got)-1].Data[9]++
	if err := Compare(got, want); err == nil || !strings.HasPrefix(err.Error(), "counters[2]") {
		t.Errorf("got %v, want a difference in counters[2]", err)
	}
}
