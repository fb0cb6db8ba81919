package randkernel

import (
	"flag"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/testenv"
)

var seeds = flag.Uint64("seeds", 5, "how many random kernels to run")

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
		"barrier(", "break;", "continue;", "return;", "goto done", "goto second", "switch (", "do {", "sub_group_shuffle(",
		"atomic_add(&tally", "atomic_min(", "vload", "vstore", "? (uint *)", "= turn(", "get_global_offset", "Local:[0 0 0]", "Dims:3",
	} {
		if !strings.Contains(all.String(), construct) {
			t.Errorf("no kernel has %q", construct)
		}
	}
}

// TestDefined counts on the interpreter to report a stray access, and on
// clang's optimiser to take advantage of any other undefined behaviour.
func TestDefined(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			want, err := Run(t.Context(), interp.New(), seed)
			if err != nil {
				t.Fatal(err)
			}
			k := Generate(seed)
			m, err := llvm.Parse("clang.ll", testenv.ClangSource(t, 22, k.Source, "-w", "-O2"))
			if err == nil {
				m, err = link.Link(m)
			}
			var got Outputs
			if err == nil {
				got, err = k.RunModule(t.Context(), interp.New(), m)
			}
			if err == nil {
				err = Compare(got, want)
			}
			if err != nil {
				t.Error(err)
			}
		})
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
