package benchcase

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"sync"
)

// A Check says how closely an output must match the reference. The zero value
// asks for equality.
type Check struct {
	Abs       float64 `json:"abs"`
	Rel       float64 `json:"rel"`
	Unordered bool    `json:"unordered"`
	Mismatch  float64 `json:"mismatch"` // fraction of elements that may differ
}

// Compare returns an error if got does not match want.
func (c *Check) Compare(t Type, got, want []byte) error {
	if len(got) != len(want) {
		return fmt.Errorf("got %d bytes, want %d", len(got), len(want))
	}
	if bytes.Equal(got, want) {
		return nil
	}
	if c.Unordered {
		var wg sync.WaitGroup
		wg.Go(func() { got = sorted(t, got) })
		want = sorted(t, want)
		wg.Wait()
	}
	size, value := t.Size(), t.decoder()
	count := len(want) / size
	exact := !t.isFloat() && c.Abs == 0 && c.Rel == 0
	bad, first := 0, 0
	for i := range count {
		g, w := load(got, size, i), load(want, size, i)
		if g == w || !exact && c.near(value(g), value(w)) {
			continue
		}
		if bad == 0 {
			first = i
		}
		bad++
	}
	if float64(bad) <= c.Mismatch*float64(count) {
		return nil
	}
	return fmt.Errorf("%d of %d elements differ, first [%d]: got %.10g, want %.10g",
		bad, count, first, value(load(got, size, first)), value(load(want, size, first)))
}

func (c *Check) near(got, want float64) bool {
	return !math.IsInf(want, 0) && math.Abs(got-want) <= c.Abs+c.Rel*math.Abs(want)
}

// sorted returns a copy of data with its elements ordered by their bits.
func sorted(t Type, data []byte) []byte {
	size := t.Size()
	elements := make([]uint64, len(data)/size)
	for i := range elements {
		elements[i] = load(data, size, i)
	}
	slices.Sort(elements)
	out := make([]byte, len(data))
	for i, bits := range elements {
		store(out, size, i, bits)
	}
	return out
}
