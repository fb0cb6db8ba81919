package benchcase

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
)

// A Generator describes the initial contents of a buffer; the README defines
// each kind.
type Generator struct {
	Gen    string      `json:"gen"`
	Seed   uint64      `json:"seed"`
	Value  float64     `json:"value"`
	Min    float64     `json:"min"`
	Max    float64     `json:"max"`
	Step   uint64      `json:"step"`
	Keys   int         `json:"keys"`
	Fields []Generator `json:"fields"`
}

func (g *Generator) validate(t Type, count int) error {
	switch g.Gen {
	case "const":
	case "uniform":
		if g.Max <= g.Min || !t.isFloat() && int64(g.Max) <= int64(g.Min) {
			return errors.New("uniform needs min < max")
		}
	case "offsets":
		if t.isFloat() || g.Step == 0 {
			return errors.New("offsets needs an integer type and a step")
		}
	case "hashtable":
		if t != "uint" || count&(count-1) != 0 || g.Keys >= count || g.Max < 1 || g.Max > emptySlot {
			return errors.New("hashtable needs type uint, a power-of-two count above keys, and 0 < max < 2^32")
		}
	case "fields":
		if len(g.Fields) == 0 {
			return errors.New("fields is empty")
		}
		for _, f := range g.Fields {
			if f.Gen != "const" && f.Gen != "uniform" {
				return errors.New("a field must be const or uniform")
			}
			if err := f.validate(t, count); err != nil {
				return err
			}
		}
	default:
		return fmt.Errorf("unknown generator %q", g.Gen)
	}
	return nil
}

// InitialData returns what a buffer holds before a checked launch: generated
// values, or for a pure output a poison (NaN for floats).
func (a *Arg) InitialData() []byte {
	size := a.Type.Size()
	switch {
	case a.Init == nil && a.Type.isFloat():
		return bytes.Repeat([]byte{0xFF}, a.Count*size)
	case a.Init == nil:
		return bytes.Repeat([]byte{0xA5}, a.Count*size)
	case a.Init.Gen == "hashtable":
		return a.Init.hashTable(a.Count)
	}
	data := make([]byte, a.Count*size)
	element := a.Init.elements(a.Type, a.Count)
	const share = 1 << 20 // elements for one goroutine
	var wg sync.WaitGroup
	for first := 0; first < a.Count; first += share {
		wg.Go(func() {
			for i := first; i < min(first+share, a.Count); i++ {
				store(data, size, i, element(i))
			}
		})
	}
	wg.Wait()
	return data
}

// elements returns the function that gives the bits of element i.
func (g *Generator) elements(t Type, count int) func(i int) uint64 {
	size := t.Size()
	switch {
	case g.Gen == "uniform" && t.isFloat():
		return func(i int) uint64 {
			u := float64(random(g.Seed, i)>>11) / (1 << 53)
			// The conversion forbids a fused multiply-add.
			return floatBits(g.Min+float64((g.Max-g.Min)*u), size)
		}
	case g.Gen == "uniform":
		low, span := uint64(int64(g.Min)), uint64(int64(g.Max)-int64(g.Min))
		return func(i int) uint64 { return low + random(g.Seed, i)%span }
	case g.Gen == "offsets":
		return func(i int) uint64 {
			if i == 0 || i == count-1 {
				return uint64(i) * g.Step
			}
			return uint64(i)*g.Step + random(g.Seed, i)%g.Step
		}
	case g.Gen == "fields":
		var fields []func(int) uint64
		for _, f := range g.Fields {
			fields = append(fields, f.elements(t, count))
		}
		return func(i int) uint64 { return fields[i%len(fields)](i) }
	}
	bits := uint64(int64(g.Value))
	if t.isFloat() {
		bits = floatBits(g.Value, size)
	}
	return func(int) uint64 { return bits }
}

const emptySlot = 0xFFFFFFFF

// hashTable inserts random keys into a linear-probing table.
func (g *Generator) hashTable(slots int) []byte {
	data := bytes.Repeat([]byte{0xFF}, 4*slots)
	for i := range g.Keys {
		key := random(g.Seed, i) % uint64(g.Max)
		slot := int(fmix32(uint32(key))) & (slots - 1)
		for load(data, 4, slot) != emptySlot && load(data, 4, slot) != key {
			slot = (slot + 1) & (slots - 1)
		}
		store(data, 4, slot, key)
	}
	return data
}

// random returns output i, counted from 0, of splitmix64.
func random(seed uint64, i int) uint64 {
	z := seed + uint64(i+1)*0x9E3779B97F4A7C15
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

// fmix32 is the finalizer of MurmurHash3.
func fmix32(h uint32) uint32 {
	h = (h ^ h>>16) * 0x85EBCA6B
	h = (h ^ h>>13) * 0xC2B2AE35
	return h ^ h>>16
}
