package ptx

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftcompute/weft/bench/benchcase"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/randkernel"
	"github.com/weftcompute/weft/internal/testenv"
)

func list(t *testing.T, name, source, options string) string {
	t.Helper()
	opts, err := clc.ParseOptions(options)
	var m *ir.Module
	if strings.HasSuffix(name, ".ll") {
		m, err = llvm.Parse(name, source)
	} else if err == nil {
		m, err = clc.Compile(name, source, opts)
	}
	if err == nil {
		m, err = link.Link(m)
	}
	var text string
	if err == nil {
		text, err = Listing(m)
	}
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestListingsAssemble(t *testing.T) {
	cases, err := benchcase.LoadAll(filepath.Join(testenv.Root(), "bench", "cases"), nil, benchcase.Small)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { assemble(t, list(t, c.Name+".cl", c.Source, c.Options)) })
	}
	for _, r := range testenv.Reports(t) {
		t.Run(r.Name, func(t *testing.T) { assemble(t, list(t, r.Name, r.Source, "")) })
	}
	for seed := range uint64(5) {
		t.Run("random", func(t *testing.T) { assemble(t, list(t, "random.cl", randkernel.Generate(seed).Source, "")) })
	}
}

func TestListingHoldsVariables(t *testing.T) {
	text := list(t, "test.cl", `global long n = 0x1234; global long *global at = &n; global int zeros[1000];
		kernel void one(global long *p) { *p = *at; }
		kernel void two(int i) { zeros[i] = n++; }`, "")
	for want, count := range map[string]int{".entry one(": 1, ".entry two(": 1, "0x1234": 1, "$statics+": 1} {
		if got := strings.Count(text, want); got != count {
			t.Errorf("%q occurs %d times, want %d, in\n%s", want, got, count, text)
		}
	}
	assemble(t, text)
}
