// Package report describes what the compiler made of a program's kernels.
// [github.com/weftcompute/weft.Program.Report] makes a [Report], which can be
// printed, encoded as JSON, or written as a page.
package report

// Options say what to report on. The zero value is all kernels, on the program's device, in a large launch.
type Options struct {
	Device string // cpu, cpu:avx512, cpu:avx2 or cuda; this machine need not have it
	Kernel string
	Global []int // the grid; without it, about a thousand work-items each way
	Local  []int // the size of a work-group; without it, the device chooses

	// Listings keeps the source, the IR after each pass and the device's code, for [Report.WriteHTML].
	Listings bool
}

// A Report is about one program on one device.
type Report struct {
	Device  string   `json:"device"`
	GPU     bool     `json:"gpu"`
	Kernels []Kernel `json:"kernels"`
}

// A Kernel is the account of one kernel.
type Kernel struct {
	Name     string   `json:"name"`
	Params   []Param  `json:"params"`
	Implicit []string `json:"implicit"` // what it needs of the launch: "global_id", "local_size", "print" and so on

	LocalBytes   int64 `json:"local_bytes"`   // of its own variables, for each group
	PrivateBytes int64 `json:"private_bytes"` // that stay in memory, for each work-item
	Barriers     int   `json:"barriers"`

	Group [3]int `json:"group"`
	Tile  [2]int `json:"tile"` // the work-items that run together, across and down; on a GPU, a warp

	Pressure     int `json:"pressure"`  // the registers that its fullest point is estimated to need
	Registers    int `json:"registers"` // that there are
	Instructions int `json:"instructions"`

	// Spills counts the stores of values for want of a register, and Reloads the
	// reads of those. On a GPU they are nil: its driver assigns the registers.
	Spills  *int `json:"spills"`
	Reloads *int `json:"reloads"`

	Notes []Note `json:"notes"` // in the order of the source

	// With Options.Listings.
	Sources []Listing `json:"-"` // named by file
	Passes  []Listing `json:"-"` // the IR after each pass that changed it
	Code    []Line    `json:"-"`
}

// A Param is a parameter of a kernel.
type Param struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// A Place is a line of source. The zero Place is unknown.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// A Note says what became of a line of source, and why. docs/report.md lists the kinds.
type Note struct {
	Place
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	Count  int    `json:"count"` // how often the code has it, after inlining and unrolling
}

// A Listing is lines of text.
type Listing struct {
	Name  string
	Lines []Line
}

// A Line is a line of a listing, with the source that it comes from.
type Line struct {
	Text string
	Place
}

// Count returns how often k's code has what notes of the given kind describe.
func (k *Kernel) Count(kind string) (n int) {
	for _, note := range k.Notes {
		if note.Kind == kind {
			n += note.Count
		}
	}
	return n
}
