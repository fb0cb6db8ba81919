package pp

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// A Pos is a place in the source: an offset into all files, laid end to end in
// the order they were read.
type Pos uint32

// Sources holds the files that were read, and turns positions into messages.
type Sources struct {
	files []*file
	end   Pos

	warn         func(string)
	warnings     int
	warningsFail bool
}

type file struct {
	name    string
	text    string // with plain line ends, and no splices or trigraphs
	base    Pos
	splices []int32 // where a line was joined to the one before
	lines   []int32 // where each line starts, once asked for
	marks   []lineMark
}

// A lineMark is the effect of a #line directive on the lines from index on.
type lineMark struct {
	index, number int
	name          string
}

func (s *Sources) add(name, text string, at Pos) *file {
	if int(s.end)+len(text) > MaxSource {
		const message = "the source, with all that it includes, is larger than the limit of %d MiB"
		if len(s.files) == 0 {
			panic(&Error{name + ": " + fmt.Sprintf(message, MaxSource>>20)})
		}
		s.Fail(at, message, MaxSource>>20)
	}
	f := &file{name: name, text: strings.TrimPrefix(text, "\uFEFF"), base: s.end}
	f.clean()
	s.files = append(s.files, f)
	s.end += Pos(len(text) + 1)
	return f
}

// clean does the first two phases of translation, so that the lexer need not.
func (f *file) clean() {
	if strings.Contains(f.text, "\r") {
		f.text = strings.ReplaceAll(strings.ReplaceAll(f.text, "\r\n", "\n"), "\r", "\n")
	}
	if strings.Contains(f.text, "??") {
		f.text = strings.NewReplacer(
			"??=", "#", "??/", `\`, "??'", "^", "??(", "[", "??)", "]", "??!", "|", "??<", "{", "??>", "}", "??-", "~",
		).Replace(f.text)
	}
	var joined strings.Builder
	copied := 0
	for at := 0; ; {
		i := strings.IndexByte(f.text[at:], '\\')
		if i < 0 {
			break
		}
		slash := at + i
		for at = slash + 1; at < len(f.text) && classes[f.text[at]] == blank; {
			at++
		}
		if at < len(f.text) && f.text[at] == '\n' {
			joined.Grow(len(f.text) - copied)
			joined.WriteString(f.text[copied:slash])
			f.splices = append(f.splices, int32(joined.Len()))
			copied = at + 1
		}
	}
	if copied > 0 {
		joined.WriteString(f.text[copied:])
		f.text = joined.String()
	}
}

// lineAt returns the index of the line that holds pos.
func (f *file) lineAt(pos Pos) int {
	if f.lines == nil {
		f.lines = make([]int32, 1, 1+strings.Count(f.text, "\n")+len(f.splices))
		at := 0
		for line := range strings.Lines(f.text) {
			if at += len(line); line[len(line)-1] == '\n' {
				f.lines = append(f.lines, int32(at))
			}
		}
		if f.splices != nil {
			f.lines = append(f.lines, f.splices...)
			slices.Sort(f.lines)
		}
	}
	next, _ := slices.BinarySearch(f.lines, int32(pos-f.base)+1)
	return next - 1
}

// Size returns how many bytes have been read.
func (s *Sources) Size() int { return int(s.end) }

// A Line is a line of source.
type Line struct {
	File       string // as #line gives it
	Number     int
	Start, End Pos
}

func (s *Sources) fileAt(pos Pos) *file {
	return s.files[sort.Search(len(s.files), func(i int) bool { return s.files[i].base > pos })-1]
}

// Line returns the line that holds pos.
func (s *Sources) Line(pos Pos) Line {
	f := s.fileAt(pos)
	i := f.lineAt(pos)
	line := Line{File: f.name, Number: i + 1, Start: f.base + Pos(f.lines[i]), End: f.base + Pos(len(f.text))}
	if i+1 < len(f.lines) {
		line.End = f.base + Pos(f.lines[i+1])
	}
	if n := sort.Search(len(f.marks), func(k int) bool { return f.marks[k].index > i }); n > 0 {
		mark := f.marks[n-1]
		line.File, line.Number = mark.name, mark.number+i-mark.index
	}
	return line
}

// An Error is a fault in the source. The front end panics with one, and stops there.
type Error struct{ text string }

func (e *Error) Error() string { return e.text }

// Fail stops the compilation with a message about pos.
func (s *Sources) Fail(pos Pos, format string, args ...any) {
	panic(&Error{s.describe(pos, fmt.Sprintf(format, args...))})
}

// Warn reports something doubtful at pos.
func (s *Sources) Warn(pos Pos, format string, args ...any) {
	if s.warningsFail {
		s.Fail(pos, format+" [-Werror]", args...)
	}
	if s.warnings++; s.warn != nil && s.warnings <= MaxWarnings {
		s.warn(s.describe(pos, "warning: "+fmt.Sprintf(format, args...)))
	}
}

// describe gives the place and the message, then the source line and a caret.
func (s *Sources) describe(pos Pos, message string) string {
	const context = 120 // bytes shown on each side of the caret
	f, line := s.fileAt(pos), s.Line(pos)
	text, column := strings.TrimSuffix(f.text[line.Start-f.base:line.End-f.base], "\n"), int(pos-line.Start)
	split := min(column, len(text))
	before, after := printable(text[max(split-context, 0):split]), printable(text[split:min(split+context, len(text))])
	indent := strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, before)
	return fmt.Sprintf("%s:%d:%d: %s\n%s%s\n%s^", printable(line.File), line.Number, column+1, printable(message), before, after, indent)
}

// printable replaces control characters and bytes that are not UTF-8.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return utf8.RuneError
		}
		return r
	}, text)
}
