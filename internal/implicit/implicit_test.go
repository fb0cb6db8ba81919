package implicit_test

import (
	"strings"
	"testing"

	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
)

func TestNeedsPassToCallersRoundCycles(t *testing.T) {
	m := ir.NewModule("calls")
	calls := map[string][]string{"top": {"ping"}, "ping": {"pong"}, "pong": {"ping", "pong", "log"}, "apart": {"sizes"}, "sizes": nil}
	for _, name := range []string{"log", "pong", "sizes", "top", "ping", "apart"} {
		m.NewFunc(name, m.Types.Func(ir.Void))
	}
	for name, callees := range calls {
		b := ir.Builder{F: m.Func(name), Block: m.Func(name).NewBlock()}
		for _, callee := range callees {
			b.Call(m.Func(callee))
		}
		if q, asks := map[string]ir.Query{"ping": ir.GlobalOffset, "top": ir.LocalID, "sizes": ir.GlobalSize}[name]; asks {
			b.Query(ir.I64, q, 0)
		}
		b.Ret()
	}
	needs := implicit.Find(m, func(callee *ir.Func, needs implicit.Set) implicit.Set {
		if callee.IsDecl() {
			return implicit.Print
		}
		return needs
	})
	for name, want := range map[string]string{
		"top": "local_id global_offset print", "ping": "global_offset print", "pong": "global_offset print", "apart": "global_size", "log": "",
	} {
		if got := strings.Join(needs[m.Func(name).Index].Names(), " "); got != want {
			t.Errorf("%s needs %q, want %q", name, got, want)
		}
	}
}
