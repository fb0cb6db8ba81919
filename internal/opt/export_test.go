package opt

import (
	"fmt"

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
