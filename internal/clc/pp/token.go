package pp

// A Token is a preprocessing token. It holds no pointer.
type Token struct {
	Kind  Kind
	flags flags
	Name  Name // the spelling, unless it is a punctuator
	Pos   Pos  // for a token of a macro's body, where the macro was used
}

type flags uint8

const (
	afterSpace flags = 1 << iota
	startsLine
	painted // never to be expanded
)

// A Name numbers a spelling. Names are dense, so a slice can be indexed by them.
type Name uint32

// A Kind classifies a token.
type Kind uint8

// The kinds of token.
const (
	EOF Kind = iota
	Ident
	Number
	Char
	String
	Stray     // a character that starts no token
	Pragma    // starts a pragma that is for the parser
	EndOfLine // ends a pragma or a directive

	LParen
	RParen
	LBracket
	RBracket
	LBrace
	RBrace
	Comma
	Semicolon
	Colon
	Question
	Dot
	Ellipsis
	Arrow
	Inc
	Dec
	Not
	Tilde
	Hash
	HashHash

	OrOr
	AndAnd
	Eq
	Ne
	Lt
	Gt
	Le
	Ge

	Or
	Xor
	And
	Shl
	Shr
	Plus
	Minus
	Star
	Slash
	Percent

	// The compound assignments are in the order of their operators.
	OrAssign
	XorAssign
	AndAssign
	ShlAssign
	ShrAssign
	PlusAssign
	MinusAssign
	StarAssign
	SlashAssign
	PercentAssign
	Assign

	// In a macro's body. The Name of a parameter is its index.
	param
	rawParam // an operand of ##
	quotedParam
	pasteOp
	optional // __VA_OPT__; Name is the number of tokens that it covers

	// Among pending tokens.
	endOfMacro
	endOfArgument

	// NumKinds is where a parser may start to number its keywords.
	NumKinds
)

var spellings = [NumKinds]string{
	EOF: "end of file", Ident: "identifier", Number: "number", Char: "character", String: "string",
	Pragma: "#pragma", EndOfLine: "end of line",
	LParen: "(", RParen: ")", LBracket: "[", RBracket: "]", LBrace: "{", RBrace: "}", Comma: ",", Semicolon: ";",
	Colon: ":", Question: "?", Dot: ".", Ellipsis: "...", Arrow: "->", Inc: "++", Dec: "--", Not: "!", Tilde: "~",
	Hash: "#", HashHash: "##", OrOr: "||", AndAnd: "&&", Eq: "==", Ne: "!=", Lt: "<", Gt: ">", Le: "<=", Ge: ">=",
	Or: "|", Xor: "^", And: "&", Shl: "<<", Shr: ">>", Plus: "+", Minus: "-", Star: "*", Slash: "/", Percent: "%",
	OrAssign: "|=", XorAssign: "^=", AndAssign: "&=", ShlAssign: "<<=", ShrAssign: ">>=", PlusAssign: "+=",
	MinusAssign: "-=", StarAssign: "*=", SlashAssign: "/=", PercentAssign: "%=", Assign: "=",
}

func (k Kind) String() string { return spellings[k] }

var precedences = [256]uint8{
	OrOr: 1, AndAnd: 2, Or: 3, Xor: 4, And: 5, Eq: 6, Ne: 6, Lt: 7, Gt: 7, Le: 7, Ge: 7,
	Shl: 8, Shr: 8, Plus: 9, Minus: 9, Star: 10, Slash: 10, Percent: 10,
}

// Precedence returns how tightly a binary operator binds, from 1, and 0 for any other token.
func (k Kind) Precedence() int { return int(precedences[k]) }

// Operator returns the operator of a compound assignment.
func (k Kind) Operator() (op Kind, ok bool) {
	return k - OrAssign + Or, k >= OrAssign && k <= PercentAssign
}
