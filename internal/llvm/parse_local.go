package llvm

import (
	"slices"
	"strconv"

	"github.com/weftcompute/weft/internal/ir"
)

// A local is a value, or else a label, counted from 1. The two share their names.
type local struct {
	value ir.Value
	label int32
}

// A scope holds the locals of a function, in slots.
type scope struct {
	slots []local
	dense int            // the numbers below it, as nearly all are, are their own slots
	named map[string]int // the slots of names
	far   map[int]int    // and of greater numbers
	next  int            // the number of the next unnamed local
}

// reset empties s for a function with about size locals.
func (s *scope) reset(size int) {
	// Clearing a map takes as long as it has ever been big.
	if s.named == nil || len(s.named) > 4*size+256 {
		s.named = map[string]int{}
	}
	clear(s.named)
	s.slots, s.dense, s.far, s.next = slices.Grow(s.slots[:0], size)[:size], size, nil, 0
	clear(s.slots)
}

// byKey returns the local that index has for key, and adds an empty one if it has none.
func byKey[K comparable](s *scope, index map[K]int, key K) *local {
	i, ok := index[key]
	if !ok {
		i, s.slots = len(s.slots), append(s.slots, local{})
		index[key] = i
	}
	return &s.slots[i]
}

func (s *scope) byNumber(n int) *local {
	if n < s.dense {
		return &s.slots[n]
	}
	if s.far == nil {
		s.far = map[int]int{}
	}
	return byKey(s, s.far, n)
}

// local returns what id names. The pointer is good until the next look-up.
func (p *parser) local(id token) *local {
	if id.numbered {
		return p.locals.byNumber(p.localNumber(id))
	}
	return byKey(&p.locals, p.locals.named, id.text)
}

func (p *parser) localNumber(id token) int {
	n, err := strconv.ParseInt(id.text, 10, 32)
	if err != nil {
		p.failAt(id.off, "the number %s is too large", id.text)
	}
	return int(n)
}

// newLocal returns a local that is being defined, and its name. One without a name gets the next number.
func (p *parser) newLocal(id token) (*local, string) {
	s := &p.locals
	if id.kind != tEOF && !id.numbered {
		return p.local(id), id.text
	}
	if id.numbered {
		n := p.localNumber(id)
		if n < s.next {
			p.failAt(id.off, "%%%d comes out of order: expected %%%d or later", n, s.next)
		}
		s.next = n
	}
	s.next++
	return s.byNumber(s.next - 1), ""
}

func (p *parser) typedValue() ir.Value { return p.value(p.typ()) }

// value reads a local or a constant of type t.
func (p *parser) value(t ir.Type) ir.Value {
	if p.tok.kind != tLocal {
		return p.constant(t)
	}
	id := p.tok
	l := p.local(id)
	switch {
	case l.label != 0:
		p.fail("%%%s is a label, not a value", id.text)
	case l.value == ir.None:
		l.value = p.f.New(ir.Inst{Type: t})
		p.unknown = append(p.unknown, id)
	case p.f.Type(l.value) != t:
		p.mismatch(id.off, "%"+id.text, p.f.Type(l.value), t)
	}
	p.next()
	return l.value
}

// define makes the value of an instruction, in the place of any earlier uses of its name.
func (p *parser) define(id token, in ir.Inst, args []ir.Value) ir.Value {
	if in.Type == ir.Void {
		if id.kind != tEOF {
			p.failAt(id.off, "an instruction without a result cannot have a name")
		}
		return p.f.New(in, args...)
	}
	l, name := p.newLocal(id)
	switch {
	case *l == local{}:
		l.value = p.f.New(in, args...)
	case l.label != 0 || p.f.Op(l.value) != ir.OpInvalid:
		p.failAt(id.off, "%%%s is defined twice, or is also a label", id.text)
	case p.f.Type(l.value) != in.Type:
		p.mismatch(id.off, "%"+id.text, in.Type, p.f.Type(l.value))
	default:
		p.f.Set(l.value, in, args...)
	}
	p.f.SetValueName(l.value, name)
	return l.value
}

// labelAt returns the index in p.labels of l, which must be a label.
func (p *parser) labelAt(l *local, id token) (index int32, isNew bool) {
	if l.value != ir.None {
		p.failAt(id.off, "%%%s is a value, not a label", id.text)
	}
	if isNew = l.label == 0; isNew {
		p.labels = append(p.labels, ir.NoBlock)
		l.label = int32(len(p.labels))
	}
	return l.label - 1, isNew
}

func (p *parser) labelRef() ir.Block {
	id := p.take(tLocal, "a label")
	index, isNew := p.labelAt(p.local(id), id)
	if isNew {
		p.unknown = append(p.unknown, id)
	}
	return ir.Block(index)
}
