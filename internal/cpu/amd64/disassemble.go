package amd64

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/weftcompute/weft/internal/ir"
)

// Disassemble lists code that Compile gave, in Intel's syntax, and the constants after it.
func (ISA) Disassemble(code []byte) string {
	var out strings.Builder
	end := eachInstruction(code, func(pc int, text string) { fmt.Fprintf(&out, "%5x:  %s\n", pc, text) })
	for pc := ir.AlignUp(end+len(endOfCode), poolAlign); pc+4 <= len(code); {
		fmt.Fprintf(&out, "%5x:  dd", pc)
		for end := min(pc+32, len(code)); pc+4 <= end; pc += 4 {
			fmt.Fprintf(&out, " %08x", binary.LittleEndian.Uint32(code[pc:]))
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// eachInstruction visits the instructions of code, and returns where they end.
func eachInstruction(code []byte, visit func(pc int, text string)) (pc int) {
	for pc < len(code) && !bytes.HasPrefix(code[pc:], []byte(endOfCode)) {
		text, size := decode(code[pc:], pc)
		visit(pc, text)
		pc += size
	}
	return pc
}

func decode(code []byte, pc int) (text string, size int) {
	in, err := x86asm.Decode(code, 64)
	if err != nil {
		return fmt.Sprintf("db %02x", code[0]), 1
	}
	// A constant is shown by its offset in the listing. Package x86asm loses the base of one in a vector instruction.
	for i, arg := range in.Args {
		if m, ok := arg.(x86asm.Mem); ok && (m.Base == x86asm.RIP || m.Base == 0 && m.Index == 0) {
			in.Args[i] = x86asm.Mem{Disp: int64(pc+in.Len) + int64(int32(m.Disp))}
		}
	}
	// It also takes the source of vpmovm2 for a write mask, and misses a broadcast into a comparison.
	text = x86asm.IntelSyntax(in, uint64(pc), nil)
	if in.Op == x86asm.VPMOVM2D || in.Op == x86asm.VPMOVM2Q {
		text = strings.NewReplacer(" {", ", ", "}", "").Replace(text)
	}
	if in.Op == x86asm.PREFETCHT0 { // of a cache line, which is no register
		text = strings.Replace(text, "zmmword ptr ", "", 1)
	}
	if in.Broadcast && !strings.Contains(text, "{1to") {
		text = strings.Replace(text, "ptr", "bcst", 1)
	}
	return text, in.Len
}
