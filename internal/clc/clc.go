// Package clc compiles OpenCL C to IR.
//
// It walks a program twice. Package parse pulls tokens from the preprocessor, pp, and builds
// a checked tree; package lower turns what is used of that tree into IR. No header is read:
// OpenCL C's macros, types and builtins are looked up when a program first names them.
package clc

import (
	"errors"
	"fmt"
	"sync"

	"github.com/weftcompute/weft/internal/clc/lower"
	"github.com/weftcompute/weft/internal/clc/parse"
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/ir"
)

// ErrInternal marks an error that is a fault of the front end, not of the source.
var ErrInternal = errors.New("internal error in the OpenCL C front end")

// A workspace is the memory of one compilation, which the next can use again.
type workspace struct {
	tokens pp.Preprocessor
	parser parse.Parser
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// smallSource is the size past which a workspace is too large to keep.
const smallSource = 256 << 10

// Compile translates a source, which messages call name. It stops at the first fault:
// the error is "file:line:col: message", then the source line and a caret.
func Compile(name, source string, opts Options) (m *ir.Module, err error) {
	version, err := versionOf(opts.Std)
	if err != nil {
		return nil, err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *pp.Error:
			m, err = nil, r
		default:
			m, err = nil, fmt.Errorf("%s: %w: %v", name, ErrInternal, r)
		}
	}()
	d := dialect{version: version, fastMath: opts.FloatFlags == ir.FastMath, finiteMath: opts.FloatFlags&ir.NoNaNs != 0}
	w := workspaces.Get().(*workspace)
	tokens := &w.tokens
	tokens.Start(name, source, pp.Config{
		Defines: opts.Defines, Undefines: opts.Undefines, Includes: opts.Includes, IncludeDirs: opts.IncludeDirs,
		ReadFile: opts.ReadFile, Predefined: d.macro, Has: has,
		Warn: opts.warn(), WarningsFail: opts.WarningsFail && !opts.Quiet,
	})
	unit := w.parser.Unit(tokens, parse.Config{Generic: version >= 200, SingleConstants: opts.SingleConstants, Library: opts.Library, Extensions: Extensions})
	m = lower.Unit(name, unit, lower.Config{Sources: &tokens.Sources, NoPositions: opts.Library, FloatFlags: opts.FloatFlags})
	if tokens.Size() <= smallSource {
		workspaces.Put(w)
	}
	return m, nil
}
