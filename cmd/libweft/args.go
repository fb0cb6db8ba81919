//go:build linux && cgo && (amd64 || arm64)

package main

import (
	"math"
	"strings"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd"
	"github.com/weftcompute/weft/internal/icd/cl"
)

// args is the arguments of a call that are still to be read. Each method takes
// the next one or few, so a call expression that lists them in C's order
// converts them all. One that is bad panics with its [cl.Status], which the gate returns.
type args struct {
	words  []uintptr
	result *uintptr
}

func check(ok bool, status cl.Status) {
	if !ok {
		panic(status)
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func (a *args) word() uintptr {
	w := a.words[0]
	a.words = a.words[1:]
	return w
}

func (a *args) uint32() uint32 { return uint32(a.word()) }
func (a *args) count() int     { return int(a.uint32()) }
func (a *args) bool() bool     { return a.uint32() != 0 }
func (a *args) flags() uint64  { return uint64(a.word()) }

// size reads a size_t. One too large for any object is negative.
func (a *args) size() int { return int(a.word()) }

func pointer[T any](a *args) *T {
	w := a.word()
	return *(**T)(unsafe.Pointer(&w))
}

// required reads a pointer that must not be null.
func required[T any](a *args) *T {
	p := pointer[T](a)
	check(p != nil, cl.INVALID_VALUE)
	return p
}

// array reads a pointer to n elements. A null one gives nil.
func array[T any](a *args, n int) []T { return slice(pointer[T](a), n) }

func slice[T any](p *T, n int) []T {
	if p == nil {
		return nil
	}
	// An array cannot pass the end of the address space, whatever size is claimed for it.
	const limit = 1 << 47
	check(n >= 0, cl.INVALID_VALUE)
	return unsafe.Slice(p, min(n, limit))
}

// counted reads a count and an array, which must be null just if it is empty.
func counted[T any](a *args, bad cl.Status) []T {
	n := a.count()
	list := array[T](a, n)
	check((n == 0) == (list == nil), bad)
	return list
}

// bytes reads a pointer and then a size; sizedBytes reads the size first.
func (a *args) bytes() []byte      { return slice(pointer[byte](a), a.size()) }
func (a *args) sizedBytes() []byte { return array[byte](a, a.size()) }

func (a *args) text() string { return goString(pointer[byte](a)) }

func put[T any](to *T, x T) {
	if to != nil {
		*to = x
	}
}

func find[T any](h icd.Handle, bad cl.Status) T {
	x, ok := icd.Find[T](h)
	check(ok, bad)
	return x
}

func findAll[T any](handles []icd.Handle, bad cl.Status) []T {
	var list []T
	for _, h := range handles {
		list = append(list, find[T](h, bad))
	}
	return list
}

func (a *args) handle() icd.Handle    { return icd.Handle(a.word()) }
func (a *args) device() *icd.Device   { return find[*icd.Device](a.handle(), cl.INVALID_DEVICE) }
func (a *args) context() *icd.Context { return find[*icd.Context](a.handle(), cl.INVALID_CONTEXT) }
func (a *args) queue() *icd.Queue     { return find[*icd.Queue](a.handle(), cl.INVALID_COMMAND_QUEUE) }
func (a *args) buffer() *icd.Buffer   { return find[*icd.Buffer](a.handle(), cl.INVALID_MEM_OBJECT) }
func (a *args) program() *icd.Program { return find[*icd.Program](a.handle(), cl.INVALID_PROGRAM) }
func (a *args) kernel() *icd.Kernel   { return find[*icd.Kernel](a.handle(), cl.INVALID_KERNEL) }
func (a *args) event() *icd.Event     { return find[*icd.Event](a.handle(), cl.INVALID_EVENT) }

// skipNull takes the next argument only if it is null.
func (a *args) skipNull() bool {
	null := a.words[0] == 0
	if null {
		a.word()
	}
	return null
}

func (a *args) platform() *icd.Platform {
	if a.skipNull() {
		return must(thePlatform())
	}
	return find[*icd.Platform](a.handle(), cl.INVALID_PLATFORM)
}

func (a *args) optionalDevice() *icd.Device {
	if a.skipNull() {
		return nil
	}
	return a.device()
}

func objects[T any](a *args, bad cl.Status) []T {
	return findAll[T](counted[icd.Handle](a, cl.INVALID_VALUE), bad)
}

func (a *args) devices() []*icd.Device { return objects[*icd.Device](a, cl.INVALID_DEVICE) }
func (a *args) events() []*icd.Event   { return objects[*icd.Event](a, cl.INVALID_EVENT) }

// sync reads the wait list and the event that end an enqueue's parameters.
func (a *args) sync(blocking bool) icd.Sync {
	const bad = cl.INVALID_EVENT_WAIT_LIST
	return icd.Sync{Wait: findAll[*icd.Event](counted[icd.Handle](a, bad), bad), Event: pointer[icd.Handle](a), Blocking: blocking}
}

// properties reads a list of keys and values, with the zero that ends it.
func (a *args) properties() []uint64 {
	list := array[uint64](a, math.MaxInt32)
	for n := 0; list != nil; n += 2 {
		if list[n] == 0 {
			return list[:n+1]
		}
	}
	return nil
}

func (a *args) callback() callback {
	cb := callback{a.word(), a.word()}
	check(cb.function != 0 || cb.userData == 0, cl.INVALID_VALUE)
	return cb
}

func (a *args) requiredCallback() callback {
	cb := a.callback()
	check(cb.function != 0, cl.INVALID_VALUE)
	return cb
}

func (a *args) triple() [3]int { return *required[[3]int](a) }

// rects reads the origins, the region and the pitches of a rectangular copy.
func (a *args) rects() (first, second icd.Rect, region [3]int) {
	first.Origin, second.Origin, region = a.triple(), a.triple(), a.triple()
	first.RowPitch, first.SlicePitch, second.RowPitch, second.SlicePitch = a.size(), a.size(), a.size(), a.size()
	return first, second, region
}

func (a *args) grid() device.Grid {
	g := device.Grid{Dims: a.count()}
	check(g.Dims >= 1 && g.Dims <= 3, cl.INVALID_WORK_DIMENSION)
	copy(g.Offset[:], array[int](a, g.Dims))
	copy(g.Global[:], array[int](a, g.Dims)) // a null one is an empty grid
	if copy(g.Local[:], array[int](a, g.Dims)) > 0 {
		check(g.Local != [3]int{}, cl.INVALID_WORK_GROUP_SIZE)
	}
	return g
}

// source reads and joins the strings of clCreateProgramWithSource.
func (a *args) source() string {
	parts := counted[*byte](a, cl.INVALID_VALUE)
	lengths := array[int](a, len(parts))
	check(parts != nil, cl.INVALID_VALUE)
	var text strings.Builder
	for i, p := range parts {
		check(p != nil, cl.INVALID_VALUE)
		if lengths == nil || lengths[i] == 0 {
			text.WriteString(goString(p))
		} else {
			// Programs often count the terminator, as sizeof does.
			text.WriteString(strings.TrimRight(string(slice(p, lengths[i])), "\x00"))
		}
	}
	return text.String()
}

func (a *args) headers() []icd.Header {
	programs := objects[*icd.Program](a, cl.INVALID_PROGRAM)
	names := array[*byte](a, len(programs))
	check((names == nil) == (programs == nil), cl.INVALID_VALUE)
	headers := make([]icd.Header, len(programs))
	for i, p := range programs {
		headers[i] = icd.Header{Name: goString(names[i]), Program: p}
	}
	return headers
}

// answer ends a query, by storing its result through the last three arguments.
func (a *args) answer(value any, err error) error {
	if err != nil {
		return err
	}
	to := array[byte](a, int(min(a.word(), math.MaxInt)))
	size, err := icd.Answer(to, value)
	if err == nil {
		put(pointer[int](a), size)
	}
	return err
}

type handler interface{ Handle() icd.Handle }

// created ends a call that returns an object.
func (a *args) created(o handler, err error) error {
	if err == nil {
		*a.result = uintptr(o.Handle())
	}
	return err
}

// memory ends a call that returns a pointer. Package icd keeps its target alive.
func (a *args) memory(data []byte, err error) error {
	*a.result = uintptr(unsafe.Pointer(unsafe.SliceData(data)))
	return err
}

// list ends a call that lists objects, as many as there is room for.
func list[T handler](a *args, get func(limit int) ([]T, error)) error {
	room := a.count()
	to, count := array[icd.Handle](a, room), pointer[uint32](a)
	check(to == nil && count != nil || len(to) > 0, cl.INVALID_VALUE)
	if count != nil {
		room = math.MaxInt
	}
	all, err := get(room)
	for i := range min(len(to), len(all)) {
		to[i] = all[i].Handle()
	}
	put(count, uint32(len(all)))
	return err
}
