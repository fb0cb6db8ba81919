package signature

import (
	"slices"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
)

var expanded sync.Map // name to []Signature

// Overloads returns the signatures of an OpenCL C builtin, or nil if there is
// none of that name. A pointer has an overload for the generic space beside those
// for the named ones. The caller must not change the result.
func Overloads(name string) []Signature {
	if sigs, ok := expanded.Load(name); ok {
		return sigs.([]Signature)
	}
	n := ParseName(name)
	if n.Stem == "convert" && n.To == Void || !mayBeStem(n.Stem) {
		return nil
	}
	var sigs []Signature
	eachFamily(n.Stem, func(f *family) {
		if hasWord(f.names, n.Stem) {
			sigs = f.expand(sigs, n)
		}
	})
	if sigs != nil {
		expanded.Store(name, sigs)
	}
	return sigs
}

// Stems returns the [Name.Stem] of every builtin, sorted.
func Stems() []string {
	var stems []string
	eachFamily("", func(f *family) { stems = append(stems, strings.Fields(f.names)...) })
	slices.Sort(stems)
	return slices.Compact(stems)
}

// stemBits has a bit for the hash of each name in the table. It is quicker
// to make than a map, and turns away nearly all of a program's own functions.
var stemBits = sync.OnceValue(func() *[128]uint64 {
	var bits [128]uint64
	for i := range families {
		for stem := range strings.SplitSeq(families[i].names, " ") {
			h := hashOf(stem)
			bits[h/64] |= 1 << (h % 64)
		}
	}
	return &bits
})

func hashOf(stem string) (h uint32) {
	for i := range len(stem) {
		h = (h + uint32(stem[i])) * 0x9e3779b1
	}
	return h >> 19
}

func mayBeStem(stem string) bool {
	h := hashOf(stem)
	return stemBits()[h/64]>>(h%64)&1 != 0 || isOfGroups(stem)
}

func hasWord(words, word string) bool {
	if strings.Contains(words, word) {
		for w := range strings.SplitSeq(words, " ") {
			if w == word {
				return true
			}
		}
	}
	return false
}

func (s set) has(i uint8) bool { return s&(1<<i) != 0 }

// expand appends the overloads that f gives the builtin n.
func (f *family) expand(sigs []Signature, n Name) []Signature {
	for form := range strings.SplitSeq(f.forms, ";") {
		var patterns []pattern
		for word := range strings.FieldsSeq(form) {
			patterns = append(patterns, parsePattern(word))
		}
		seconds, earlier := scalar, sigs
		if strings.Contains(form, "%") {
			seconds = powers
		}
		for elem := range Event {
			for _, lanes := range laneCounts {
				if !f.elems.has(uint8(elem)) || !f.lanes.has(lanes) || f.lanes&named != 0 && lanes != n.Lanes {
					continue
				}
				for _, second := range laneCounts {
					if seconds.has(second) {
						b := binding{elem, n.To, lanes, second}
						sigs = b.expand(sigs, earlier, patterns, make([]Type, 0, len(patterns)))
					}
				}
			}
		}
	}
	return sigs
}

// A pattern is one word of a form.
type pattern struct {
	Type          // as far as it is fixed
	letter byte   // 0 for a scalar's name
	count  byte   // '#', '%' or 0
	spaces string // of a pointer
}

func parsePattern(word string) pattern {
	var p pattern
	if spaces, rest, ok := strings.Cut(word, "*"); ok {
		qualifiers, pointee, _ := strings.Cut(rest, ":")
		p.Pointer, p.spaces, word = true, spaces, pointee
		p.Const = strings.Contains(qualifiers, "c")
		p.Volatile = strings.Contains(qualifiers, "v")
		p.Atomic = strings.Contains(qualifiers, "a")
	}
	if last := word[len(word)-1]; last == '#' || last == '%' {
		p.count, word = last, word[:len(word)-1]
	}
	if last := word[len(word)-1]; last >= '2' && last <= '8' {
		p.Lanes, word = last-'0', word[:len(word)-1]
	}
	if len(word) == 1 {
		p.letter = word[0]
	} else {
		p.Scalar, _ = scalarNamed(word)
	}
	return p
}

// A binding gives the letters and counts of a form their values.
type binding struct {
	elem, to      Scalar
	lanes, second uint8
}

// expand appends a signature for each way to go on from types with the rest of
// the patterns, unless an earlier form gave it: for a scalar, T and T# are one.
func (b binding) expand(sigs, earlier []Signature, patterns []pattern, types []Type) []Signature {
	if len(patterns) == 0 {
		same := func(s Signature) bool { return slices.Equal(s.Params, types[1:]) }
		if b.lanes == 1 && slices.ContainsFunc(earlier, same) {
			return sigs
		}
		return append(sigs, Signature{types[0], types[1:]})
	}
	t := b.typeOf(&patterns[0])
	if !t.Pointer {
		return b.expand(sigs, earlier, patterns[1:], append(types, t))
	}
	for _, space := range patterns[0].spaces {
		t.Space = ir.Space(strings.IndexRune("pgclx", space))
		sigs = b.expand(sigs, earlier, patterns[1:], append(slices.Clip(types), t))
	}
	return sigs
}

func (b binding) typeOf(p *pattern) Type {
	t := p.Type
	switch p.count {
	case '#':
		t.Lanes = b.lanes
	case '%':
		t.Lanes = b.second
	default:
		t.Lanes = max(t.Lanes, 1)
	}
	switch p.letter {
	case 'T':
		t.Scalar = b.elem
	case 'I':
		t.Scalar = b.elem.Signed()
	case 'U':
		t.Scalar = b.elem.Unsigned()
	case 'W':
		t.Scalar = b.elem + 2
	case 'D':
		t.Scalar = b.to
	case 'R':
		if t.Scalar = b.elem.Signed(); b.lanes == 1 {
			t.Scalar = Int
		}
	}
	return t
}
