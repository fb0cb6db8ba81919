package builtin

//go:generate go run ./fit lib/fitted.cl

import (
	_ "embed"
	"iter"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/builtin/signature"
)

// The library's files are never compiled whole. They are cut into definitions,
// each of which starts in the first column and runs to the next one, or to a
// comment there. The line
//
//	#pragma for TYPES [on TARGETS]
//
// says what the definitions after it serve. Macros and what is static are helpers:
// they are compiled with each function that mentions them. The rest are builtins.
//
// Each file is a string of its own, since an embed.FS would copy it twice.
var (
	//go:embed lib/format.cl
	formatSource string
	//go:embed lib/fitted.cl
	fittedSource string
	//go:embed lib/exp.cl
	expSource string
	//go:embed lib/log.cl
	logSource string
	//go:embed lib/trig.cl
	trigSource string
	//go:embed lib/special.cl
	specialSource string
	//go:embed lib/exact.cl
	exactSource string
	//go:embed lib/root.cl
	rootSource string
	//go:embed lib/common.cl
	commonSource string
	//go:embed lib/memory.cl
	memorySource string
	//go:embed lib/group.cl
	groupSource string
)

// A definition is the source of a function, a table or a macro.
type definition struct {
	text         string
	nameAt       int
	elems        uint32 // a bit for each signature.Scalar
	targets      uint8  // a bit for each Target; none if it serves those that have no other
	isHelper     bool
	takesVectors bool
	next         *definition // of the same name
}

var index struct {
	sync.Once
	byName map[string]*definition
}

// lookUp returns the definition of a builtin, or nil.
func lookUp(key libraryKey) *definition { return find(key.name, key, false) }

func find(name string, key libraryKey, helper bool) (found *definition) {
	index.Do(buildIndex)
	for d := index.byName[name]; d != nil; d = d.next {
		switch {
		case d.isHelper != helper || d.elems&(1<<key.elem) == 0:
		case d.targets&(1<<key.target) != 0:
			return d
		case d.targets == 0:
			found = d
		}
	}
	return found
}

func buildIndex() {
	index.byName = make(map[string]*definition, 256)
	for _, text := range [...]string{
		formatSource, fittedSource, expSource, logSource, trigSource,
		specialSource, exactSource, rootSource, commonSource, memorySource, groupSource,
	} {
		indexFile(text)
	}
}

func indexFile(text string) {
	var section definition
	for text != "" {
		var chunk string
		chunk, text = cutDefinition(text)
		if rest, ok := strings.CutPrefix(chunk, "#pragma for "); ok {
			section = parseSection(rest)
			continue
		}
		if chunk[0] == '/' {
			continue
		}
		d := section
		head, _, _ := strings.Cut(chunk, "\n")
		var name string
		if rest, ok := strings.CutPrefix(head, "#define "); ok {
			name, d.isHelper = rest[:strings.IndexAny(rest, " (")], true
		} else {
			end := strings.IndexAny(head, "([")
			d.nameAt = strings.LastIndexByte(head[:end], ' ') + 1
			name, d.isHelper = head[d.nameAt:end], strings.HasPrefix(head, "static ")
			d.takesVectors = strings.HasPrefix(head[end:], "(V ")
		}
		d.text, d.next = chunk, index.byName[name]
		index.byName[name] = &d
	}
}

// cutDefinition cuts text before the next line that starts something.
func cutDefinition(text string) (first, rest string) {
	for at := 0; ; {
		n := strings.IndexByte(text[at:], '\n')
		if at += n + 1; n < 0 || at == len(text) {
			return text, ""
		}
		line := text[at:]
		if isLetter(line[0]) || line[0] == '/' || strings.HasPrefix(line, "#define") || strings.HasPrefix(line, "#pragma for") {
			return text[:at], line
		}
	}
}

func parseSection(words string) (d definition) {
	for word := range strings.FieldsSeq(words) {
		for s := signature.Char; s <= signature.Double; s++ {
			if word == s.String() || word == "integers" && s.IsInt() {
				d.elems |= 1 << s
			}
		}
		for t := range numTargets {
			if word == t.String() {
				d.targets |= 1 << t
			}
		}
	}
	return d
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' }

// identifiers yields the names in source, outside its comments.
func identifiers(source string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < len(source); i++ {
			start := i
			for i < len(source) && (isLetter(source[i]) || source[i]-'0' < 10) {
				i++
			}
			if i > start && isLetter(source[start]) && !yield(source[start:i]) {
				return
			}
			if strings.HasPrefix(source[i:], "//") {
				comment, _, _ := strings.Cut(source[i:], "\n")
				i += len(comment)
			}
		}
	}
}
