package parse

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/clc/pp"
)

// How often a loop is to be unrolled, as in ir.Note.
const (
	unrollFully = -1
	unrollNever = 1
)

// pragma obeys a pragma, and returns what it asks of the next loop.
func (p *parser) pragma() (unroll int32) {
	p.next()
	switch word := p.pragmaWord(); word {
	case "pack":
		p.packPragma()
	case "unroll", "nounroll":
		unroll = p.unrollPragma(word)
	default:
		switch word = p.pragmaWord(); word {
		case "FP_CONTRACT":
			p.contract = p.pragmaWord() != "OFF"
		case "EXTENSION":
			p.extensionPragma()
		case "fp":
			if p.pragmaWord() == "contract" && p.accept(pp.LParen) {
				p.contract = p.pragmaWord() != "off"
			}
		case "loop":
			unroll = p.loopPragma()
		default:
			unroll = p.unrollPragma(word)
		}
	}
	for p.tok.Kind != pp.EOF && p.next().Kind != pp.EndOfLine {
	}
	return unroll
}

// extensionPragma only warns, since the extensions that exist are always on.
func (p *parser) extensionPragma() {
	pos := p.tok.Pos
	name := p.pragmaWord()
	known := slices.Contains(strings.Fields(p.Extensions), name) || strings.Contains(name, "cl_clang_")
	if !known && p.accept(pp.Colon) && p.pragmaWord() == "enable" {
		p.Warn(pos, "the extension '%s' is not supported", name)
	}
}

func (p *parser) atPragmaEnd() bool { return p.tok.Kind == pp.EndOfLine || p.tok.Kind == pp.EOF }

func (p *parser) pragmaWord() string {
	if p.atPragmaEnd() {
		return ""
	}
	return p.Spelling(p.next())
}

func (p *parser) unrollPragma(word string) int32 {
	switch {
	case word == "nounroll":
		return unrollNever
	case p.atPragmaEnd() || p.tok.Kind == pp.Semicolon:
		return unrollFully
	}
	return p.unrollCount()
}

func (p *parser) unrollCount() int32 {
	return int32(min(max(p.integerConstant(p.conditional()), unrollNever), 1<<30))
}

// loopPragma reads the options of "#pragma clang loop".
func (p *parser) loopPragma() (unroll int32) {
	for !p.atPragmaEnd() {
		switch option := p.pragmaWord(); {
		case option == "unroll_count" && p.accept(pp.LParen):
			unroll = p.unrollCount()
		case option == "unroll" && p.accept(pp.LParen):
			if unroll = unrollFully; p.pragmaWord() == "disable" {
				unroll = unrollNever
			}
		}
	}
	return unroll
}

// packPragma reads pack(), pack(N), pack(push), pack(push, N) or pack(pop).
func (p *parser) packPragma() {
	p.expect(pp.LParen, "after '#pragma pack'")
	if p.tok.Kind == pp.RParen {
		p.pack = 0
	}
	for more := true; more && p.tok.Kind != pp.RParen; more = p.accept(pp.Comma) {
		if p.tok.Kind == pp.Number {
			p.pack = p.alignment()
		} else if word, top := p.pragmaWord(), len(p.packs)-1; word == "push" {
			p.packs = append(p.packs, p.pack)
		} else if word == "pop" && top >= 0 {
			p.pack, p.packs = p.packs[top], p.packs[:top]
		}
	}
}
