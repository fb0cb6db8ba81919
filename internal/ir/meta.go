package ir

import "strconv"

// This file describes what a source says beyond the meaning of its code. Readers
// fill it in and writers give it back; no pass needs it, and [Extract] drops it.

// An Attr is an attribute of a function, a parameter or a call, as LLVM spells it.
type Attr struct {
	Key    string
	Value  string // of align, dereferenceable, "key"="value" and the like, without parentheses
	Type   Type   // of byval, sret, byref and elementtype
	Quoted bool   // the key is a string, not a keyword
}

// Attrs is a list of attributes. Lists are shared, so replace one rather than change it.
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

// Align returns the alignment that the attributes state, or 0.
func (as Attrs) Align() int64 {
	a, _ := as.Find("align")
	n, _ := strconv.ParseInt(a.Value, 10, 64)
	return max(n, 0) & -n
}

// BlockAlign returns the least alignment that a call, whose note may be nil, states for
// the pointers of an OpMemCopy or an OpMemSet.
func (note *Note) BlockAlign(op Op) int64 {
	n := 1
	if op == OpMemCopy {
		n = 2
	}
	if note == nil || note.Call == nil || len(note.Call.ArgAttrs) < n {
		return 1
	}
	least := int64(1 << 31)
	for _, attrs := range note.Call.ArgAttrs[:n] {
		least = min(least, max(attrs.Align(), 1))
	}
	return least
}

// An MD names a piece of metadata in a module's [ModuleMeta]. Zero is null.
type MD uint32

// An MDKind classifies metadata.
type MDKind uint8

// The kinds of metadata.
const (
	MDNull     MDKind = iota
	MDString          // Text
	MDConstant        // Value
	MDTuple           // Fields, each with only a Node
	MDSpecial         // debug information: Text is the class, such as "DILocation"
)

// An MDNode is a piece of metadata. Nodes may refer to each other in cycles.
type MDNode struct {
	Kind     MDKind
	Distinct bool  // it is not merged with an equal node
	Value    Value // in Module.Data
	Text     string
	Fields   []MDField
}

// An MDField is an operand of a node: a string if Quoted, otherwise a word if
// there is Text, otherwise Node.
type MDField struct {
	Name   string // "line", "scope"; none in a tuple or a DIExpression
	Text   string // a word is spelled as in LLVM: "12", "true", "DW_TAG_member", "DIFlagPublic | DIFlagVirtual"
	Node   MD
	Quoted bool
}

// Field returns the field of that name, or an empty one.
func (n *MDNode) Field(name string) MDField {
	for _, f := range n.Fields {
		if f.Name == name {
			return f
		}
	}
	return MDField{}
}

// An Attachment is metadata on an instruction or a symbol.
type Attachment struct {
	Kind string // "dbg", "tbaa", "reqd_work_group_size"
	Node MD
}

// Attachments is a list of attachments.
type Attachments []Attachment

// Find returns the first node of the given kind, or null.
func (as Attachments) Find(kind string) MD {
	for _, a := range as {
		if a.Kind == kind {
			return a.Node
		}
	}
	return 0
}

// A Note is what a source attached to an instruction. The values that it names
// are not operands: they keep nothing alive, and may since have left the function.
type Note struct {
	Unroll    int // on a loop's branch back: how often to unroll; 1 never, -1 fully, 0 unsaid
	Attached  Attachments
	Records   []DebugRecord // those that stand before the instruction
	Call      *CallSite     // nil for a call that follows its callee's convention and says no more
	SyncScope string        // the source's name for the Scope of an atomic operation
}

// A CallSite is what a call says of itself.
type CallSite struct {
	CallConv    CallConv
	Tail        string // "tail", "musttail" or "notail"
	Attrs       Attrs
	ResultAttrs Attrs
	ArgAttrs    []Attrs // may be shorter than the arguments
	Bundles     []Bundle
}

// A Bundle is a tagged list of values on a call, such as an assumed alignment.
type Bundle struct {
	Tag  string
	Args []Value
}

// A DebugRecord tells a debugger of a variable or a label. Readers turn calls
// to llvm.dbg.* into records too.
type DebugRecord struct {
	Kind string     // "declare", "value", "assign", "label"
	Args []DebugArg // in LLVM's order; the last is the DILocation
}

// A DebugArg is an operand of a debug record: values of the function, or else Node.
type DebugArg struct {
	Node   MD
	Values []Value
	List   bool // Values is a DIArgList, rather than one value or none
}

// SymbolMeta is what a source attached to a symbol. Keywords are spelled as in LLVM.
type SymbolMeta struct {
	Attached    Attachments
	Qualifiers  string // what stands after the linkage: "dso_local hidden", "thread_local(localexec)"
	UnnamedAddr string // "unnamed_addr" or "local_unnamed_addr"
	Section     string
	Partition   string
	Comdat      string // the name of one of ModuleMeta.Comdats
	GC          string

	ExternallyInitialized bool
	// UnnamedParams says that a kernel's parameters have their names from metadata alone.
	UnnamedParams bool
}

// ModuleMeta is what a source attached to a module.
type ModuleMeta struct {
	SourceFile string
	Asm        []string
	Comdats    []Comdat
	Named      []NamedMD

	nodes []MDNode
}

// A Comdat is a group of symbols that a linker keeps or drops together.
type Comdat struct {
	Name      string
	Selection string // "any", "exactmatch", "largest", "nodeduplicate" or "samesize"
}

// NamedMD is a list of nodes that the module names, such as "llvm.module.flags".
type NamedMD struct {
	Name  string
	Nodes []MD
}

// NumNodes returns a bound on the module's MDs.
func (m *ModuleMeta) NumNodes() int { return len(m.nodes) + 1 }

// Add adds a node. To make a cycle, add an empty one and fill it in later.
func (m *ModuleMeta) Add(n MDNode) MD {
	m.nodes = append(m.nodes, n)
	return MD(len(m.nodes))
}

// Node returns the node that id names; for null, an empty one. The pointer is good until the next Add.
func (m *ModuleMeta) Node(id MD) *MDNode {
	if id == 0 {
		return &MDNode{}
	}
	return &m.nodes[id-1]
}

// Operand returns operand i of a tuple, or an empty node if it has none.
func (m *ModuleMeta) Operand(tuple MD, i int) *MDNode {
	var id MD
	if fields := m.Node(tuple).Fields; i < len(fields) {
		id = fields[i].Node
	}
	return m.Node(id)
}

// MetadataValue returns the constant that passes id to an intrinsic.
func (f *Func) MetadataValue(id MD) Value {
	return f.Constant(Inst{Op: OpMetadata, Type: Metadata, Aux: uint32(id)})
}

// An Asm is a piece of inline assembly. No device runs it.
type Asm struct {
	Qualifiers  string // "sideeffect", "alignstack" and the like
	Code        string
	Constraints string
}

// InlineAsm returns a constant through which a call reaches a.
func (f *Func) InlineAsm(a Asm) Value {
	f.texts = append(f.texts, a.Qualifiers, a.Code, a.Constraints)
	return f.New(Inst{Op: OpAsm, Type: Ptr(0), Aux: uint32(len(f.texts) - 3)})
}

// Asm returns the assembly of an OpAsm.
func (f *Func) Asm(v Value) Asm {
	texts := f.texts[f.insts[v].Aux:]
	return Asm{texts[0], texts[1], texts[2]}
}
