package signature

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// A part is a type, or a pointee with its qualifiers. The Itanium ABI numbers the
// compound parts of a name as they end, and spells one that recurs by its number.
type part struct {
	Type
	qualified bool
}

// Mangle returns the symbol of an overload, as clang spells it for spir64.
func Mangle(name string, params []Type) string {
	m := mangler{text: make([]byte, 0, 64)}
	m.text = append(strconv.AppendInt(append(m.text, "_Z"...), int64(len(name)), 10), name...)
	for _, t := range params {
		m.part(part{Type: t})
	}
	if len(params) == 0 {
		m.write("v")
	}
	return string(m.text)
}

type mangler struct {
	text []byte
	seen []part
}

func (m *mangler) write(s string) { m.text = append(m.text, s...) }

func (m *mangler) part(p part) {
	if i := slices.Index(m.seen, p); i >= 0 {
		if m.write("S"); i > 0 {
			m.write(strings.ToUpper(strconv.FormatInt(int64(i-1), 36)))
		}
		m.write("_")
		return
	}
	inner := p
	switch {
	case p.Pointer:
		m.write("P")
		inner.Pointer, inner.qualified = false, true
	case p.qualified:
		// The private space is not spelled, but takes a number all the same.
		if p.Space != ir.Private {
			space := "AS" + strconv.Itoa(int(p.Space))
			m.write("U" + strconv.Itoa(len(space)) + space)
		}
		if p.Volatile {
			m.write("V")
		}
		if p.Const {
			m.write("K")
		}
		inner = part{Type: Type{Scalar: p.Scalar, Lanes: p.Lanes, Name: p.Name, Atomic: p.Atomic}}
	case p.Atomic:
		m.write("U7_Atomic")
		inner.Atomic = false
	case p.Lanes > 1:
		m.write("Dv" + strconv.Itoa(int(p.Lanes)) + "_")
		inner.Lanes = 1
	case p.Name == BFloat:
		m.write("DF16b")
		return
	case p.Name != "":
		m.write(strconv.Itoa(len(p.Name)) + p.Name)
		m.seen = append(m.seen, p)
		return
	default:
		if m.write(scalars[p.Scalar].mangled); p.Scalar >= Event {
			m.seen = append(m.seen, p)
		}
		return
	}
	m.part(inner)
	m.seen = append(m.seen, p)
}

// Demangle reads the symbol of a function whose parameters a [Type] can describe.
// Address spaces may be spelled by name, as for targets that have no map, or by
// number; a number is returned as it stands, so it means what the symbol's own
// target says. An enum in namespace __spv is an Int.
func Demangle(symbol string) (name string, params []Type, ok bool) {
	// Only OpenCL C gives an unqualified pointee a number: see mangler.part.
	for _, openCL := range [...]bool{true, false} {
		d := demangler{rest: symbol, openCL: openCL}
		if name, params = d.function(); !d.failed {
			return name, params, true
		}
	}
	return "", nil, false
}

// BaseName returns the name in a symbol and whether it is mangled, whatever its
// parameters are, and for a template too. A name in a namespace is left whole.
func BaseName(symbol string) (name string, isMangled bool) {
	d := demangler{rest: symbol}
	if d.eat("_Z") {
		if name = d.identifier(); !d.failed {
			return name, true
		}
	}
	return symbol, false
}

type demangler struct {
	rest   string
	seen   []part
	openCL bool
	depth  int
	failed bool
}

// maxDepth is more than any Type needs, and bounds recursion on a bad symbol.
const maxDepth = 8

func (d *demangler) fail() part {
	d.rest, d.failed = "", true
	return part{}
}

func (d *demangler) eat(prefix string) (ok bool) {
	d.rest, ok = strings.CutPrefix(d.rest, prefix)
	return ok
}

func (d *demangler) atDigit() bool { return d.rest != "" && d.rest[0] >= '0' && d.rest[0] <= '9' }

func (d *demangler) number() int {
	rest := strings.TrimLeft(d.rest, "0123456789")
	n, err := strconv.Atoi(d.rest[:len(d.rest)-len(rest)])
	if d.rest = rest; err != nil {
		d.fail()
	}
	return n
}

func (d *demangler) identifier() string {
	n := d.number()
	if n == 0 || n > len(d.rest) {
		d.fail()
		return ""
	}
	name := d.rest[:n]
	d.rest = d.rest[n:]
	return name
}

func (d *demangler) function() (name string, params []Type) {
	if !d.eat("_Z") {
		d.fail()
	}
	d.eat("L")
	if name = d.identifier(); d.rest == "v" {
		return name, nil
	}
	for more := true; more; more = d.rest != "" {
		p := d.part()
		if p.qualified {
			d.fail()
		}
		params = append(params, p.Type)
	}
	return name, params
}

func (d *demangler) part() part {
	if d.depth++; d.depth > maxDepth {
		return d.fail()
	}
	defer func() { d.depth-- }()
	var p part
	switch {
	case d.rest == "":
		return d.fail()
	case d.eat("S"):
		return d.substitution()
	case d.eat("P"):
		if p = d.part(); p.Pointer {
			return d.fail()
		}
		if !p.qualified && d.openCL {
			d.seen = append(d.seen, part{p.Type, true})
		}
		p.Pointer, p.qualified = true, false
	case d.eat("U7_Atomic"):
		p = d.part()
		p.Atomic = true
	case strings.IndexByte("UVKr", d.rest[0]) >= 0:
		p = d.qualified()
	case d.eat("Dv"):
		lanes := d.number()
		if !d.eat("_") || lanes > 255 {
			return d.fail()
		}
		p = d.part()
		p.Lanes = uint8(lanes)
	case d.eat("N"):
		return d.nested()
	case d.eat("DF16b"), d.eat("u6__bf16"):
		return part{Type: Type{Scalar: Other, Lanes: 1, Name: BFloat}}
	case d.atDigit():
		p.Type = d.named()
	default:
		return d.builtin()
	}
	d.seen = append(d.seen, p)
	return p
}

func (d *demangler) substitution() part {
	digits, rest, ok := strings.Cut(d.rest, "_")
	d.rest = rest
	var i uint64
	if digits != "" {
		n, err := strconv.ParseUint(digits, 36, 16)
		i, ok = n+1, ok && err == nil
	}
	if !ok || i >= uint64(len(d.seen)) {
		return d.fail()
	}
	return d.seen[i]
}

func (d *demangler) qualified() part {
	var space ir.Space
	if d.eat("U") {
		space = d.space(d.identifier())
	}
	d.eat("r")
	volatile, constant := d.eat("V"), d.eat("K")
	p := d.part()
	p.qualified, p.Space, p.Volatile, p.Const = true, space, volatile, constant
	return p
}

func (d *demangler) space(qualifier string) ir.Space {
	if digits, ok := strings.CutPrefix(qualifier, "AS"); ok {
		if n, err := strconv.ParseUint(digits, 10, 24); err == nil {
			return ir.Space(n)
		}
	} else if len(qualifier) > 2 { // after CL, SY or CU, for the language
		if i := slices.Index(spaceNames[:], qualifier[2:]); i >= 0 {
			return ir.Space(i)
		}
	}
	d.fail()
	return 0
}

func (d *demangler) named() Type {
	switch name := d.identifier(); name {
	case "ocl_event", "__spirv_Event":
		return Type{Scalar: Event, Lanes: 1}
	case "memory_order":
		return Type{Scalar: MemoryOrder, Lanes: 1}
	case "memory_scope":
		return Type{Scalar: MemoryScope, Lanes: 1}
	default:
		return Type{Scalar: Other, Lanes: 1, Name: name}
	}
}

// nested reads a qualified name, each prefix of which takes a number.
func (d *demangler) nested() part {
	p := part{Type: Type{Scalar: Other, Lanes: 1}}
	if d.eat("S") {
		if p = d.substitution(); p.Pointer || p.qualified {
			return d.fail()
		}
	}
	for !d.eat("E") && !d.failed {
		if d.identifier() == "__spv" {
			p.Scalar = Int
		}
		d.seen = append(d.seen, p)
	}
	return p
}

func (d *demangler) builtin() part {
	is := func(s Scalar) part { return part{Type: Type{Scalar: s, Lanes: 1}} }
	for s := range Event {
		if d.eat(scalars[s].mangled) {
			return is(s)
		}
	}
	switch { // C++ has more names for the same types
	case d.eat("a"):
		return is(Char)
	case d.eat("x"):
		return is(Long)
	case d.eat("y"):
		return is(ULong)
	case d.eat("DF16_"):
		return is(Half)
	}
	return d.fail()
}
