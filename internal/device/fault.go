package device

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// A Fault is something that a work-item did which ended its launch.
type Fault struct {
	Kernel string
	Where  string // file:line
	Item   []int  // its global id
	What   string
	Read   bool // it was a stray read, which changed nothing
}

// Trapped is the What of a trap.
const Trapped = "trap"

func (f *Fault) Error() string {
	return fmt.Sprintf("%s: kernel %s, %s: %s", f.Where, f.Kernel, WorkItem(f.Item), f.What)
}

// WorkItem words the work-item that has a global id.
func WorkItem(id []int) string {
	text := strings.ReplaceAll(strings.Trim(fmt.Sprint(id), "[]"), " ", ", ")
	if len(id) > 1 {
		text = "(" + text + ")"
	}
	return "work-item " + text
}

// Recover, when deferred, turns a panic into an error that says what was being done.
func Recover(err *error, doing string) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("internal error while %s: %v", doing, r)
	}
}

// OutOfBounds words a stray access at a byte offset from the start of an object,
// which has size bytes in elements of the given size.
func OutOfBounds(write bool, object string, offset, size, element int64) string {
	index := max(offset, size) / element // of the first element that is not there
	if offset < 0 {
		index = (offset+1)/element - 1
	}
	return fmt.Sprintf("%s out of bounds: index %d of %s, which has length %d", verb(write), index, object, size/element)
}

// Astray words an access at an address that is in no object.
func Astray(write bool, addr uint64) string {
	const nullPage = 1 << 16
	if addr < nullPage {
		return verb(write) + " through a null pointer"
	}
	if write {
		return fmt.Sprintf("write at address %#x, which is in nothing that this launch may write", addr)
	}
	return fmt.Sprintf("read at address %#x, which is in no buffer or variable of this launch", addr)
}

// WriteToConstant words a write to a constant variable.
func WriteToConstant(variable string) string { return "write to " + variable + ", which is constant" }

func verb(write bool) string {
	if write {
		return "write"
	}
	return "read"
}

// Describe words an object of some kind, whose name may be empty.
func Describe(kind, name string) string {
	if name == "" {
		return "a " + kind
	}
	return kind + " " + name
}

// VariableName returns the kind of g, and its name as the source of the kernel f has it.
func VariableName(f *ir.Func, g *ir.GlobalVar) (kind, name string) {
	// A function's variable is named after it, as kernel.table.
	if kind, name = "variable", strings.TrimPrefix(g.Name, f.Name+"."); g.Space == ir.Local {
		kind = "local variable"
	}
	return kind, name
}

// ElementSize returns the size of what an index into a variable of type t counts,
// or 0 for a struct, where that depends on the member.
func ElementSize(types *ir.Types, t ir.Type) int64 {
	if t.Kind() == ir.KindStruct {
		return 0
	}
	for t.Kind() == ir.KindArray {
		t = types.Info(t).Elem
	}
	return types.Size(t)
}
