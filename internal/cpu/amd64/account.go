package amd64

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// account tells of the code that e has just made.
func (e *emitter) account(a *ir.Account, code []byte) {
	for _, m := range e.allocator.Moves {
		if !m.To.IsReg() {
			a.Spills++
		} else if !m.From.IsReg() && !e.Values[m.From.Value()].Const {
			a.Reloads++
		}
	}
	var marks []ir.Mark
	for i, b := range e.Blocks {
		for pos := b.Start; pos < b.End; pos++ {
			in, p := &e.insts[pos], &e.pieces[i]
			marks = append(marks, ir.Mark{Offset: p.offset + int(e.starts[pos]) - p.start, Pos: in.source})
			for k, v := range &in.Uses {
				if v != 0 && !e.Values[v].Const && e.allocator.Assigned[pos].Uses[k] == regalloc.NoReg {
					a.Reloads++
				}
			}
		}
	}
	eachInstruction(code, func(pc int, text string) {
		for len(marks) > 1 && marks[1].Offset <= pc {
			marks = marks[1:]
		}
		a.Code = append(a.Code, ir.Line{Text: fmt.Sprintf("%5x:  %s", pc, text), Pos: marks[0].Pos})
		if !strings.Contains(text, "nop") {
			a.Instructions++
		}
	})
}
