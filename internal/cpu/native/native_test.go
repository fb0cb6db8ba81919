package native

import (
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"golang.org/x/sys/cpu"
)

const (
	// mov eax, [rdi]; inc eax; ret
	increment = "\x8b\x07\xff\xc0\xc3"
	// xor ebp, ebp; xor ebx, ebx; xor r14, r14; pcmpeqd xmm15, xmm15
	spoil = "\x31\xed\x31\xdb\x4d\x31\xf6\x66\x45\x0f\x76\xff"
	// mov dword [rdi+4], 1; wait: mov eax, [rdi]; test eax, eax; jz wait; ret
	await = "\xc7\x47\x04\x01\x00\x00\x00\x8b\x07\x85\xc0\x74\xfa\xc3"
	// stmxcsr [rdi]; mov eax, [rdi]; ret
	readMXCSR = "\x0f\xae\x1f\x8b\x07\xc3"
	// ldmxcsr [rdi]; ret
	writeMXCSR = "\x0f\xae\x17\xc3"
)

func prepare(t testing.TB, code string) (*Code, *Stack) {
	t.Helper()
	if !Supported() || !cpu.X86.HasAVX {
		t.Skip("generated code cannot run here")
	}
	c, err := Map([]byte(code))
	if err != nil {
		t.Fatal(err)
	}
	s, err := NewStack(100)
	if err != nil || s.Size() < 100 {
		t.Fatalf("NewStack(100) = %v, %v", s, err)
	}
	return c, s
}

func TestCallAllocatesNothing(t *testing.T) {
	c, s := prepare(t, spoil+increment)
	allocations := testing.AllocsPerRun(100, func() {
		if n := uint32(41); Call(c, s, unsafe.Pointer(&n)) != 42 {
			t.Fatal("wrong result")
		}
	})
	if allocations != 0 {
		t.Errorf("a call allocates %v times", allocations)
	}
}

// The code waits for a collection to finish, so this would hang if the collector waited for the code.
func TestCollectorAndProfilerCarryOn(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	var wg sync.WaitGroup
	var flags [2]struct{ stop, started atomic.Uint32 }
	for i := range flags {
		c, s := prepare(t, spoil+await)
		wg.Go(func() {
			if got := Call(c, s, unsafe.Pointer(&flags[i])); got != 7 {
				t.Errorf("got %d, want 7", got)
			}
		})
		for flags[i].started.Load() == 0 {
			runtime.Gosched()
		}
	}
	for range 20 {
		runtime.GC()
		runtime.Stack(make([]byte, 1<<16), true)
	}
	for i := range flags {
		flags[i].stop.Store(7)
	}
	wg.Wait()
}

func TestHostRoundingIsSetAside(t *testing.T) {
	const standard, flushing, control = 0x1f80, 0x9fc0, 0xffc0
	get, s := prepare(t, readMXCSR)
	set, _ := prepare(t, writeMXCSR)
	runtime.LockOSThread() // never unlocked, so the thread ends with the test
	mode := uint32(flushing)
	Call(set, s, unsafe.Pointer(&mode))
	if got := Call(get, s, unsafe.Pointer(&mode)) & control; got != standard {
		t.Errorf("code sees MXCSR %#x, want %#x", got, standard)
	}
	if tiny := *(*float32)(unsafe.Pointer(&mode)); tiny*2 != 0 {
		t.Errorf("the host has lost its mode: a subnormal doubles to %g", tiny*2)
	}
}

func TestMappings(t *testing.T) {
	executable := func() (n int) {
		maps, err := os.ReadFile("/proc/self/maps")
		if err != nil {
			t.Skip("this system does not list mappings")
		}
		if strings.Contains(string(maps), " rwx") {
			t.Fatal("a page is writable and executable")
		}
		return strings.Count(string(maps), " r-xp") + strings.Count(string(maps), " ---p")
	}
	const count = 200
	before, kept := executable(), []any{}
	for range count {
		c, s := prepare(t, increment)
		kept = append(kept, c, s)
	}
	if n := executable(); n < before+count {
		t.Fatalf("%d mappings of code or guards became only %d", before, n)
	}
	runtime.KeepAlive(kept)
	for try := 0; executable() > before+count/10; try++ {
		if try == 1000 {
			t.Fatal("unreachable code and stacks stay mapped")
		}
		runtime.GC()
	}
}

func TestBadSizesAreRefused(t *testing.T) {
	if _, err := Map(nil); err == nil {
		t.Error("Map takes no code")
	}
	if _, err := NewStack(-1); err == nil {
		t.Error("NewStack takes a negative size")
	}
}

func BenchmarkCall(b *testing.B) {
	c, s := prepare(b, increment)
	var n uint32
	for b.Loop() {
		n = Call(c, s, unsafe.Pointer(&n))
	}
}
