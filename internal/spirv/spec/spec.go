// Package spec is the grammar of SPIR-V, less what only shaders can use.
// Its tables are static data, sorted by number.
package spec

//go:generate go run ./gen

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Magic is the first word of a module.
const Magic = 0x07230203

// A Version of SPIR-V has its major number in the high four bits.
type Version uint8

// Versions that mean something to readers and writers.
const (
	V10    Version = 0x10
	V11    Version = 0x11
	V14    Version = 0x14
	Latest Version = 0x16
	Never  Version = 0xff // of what only an extension gives
)

func (v Version) String() string { return fmt.Sprintf("%d.%d", v>>4, v&15) }

// An Op is an opcode.
type Op uint16

// Entry returns the grammar of op, or nil if no kernel has it.
func (op Op) Entry() *Entry { return instructions.Find(uint32(op)) }

func (op Op) String() string {
	if e := op.Entry(); e != nil {
		return "Op" + e.Name()
	}
	return fmt.Sprint("opcode ", uint16(op))
}

// OpNamed returns the instruction with that name, less its "Op".
func OpNamed(name string) (Op, bool) {
	if e := instructions.Named(name); e != nil {
		return Op(e.Code), true
	}
	return 0, false
}

// An Entry describes an instruction or an enumerant.
type Entry struct {
	Code    uint32
	Version Version // from which it needs no extension

	names        string // with spaces between them
	Operands     Operands
	capabilities string // as runes
	extensions   string // with spaces between them
}

// Name returns the first of e's names.
func (e *Entry) Name() string {
	name, _, _ := strings.Cut(e.names, " ")
	return name
}

// Capabilities returns those of which e needs any one, or for a capability those that it implies.
func (e *Entry) Capabilities() []uint32 {
	var all []uint32
	for _, c := range e.capabilities {
		all = append(all, uint32(c))
	}
	return all
}

// Extensions returns those of which e needs any one before its version.
func (e *Entry) Extensions() []string { return strings.Fields(e.extensions) }

// IsExtension reports whether anything in the grammar needs the named extension.
func IsExtension(name string) bool { return hasWord(extensions, name) }

func hasWord(words, word string) bool {
	for w := range strings.SplitSeq(words, " ") {
		if w == word {
			return true
		}
	}
	return false
}

// A Table lists instructions, or the enumerants of one kind.
type Table []Entry

// Find returns the entry with that number, or nil.
func (t Table) Find(code uint32) *Entry {
	if i, ok := slices.BinarySearchFunc(t, code, func(e Entry, code uint32) int { return cmp.Compare(e.Code, code) }); ok {
		return &t[i]
	}
	return nil
}

// Named returns the entry with that name, or nil. It searches them all.
func (t Table) Named(name string) *Entry {
	for i := range t {
		if strings.Contains(t[i].names, name) && hasWord(t[i].names, name) {
			return &t[i]
		}
	}
	return nil
}

// A Kind is what an operand holds.
type Kind byte

// The kinds that are not enumerations.
const (
	ResultType Kind = 'T'
	Result     Kind = 'R'
	ID         Kind = 'i'
	Number     Kind = 'n' // also a pair, and a number of several words
	String     Kind = 's'
)

type enumeration struct {
	name   string
	isMask bool
	values Table
}

// IsEnum reports whether k is an enumeration, as the methods below require.
func (k Kind) IsEnum() bool { return k >= 0x80 }

// Name returns the name of k.
func (k Kind) Name() string { return enumerations[k-0x80].name }

// Values returns the enumerants of k.
func (k Kind) Values() Table { return enumerations[k-0x80].values }

// Enumerants yields what a word of kind k stands for: one enumerant, or one for
// each bit of a mask. Those that no kernel has are nil.
func (k Kind) Enumerants(word uint32) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if !enumerations[k-0x80].isMask {
			yield(k.Values().Find(word))
			return
		}
		for rest := word; rest != 0 && yield(k.Values().Find(rest&-rest)); {
			rest &= rest - 1
		}
	}
}

// Operands is a list of kinds. One that may be left out is followed by ?, and one that repeats by *.
type Operands string

// Result reports whether the list starts with a result's type, and whether a result comes next.
func (o Operands) Result() (typed, named bool) {
	typed = o != "" && Kind(o[0]) == ResultType
	return typed, typed || o != "" && Kind(o[0]) == Result
}

// Inputs returns the operands that follow the result.
func (o Operands) Inputs() Operands { return Operands(strings.TrimLeft(string(o), "TR")) }

// Required returns how many operands cannot be left out.
func (o Operands) Required() int {
	return len(o) - 2*(strings.Count(string(o), "?")+strings.Count(string(o), "*"))
}

// Next takes the first kind off the list, unless it repeats.
func (o *Operands) Next() (Kind, bool) {
	list := *o
	switch {
	case list == "":
		return 0, false
	case len(list) > 1 && list[1] == '*':
	case len(list) > 1 && list[1] == '?':
		*o = list[2:]
	default:
		*o = list[1:]
	}
	return Kind(list[0]), true
}

// Expand puts at the head of the list the operands that follow a word of kind k.
// It reports whether the grammar knows the word.
func (o *Operands) Expand(k Kind, word uint32) bool {
	if !k.IsEnum() {
		return true
	}
	var more Operands
	for e := range k.Enumerants(word) {
		if e == nil {
			return false
		}
		more += e.Operands
	}
	*o = more + *o
	return true
}
