package ptx

import (
	"bytes"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// mark notes that what is written next comes from v, if anyone is listening.
func (e *emitter) mark(v ir.Value) {
	if e.f.Module.Account != nil {
		e.marks = append(e.marks, ir.Mark{Offset: len(e.text), Pos: e.f.Inst(v).Pos})
	}
}

// account tells of the finished kernel.
func (e *emitter) account() {
	a := e.f.Module.Account
	if a == nil {
		return
	}
	head, tail, _ := strings.Cut(e.kernel.Text, string(e.text))
	a.Code = append(ir.Lines(strings.TrimLeft(head, "\n"), nil), ir.Lines(string(e.text), e.marks)...)
	a.Code = append(a.Code, ir.Lines(tail, nil)...)
	a.Group, a.Instructions = e.cfg.Local, bytes.Count(e.text, []byte(";\n"))
}
