package ir

import "strings"

// An Account is what the compiler tells of its work on one kernel. A module that has
// one hands it to those made from it, and each stage fills in what it knows.
type Account struct {
	AfterPass func(name string, f *Func)

	Remarks []Remark
	Code    []Line // the target's

	Group        [3]int
	Tile         [2]int // the work-items that run together: across, and down
	PrivateBytes int64  // in memory, for each work-item
	Pressure     int    // registers that the fullest point is estimated to need
	Registers    int    // that there are
	Instructions int
	Spills       int // values that are stored for want of a register
	Reloads      int // and the reads of those
}

// A Remark says what became of some source, and why.
type Remark struct {
	Pos          Pos
	Kind, Reason string
}

// Passed tells the module's account, if it has one, that the named pass has run on f.
func (f *Func) Passed(name string) {
	if a := f.Module.Account; a != nil {
		a.AfterPass(name, f)
	}
}

// A Line is a line of a listing, with the source that it comes from.
type Line struct {
	Text string
	Pos  Pos
}

// A Mark says that a listing, from an offset on, comes from Pos.
type Mark struct {
	Offset int
	Pos    Pos
}

// Lines splits a listing, whose marks are in order.
func Lines(text string, marks []Mark) (lines []Line) {
	offset, pos := 0, Pos(0)
	for line := range strings.Lines(text) {
		for ; len(marks) > 0 && marks[0].Offset <= offset; marks = marks[1:] {
			pos = marks[0].Pos
		}
		lines, offset = append(lines, Line{strings.TrimSuffix(line, "\n"), pos}), offset+len(line)
	}
	return lines
}
