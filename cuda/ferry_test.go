package cuda

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/weftcompute/weft/internal/libcuda"
)

func TestLargeCopies(t *testing.T) {
	const offset = 3
	for _, size := range []int{minFerried, minFerried + 1, 2*maxFerries*ferryHold + 12345} {
		m, err := needGPU(t).Alloc(offset + size + 1)
		check(t, err)
		want, got := make([]byte, m.Size()), make([]byte, m.Size())
		_, _ = rand.NewChaCha8([32]byte{}).Read(want[offset:][:size])
		check(t, m.Write(want[offset:][:size], offset))
		check(t, m.Read(got, 0))
		if !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back changed", size)
		}
		m.Free()
	}
}

// BenchmarkCopy times Go slices beside the bus's limit, which is one copy of pinned memory.
func BenchmarkCopy(b *testing.B) {
	g := needGPU(b)
	for _, size := range []int{1 << 20, 16 << 20, 256 << 20} {
		m, err := g.Alloc(size)
		check(b, err)
		slice, at := bytes.Repeat([]byte{1}, size), m.(*memory).ptr
		var pinned []byte
		check(b, g.do(func() (err error) { pinned, err = libcuda.AllocPinned(size); return err }))
		time := func(name string, move func(*queue) error) {
			b.Run(fmt.Sprintf("%dMiB/%s", size>>20, name), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					check(b, g.transfer(move))
				}
			})
		}
		time("write", func(q *queue) error { return g.write(q, at, slice) })
		time("read", func(q *queue) error { return g.read(q, slice, at) })
		time("bus-write", func(q *queue) error { return q.stream.Write(at, pinned) })
		time("bus-read", func(q *queue) error { return q.stream.Read(pinned, at) })
		check(b, g.do(func() error { return libcuda.FreePinned(pinned) }))
		m.Free()
	}
}
