package builtin

import (
	"fmt"

	"github.com/weftcompute/weft/internal/ir"
)

func compileSource(name, _ string) (*ir.Module, error) {
	return nil, fmt.Errorf("%s is not supported: it needs the OpenCL C front end", name)
}
