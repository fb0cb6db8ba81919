// Package ptx writes NVIDIA's virtual assembly for a kernel in the flat form.
//
// The driver's assembler allocates registers and schedules, so each value gets
// a register of its own. What is decided here is what the assembler cannot know:
// alignment, which memory never changes, and which addresses fit in 32 bits.
package ptx

import (
	"fmt"
	"strings"

	"github.com/weftcompute/weft/internal/ir"
)

// header asks for the first architecture with a memory model, and on which the
// threads of a warp make progress by themselves; or for the first with mbarrier
// and tensor cores for every kind of factor. Later ones run their code too.
func header(modern bool) string {
	if modern {
		return ".version 7.0\n.target sm_80\n.address_size 64\n"
	}
	return ".version 6.3\n.target sm_70\n.address_size 64\n"
}

func (c *Config) isModern() bool { return c.Arch == 0 || c.Arch >= 80 }

// MinArch is the compute capability that the code needs, times ten.
const MinArch = 70

// The limits of a launch, which are the same on all those architectures.
const (
	MaxGroupSize = 1024
	maxBlockZ    = 64
)

// MaxGrid returns the most work-groups that one launch can have in a dimension.
func MaxGrid(dim int) int { return [3]int{1<<31 - 1, 65535, 65535}[dim] }

// Config is what the code may assume of its launches.
type Config struct {
	Local [3]int // the group size, or zeros for any
	Arch  int    // the compute capability, times ten; 0 for one that has all that the kernel can use
	Split bool   // the grid is run in parts, each told its first group

	// Align is nil, or for each parameter a power of two up to MaxAccess that
	// divides its buffer's address. An access that claims more is split.
	Align []int

	Tables []Table // only with a known group size

	Statics []uint64 // the address of each of the module's variables
}

// A Kernel is PTX and the way to launch it.
type Kernel struct {
	Text  string
	Entry string

	// Params is the layout of the entry's parameters: one for each of the
	// kernel's, then those that describe the launch.
	Params     []Param
	ParamBytes int

	// Shared is the dynamic shared memory that the kernel takes for itself.
	// Local arguments go after it, each at a multiple of SharedAlign.
	Shared       int
	StaticShared int

	Block [3]int // the threads that run a work-group of Config.Local

	Lookups []int // the parameters that may gain from being tables

	modern bool // see header
}

// Compile translates f, which is flat and specialised, and may be changed.
func Compile(f *ir.Func, cfg Config) (*Kernel, error) {
	k, err := compile(f, cfg, "")
	if err == nil {
		k.Text = header(k.modern) + dynamicShared + k.Text
	}
	return k, err
}

// compile returns an entry with no header. If there is a symbol for the
// module's variables, their addresses count from it.
func compile(f *ir.Func, cfg Config, statics string) (*Kernel, error) {
	stepPointers(f)
	f.Passed("step")
	e := newEmitter(f, cfg, statics)
	e.layOut()
	e.copyTables()
	e.kernel.Lookups = e.findLookups()
	e.body()
	if e.err != nil {
		return nil, e.err
	}
	e.kernel.Text = e.entry()
	e.account()
	return &e.kernel, nil
}

// identifier spells any name as a PTX identifier, differently from every other
// name. Weft's own identifiers start with $ and a letter that is no hex digit here.
func identifier(name string) string {
	reserved := strings.HasPrefix(name, "__")
	switch name {
	case "":
		return "$unnamed"
	case "_", "WARP_SZ", "A7", "function_name", "inlined_at":
		reserved = true
	}
	var id strings.Builder
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c|0x20 && c|0x20 <= 'z'
		if i == 0 && letter && !reserved || i > 0 && (letter || '0' <= c && c <= '9') {
			id.WriteByte(c)
		} else {
			fmt.Fprintf(&id, "$%02X", c)
		}
	}
	return id.String()
}
