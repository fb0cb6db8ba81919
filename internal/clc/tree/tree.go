// Package tree is a checked OpenCL C program. Every conversion is explicit and every
// operator is already an IR operation, so nothing after the parser knows C's rules for types.
package tree

import (
	"github.com/weftcompute/weft/internal/clc/pp"
	"github.com/weftcompute/weft/internal/clc/types"
	"github.com/weftcompute/weft/internal/ir"
)

// A Unit is a translation unit.
type Unit struct {
	Definitions []*Symbol // at file scope, in order
	Symbols     int       // a bound on Symbol.ID
}

// A SymbolKind says what a name stands for.
type SymbolKind uint8

// The kinds of symbol.
const (
	Variable SymbolKind = iota
	Function
	Typedef
	Enumerator
)

// A Symbol is something declared, or an object with no name.
type Symbol struct {
	Kind     SymbolKind
	Linkage  ir.Linkage
	Static   bool // a variable that is no function's private one
	Defined  bool
	InMemory bool // a private variable that is more than a name for its first value
	Known    bool // a constant, or a const variable, whose Value is known
	Overload bool // it is overloadable
	Kernel   bool
	Inline   bool // every declaration says inline, and none extern
	Labelled bool // Link comes from an asm label
	Pos      pp.Pos
	ID       int32
	Escapes  int32 // how often its address is taken, other than to read an element

	Name  string
	Link  string // its name in the module
	Type  types.Type
	Align int64

	Value Value
	First *Expr  // the initialiser of a private variable that is no aggregate
	Init  []Init // of one that is; nil to copy Image
	Image *Image // of a variable whose initialiser is constant
	Body  *Body
	Next  *Symbol // another of the same name with linkage
}

// IsTable reports whether s is a private array of constants that is only read. All
// work-items can then share one copy, in constant memory.
func (s *Symbol) IsTable() bool {
	return !s.Static && s.Image != nil && s.Type.Kind == types.Array && s.Escapes == 0
}

// An Init gives part of a variable its first value. A Const of an aggregate type clears it.
type Init struct {
	Offset int64
	X      *Expr
}

// A Body is the definition of a function.
type Body struct {
	Params        []*Symbol
	Stmt          *Stmt
	End           pp.Pos
	Size          int // in expressions
	ReqdGroupSize [3]int
	ReqdSubGroup  int

	// What a kernel only reports.
	Spellings []Spelling // beside Params
	GroupHint [3]int
	TypeHint  types.Type
}

// A Spelling is what a parameter's declaration says that its type does not.
type Spelling struct {
	Typedef  string // the type, if it was declared with one: "real*"
	Restrict bool
}

// An ExprKind says what an expression does.
type ExprKind uint8

// The kinds of expression. Those up to Lane can name an object; where a value is wanted, it is read.
const (
	Var     ExprKind = iota // Sym
	Literal                 // Sym, which is initialised here
	Deref                   // *X, aligned to Bits
	Member                  // Bits bytes into X
	Swizzle                 // the lanes of X that Bits lists, in four bits each
	Lane                    // X[Y], of a vector

	Const       // Bits, in every lane
	Address     // &X
	Index       // the pointer X plus Y elements
	Arith       // Op of X, Y and Z, as far as it has operands
	Reinterpret // the bits of X as another type of the same size
	Splat       // X in every lane
	Vector      // the lanes of the list X
	And         // X && Y, of bools
	Or          // X || Y
	Cond        // X ? Y : Z
	Comma       // X, Y; without Y, X's value is dropped
	Assign      // X = Y
	Update      // X = Y, where Y has one Old
	Old         // the value of the target of the Update around it
	Call        // Sym, with the list X as its arguments
	Block       // Stmt, then X if there is one
	Copy        // Z bytes from Y to X, which is the value
	Fill        // Z bytes Y to X, likewise
	Unreachable
)

// Flags qualify an expression.
type Flags uint8

// The flags.
const (
	LValue     Flags = 1 << iota
	Volatile         // of the object that it names
	Atomic           // likewise
	NoWrap           // signed arithmetic
	Contract         // a sum that may fuse with a product in it
	RightFirst       // Y is evaluated before X
	Postfix          // an Update that gives the old value
)

// An Expr is an expression. The type of one that is no lvalue has no qualifiers.
type Expr struct {
	Kind   ExprKind
	Flags  Flags
	Op     ir.Op
	Pred   ir.Pred
	Pos    pp.Pos
	Height int32 // of the tree
	Type   types.Type
	Bits   uint64

	X, Y, Z *Expr
	Next    *Expr // in a list
	Sym     *Symbol
	Stmt    *Stmt
}

// SwizzleLane returns which lane of X is lane i of a Swizzle.
func (e *Expr) SwizzleLane(i int) int { return int(e.Bits >> (4 * i) & 15) }

// A StmtKind says what a statement does.
type StmtKind uint8

// The kinds of statement. A nil statement does nothing.
const (
	Sequence StmtKind = iota // the list Body
	Evaluate                 // X
	Declare                  // Sym, which is initialised here
	If                       // X, Body, Else
	Loop                     // Init; while X, which may be nil: Body, then Step
	DoLoop                   // Body, while X
	Switch                   // X, Body, Cases
	Label                    // the place Target
	Goto                     // to Target; also break and continue
	Return                   // X, which may be nil
)

// A Target numbers a place in a function, from 1. The Target of a loop or a
// switch is its end, and the next is where a loop continues, or the default.
type Target int32

// A Stmt is a statement.
type Stmt struct {
	Kind    StmtKind
	Entered bool // a jump from outside may lead into it
	Unroll  int32
	Pos     pp.Pos
	Target  Target

	X, Step          *Expr
	Init, Body, Else *Stmt
	Next             *Stmt // in a list
	Sym              *Symbol
	Cases            *Cases
}

// Cases lists where a switch leads.
type Cases struct {
	List    []Case
	Default Target
}

// A Case is the values from Low to High.
type Case struct {
	Low, High uint64
	Target    Target
	Pos       pp.Pos
}
