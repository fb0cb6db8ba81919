package opt

import (
	"fmt"
	"testing"

	"github.com/weftcompute/weft/internal/ir"
)

// VerifyPasses has every pass checked, or none.
func VerifyPasses(on bool) {
	afterPass = nil
	if on {
		afterPass = func(_ string, f *ir.Func) {
			if err := f.Verify(); err != nil {
				panic(fmt.Errorf("it left invalid IR: %w", err))
			}
		}
	}
}

// AlwaysShare has every function shared that is worth it, until the test ends.
func AlwaysShare(t *testing.T) {
	usual := growth
	growth = func(int) int { return 0 }
	t.Cleanup(func() { growth = usual })
}
