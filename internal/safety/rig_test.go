//go:build linux

package safety

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/interp"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/source"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// hostDevices returns the interpreter, then each instruction set that this processor has.
func hostDevices() []device.Device {
	all := []device.Device{interp.New()}
	for _, name := range cpu.Names() {
		all = append(all, must(registry.Open(name)))
	}
	return all
}

func build(t testing.TB, text string) *ir.Func {
	t.Helper()
	m, err := source.Build(clc.Options{}, source.File{Name: "k", Data: []byte(text)})
	if err != nil {
		t.Fatal(err)
	}
	return source.Kernels(m)[0]
}

func load(t testing.TB, d device.Device, f *ir.Func) device.Kernel {
	t.Helper()
	k, err := must(d.Load(f.Module)).Kernel(f)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func line(global, local int) device.Grid {
	return device.Grid{Dims: 1, Global: [3]int{global, 1, 1}, Local: [3]int{local, 1, 1}}
}

func value(x any) device.Arg {
	return device.Arg{Bytes: must(binary.Append(nil, binary.LittleEndian, x))}
}

// A fenced is a buffer that ends at memory which the process cannot touch, and
// has a margin before it, which ends likewise.
type fenced struct {
	page, data []byte
}

const canary = 0xa5

func newFenced(t testing.TB, size int) *fenced {
	const fence = 1 << 20
	n := os.Getpagesize()
	all := must(unix.Mmap(-1, 0, 2*fence+n, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON))
	t.Cleanup(func() { _ = unix.Munmap(all) })
	page := all[fence:][:n:n]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return &fenced{page, page[n-size:]}
}

// reset fills the buffer with ints that count up from first.
func (f *fenced) reset(first int) {
	copy(f.page, bytes.Repeat([]byte{canary}, len(f.page)))
	for i := 0; i < len(f.data); i += 4 {
		binary.LittleEndian.PutUint32(f.data[i:], uint32(first+i/4))
	}
}

func (f *fenced) marginIsWhole() bool {
	margin := f.page[:len(f.page)-len(f.data)]
	return bytes.Count(margin, []byte{canary}) == len(margin)
}

func (f *fenced) arg() device.Arg { return device.Arg{Bytes: f.data} }
func (f *fenced) addr() uint64    { return uint64(new(f.arg()).HostAddr()) }

func (f *fenced) span() device.Span {
	return device.Span{Start: f.addr(), End: f.addr() + uint64(len(f.data))}
}

var nan = float32(math.NaN())
