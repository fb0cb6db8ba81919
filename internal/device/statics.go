package device

import (
	"fmt"
	"math"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
)

// Statics holds a program's variables in the global and constant spaces, in a
// device's memory. Its kernels share them by name. They last as long as it does.
type Statics struct {
	device Device

	mu     sync.Mutex
	named  map[staticKey]Static
	memory []Memory
}

type staticKey struct {
	name string
	size int64
}

// A Static is where a variable lies.
type Static struct {
	Memory       Memory
	Offset, Size int
}

// Addr returns the variable's address, or 0 for the zero Static.
func (s Static) Addr() uint64 {
	if s.Memory == nil {
		return 0
	}
	return s.Memory.Addr() + uint64(s.Offset)
}

// NewStatics returns the variables of a program on d, none of which is placed yet.
func NewStatics(d Device) *Statics { return &Statics{device: d, named: map[staticKey]Static{}} }

// Place returns the address of each of m.Globals, or 0 for a local one, where m
// is the extracted module of one of the program's kernels.
func (s *Statics) Place(m *ir.Module) ([]uint64, error) {
	vars, err := s.Locate(m)
	return addresses(vars), err
}

func addresses(vars []Static) []uint64 {
	addrs := make([]uint64, len(vars))
	for i, v := range vars {
		addrs[i] = v.Addr()
	}
	return addrs
}

// Locate is Place for a device that needs the variables' memory. Those not seen
// before share one new allocation, and are initialised.
func (s *Statics) Locate(m *ir.Module) ([]Static, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	vars := make([]Static, len(m.Globals))
	var fresh []*ir.GlobalVar
	var room int64
	for i, g := range m.Globals {
		size := m.Types.Size(g.Type)
		switch old, ok := s.named[staticKey{g.Name, size}]; {
		case g.Space == ir.Local:
		case ok && g.Name != "":
			vars[i] = old
		case g.Init == ir.None:
			return nil, fmt.Errorf("%s: variable %s is declared but not defined", m.Name, g.Name)
		default:
			fresh, room = append(fresh, g), room+size+AlignOf(m, g)
			if room > min(s.device.Info().GlobalMemory, math.MaxInt) {
				return nil, fmt.Errorf("%s: variable %s does not fit in the memory of %s", m.Name, g.Name, s.device.Info().Name)
			}
		}
	}
	if fresh == nil {
		return vars, nil
	}
	if err := s.allocate(m, vars, fresh, int(room)); err != nil {
		return nil, err
	}
	return vars, nil
}

func (s *Statics) allocate(m *ir.Module, vars []Static, fresh []*ir.GlobalVar, room int) error {
	mem, err := s.device.Alloc(room)
	if err != nil {
		return fmt.Errorf("%s: variables: %w", m.Name, err)
	}
	base := int64(mem.Addr())
	next := base
	for _, g := range fresh {
		start, size := ir.AlignUp(next, AlignOf(m, g)), m.Types.Size(g.Type)
		vars[g.Index], next = Static{mem, int(start - base), int(size)}, start+size
	}
	e := encoder{f: m.Data, addrs: addresses(vars)}
	for _, g := range fresh {
		if isZero(m.Data, g.Init) {
			continue
		}
		data := make([]byte, vars[g.Index].Size)
		if e.encode(data, g.Init); e.err == nil {
			e.err = mem.Write(data, vars[g.Index].Offset)
		}
		if e.err != nil {
			mem.Free()
			return fmt.Errorf("%s: initialiser of %s: %w", m.Name, g.Name, e.err)
		}
	}
	for _, g := range fresh {
		s.named[staticKey{g.Name, int64(vars[g.Index].Size)}] = vars[g.Index]
	}
	s.memory = append(s.memory, mem)
	return nil
}

// AlignOf returns the alignment of a variable of m.
func AlignOf(m *ir.Module, g *ir.GlobalVar) int64 { return max(g.Align, m.Types.Align(g.Type)) }
