package ir

// An Attr is an attribute of a function, a parameter or a call, as LLVM spells it.
type Attr struct {
	Key    string
	Value  string // of align, dereferenceable, "key"="value" and the like
	Type   Type   // of byval, sret, byref and elementtype
	Quoted bool   // the key is a string, not a keyword
}

// Attrs is a list of attributes.
type Attrs []Attr

// Find returns the attribute with the given key.
func (as Attrs) Find(key string) (Attr, bool) {
	for _, a := range as {
		if a.Key == key {
			return a, true
		}
	}
	return Attr{}, false
}

// Has reports whether there is an attribute with the given key.
func (as Attrs) Has(key string) bool {
	_, ok := as.Find(key)
	return ok
}

// A Note is what a source attached to an instruction, beyond its meaning.
type Note struct {
	Unroll int // on a loop's branch back: how often to unroll; 1 never, -1 fully, 0 unsaid
}

// SymbolMeta is what a source attached to a symbol, beyond its meaning.
type SymbolMeta struct{}

// ModuleMeta is what a source attached to a module, beyond its meaning.
type ModuleMeta struct{}
