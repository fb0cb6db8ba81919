package spirv

import (
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// lineTables gives the positions of instructions as debug information, which is how LLVM has them.
func (r *reader) lineTables() {
	special := func(class string, distinct bool, fields ...ir.MDField) ir.MD {
		return r.m.Meta.Add(ir.MDNode{Kind: ir.MDSpecial, Text: class, Distinct: distinct, Fields: fields})
	}
	node := func(name string, id ir.MD) ir.MDField { return ir.MDField{Name: name, Node: id} }
	word := func(name, text string) ir.MDField { return ir.MDField{Name: name, Text: text} }
	text := func(name, s string) ir.MDField { return ir.MDField{Name: name, Text: s, Quoted: true} }

	files := mapped(r.m.Files, func(name string) ir.MD {
		return special("DIFile", false, text("filename", name), text("directory", ""))
	})
	unit := special("DICompileUnit", true, word("language", "DW_LANG_OpenCL"), node("file", files[0]), word("emissionKind", "LineTablesOnly"))
	signature := special("DISubroutineType", false, node("types", r.tuple()))
	const warnIfDifferent, version = 2, 3
	r.named("llvm.dbg.cu", unit)
	r.named("llvm.module.flags", r.tuple(r.number(warnIfDifferent), r.stringNode("Debug Info Version"), r.number(version)))

	for _, f := range r.m.Funcs {
		if f.IsDecl() {
			continue
		}
		function := special("DISubprogram", true, text("name", f.Name), node("file", files[0]), node("type", signature),
			word("spFlags", "DISPFlagDefinition"), node("unit", unit))
		attach(&f.Meta.Attached, "dbg", function)
		scopes, notes := map[int]ir.MD{0: function}, map[ir.Pos]*ir.Note{}
		noteAt := func(p ir.Pos) *ir.Note {
			if scopes[p.File()] == 0 {
				scopes[p.File()] = special("DILexicalBlockFile", false, node("scope", function), node("file", files[p.File()]), word("discriminator", "0"))
			}
			if notes[p] == nil {
				place := special("DILocation", false, word("line", strconv.Itoa(p.Line())), node("scope", scopes[p.File()]))
				notes[p] = &ir.Note{Attached: ir.Attachments{{Kind: "dbg", Node: place}}}
			}
			return notes[p]
		}
		for _, b := range f.Blocks {
			for _, v := range b.Insts {
				if f.Inst(v).Pos == 0 && f.Op(v) != ir.OpCall { // LLVM wants a place for every call
					continue
				}
				if note, own := noteAt(f.Inst(v).Pos), f.Note(v); own == nil {
					f.SetNote(v, note)
				} else {
					own.Attached = append(own.Attached, note.Attached...)
				}
			}
		}
	}
}
