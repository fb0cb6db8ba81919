package weft

import (
	"cmp"

	"github.com/weftcompute/weft/internal/inspect"
	"github.com/weftcompute/weft/report"
)

// Report says what the compiler makes of p's kernels: their registers and memory, and
// by line of source which accesses become gathers and which branches diverge. It runs
// nothing. A report for cuda needs that package imported, but no GPU.
func (p *Program) Report(opts report.Options) (*report.Report, error) {
	opts.Device = cmp.Or(opts.Device, p.device.String())
	return inspect.Module(p.module, p.texts, opts)
}
