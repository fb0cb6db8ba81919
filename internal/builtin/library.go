package builtin

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/weftcompute/weft/internal/builtin/signature"
	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/ir"
)

// A libraryKey names one instance of a library function.
type libraryKey struct {
	name   string
	elem   signature.Scalar // T in its source
	lanes  uint8            // of V; 0 if it works lane by lane
	space  ir.Space         // SPACE
	target Target
}

func (k libraryKey) vector() string { return signature.Type{Scalar: k.elem, Lanes: k.lanes}.String() }

// symbol returns a name that OpenCL C cannot spell.
func (k libraryKey) symbol() string {
	s := "builtin." + k.name + "." + k.vector()
	if k.space != ir.Private {
		s += ".p" + strconv.Itoa(int(k.space))
	}
	return s
}

// instances holds what has been compiled. The functions are resolved, and never changed.
var instances sync.Map // libraryKey to *ir.Func

// compiled returns an instance of a library function, in a module of its own.
func compiled(key libraryKey) (*ir.Func, error) {
	if f, ok := instances.Load(key); ok {
		return f.(*ir.Func), nil
	}
	def := lookUp(key)
	if def == nil || key.space > ir.Generic {
		return nil, fmt.Errorf("%s is not supported for this type", key.name)
	}
	m, err := clc.Compile(key.symbol(), instantiate(def, key), clc.Options{Library: true})
	if err != nil {
		return nil, err
	}
	f := m.Func(rootPrefix + key.name)
	for _, g := range m.Funcs {
		if !g.IsDecl() {
			g.Name, g.Linkage = key.symbol()+"."+g.Name, ir.Internal
		}
	}
	for _, g := range m.Globals {
		g.Name, g.Linkage = key.symbol()+"."+g.Name, ir.Internal
	}
	f.Name = key.symbol()
	if err := Resolve(m, key.target); err != nil {
		return nil, err
	}
	instances.Store(key, f)
	return f, nil
}

// rootPrefix keeps the function being compiled apart from the builtin of its name, whose other overloads it may call.
const rootPrefix = "library_"

// instantiate returns the source of def, after that of the helpers that it mentions.
func instantiate(def *definition, key libraryKey) string {
	var source strings.Builder
	space, _, _ := strings.Cut(signature.Type{Pointer: true, Space: key.space}.String(), " ")
	parameters := [...][2]string{
		{"T", key.elem.String()}, {"I", key.elem.Signed().String()}, {"U", key.elem.Unsigned().String()},
		{"V", key.vector()}, {"N", strconv.Itoa(int(key.lanes))}, {"SPACE", space},
	}
	for _, p := range parameters {
		source.WriteString("#define " + p[0] + " " + p[1] + "\n")
	}
	seen := map[string]bool{}
	var helpers func(*definition)
	helpers = func(user *definition) {
		for word := range identifiers(user.text) {
			if seen[word] {
				continue
			}
			seen[word] = true
			if d := find(word, key, true); d != nil {
				helpers(d)
				source.WriteString(d.text)
			}
		}
	}
	helpers(def)
	source.WriteString(def.text[:def.nameAt] + rootPrefix + def.text[def.nameAt:])
	return source.String()
}
