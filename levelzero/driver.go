package levelzero

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"unsafe"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/dynlib"
	"github.com/weftcompute/weft/internal/offload"
)

// A driver has one list, which it fills with one command at a time. An immediate
// list would save calls, but the loader's check of lifetimes takes those for closed.
type driver struct {
	device, context, queue, list handle
	hasOffsets                   bool
}

func open(owner handle, d *driver, group int) (offload.Driver, error) {
	if err := api.ContextCreate(owner, &contextDesc{header: header{stype: contextDescType}}, &d.context).of("ContextCreate"); err != nil {
		return nil, err
	}
	queue := queueDesc{header: header{stype: queueDescType}, group: uint32(group)}
	if err := api.CommandQueueCreate(d.context, d.device, &queue, &d.queue).of("CommandQueueCreate"); err != nil {
		return nil, err
	}
	list := listDesc{header: header{stype: listDescType}, group: uint32(group)}
	return d, api.CommandListCreate(d.context, d.device, &list, &d.list).of("CommandListCreate")
}

// finish runs the command that a function has appended, and leaves the list empty.
func (d *driver) finish(function string, appended result) error {
	err := appended.of(function)
	if err == nil {
		err = api.CommandListClose(d.list).of("CommandListClose")
	}
	if err == nil {
		err = api.CommandQueueExecuteCommandLists(d.queue, 1, &d.list, 0).of("CommandQueueExecuteCommandLists")
	}
	if err == nil {
		err = api.CommandQueueSynchronize(d.queue, math.MaxUint64).of("CommandQueueSynchronize")
	}
	return errors.Join(err, api.CommandListReset(d.list).of("CommandListReset"))
}

func (d *driver) Alloc(size int) (addr uint64, err error) {
	err = api.MemAllocDevice(d.context, &allocDesc{header: header{stype: allocDescType}}, size, device.MemoryAlign, d.device, &addr).of("MemAllocDevice")
	return addr, err
}

func (d *driver) Free(addr uint64) { api.MemFree(d.context, addr) }

func (d *driver) Clear(addr uint64, size int) error {
	return d.finish("CommandListAppendMemoryFill", api.CommandListAppendMemoryFill(d.list, addr, new(byte), 1, size, 0, 0, 0))
}

func (d *driver) Copy(to, from uintptr, size int) error {
	return d.finish("CommandListAppendMemoryCopy", api.CommandListAppendMemoryCopy(d.list, to, from, size, 0, 0, 0))
}

type module struct {
	*driver
	handle  handle
	kernels []handle
}

// pinned returns the start of data, for a structure that C reads.
func pinned(p *runtime.Pinner, data []byte) *byte {
	p.Pin(&data[0])
	return &data[0]
}

func (d *driver) Build(code []byte) (offload.Module, error) {
	var p runtime.Pinner
	defer p.Unpin()
	m := &module{driver: d}
	var log handle
	desc := moduleDesc{header: header{stype: moduleDescType}, size: len(code), code: pinned(&p, code), flags: pinned(&p, []byte{0})}
	err := api.ModuleCreate(d.context, d.device, &desc, &m.handle, &log).of("ModuleCreate")
	if log != 0 {
		defer api.ModuleBuildLogDestroy(log)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, logText(log))
	}
	return m, nil
}

func logText(log handle) string {
	var size int
	if log == 0 || api.ModuleBuildLogGetString(log, &size, nil) != 0 {
		return ""
	}
	text := make([]byte, size+1)
	api.ModuleBuildLogGetString(log, &size, &text[0])
	return dynlib.Text(text)
}

func (m *module) Free() {
	for _, k := range m.kernels {
		api.KernelDestroy(k)
	}
	api.ModuleDestroy(m.handle)
}

type kernel struct {
	*driver
	handle handle
}

func (m *module) Kernel(name string) (offload.Kernel, error) {
	var p runtime.Pinner
	defer p.Unpin()
	var k handle
	desc := kernelDesc{header: header{stype: kernelDescType}, name: pinned(&p, []byte(name+"\x00"))}
	if err := api.KernelCreate(m.handle, &desc, &k).of("KernelCreate"); err != nil {
		return nil, err
	}
	m.kernels = append(m.kernels, k)
	return kernel{m.driver, k}, nil
}

func (k kernel) SetBytes(index, size int, value *byte) error {
	return api.KernelSetArgumentValue(k.handle, uint32(index), size, unsafe.Pointer(value)).of("KernelSetArgumentValue")
}

func (k kernel) SetPointer(index int, addr uint64) error {
	if addr == 0 {
		return k.SetBytes(index, 8, nil)
	}
	return k.SetBytes(index, 8, (*byte)(unsafe.Pointer(&addr)))
}

func (k kernel) Launch(g device.Grid) error {
	var groups, size, offset [3]uint32
	for d, n := range g.Global {
		if uint64(n)+uint64(g.Offset[d]) > math.MaxUint32 {
			return errors.New("in Level Zero a global id has 32 bits")
		}
		groups[d], size[d], offset[d] = uint32(n/g.Local[d]), uint32(g.Local[d]), uint32(g.Offset[d])
	}
	if k.hasOffsets {
		if err := api.KernelSetGlobalOffsetExp(k.handle, offset[0], offset[1], offset[2]).of("KernelSetGlobalOffsetExp"); err != nil {
			return err
		}
	} else if offset != [3]uint32{} {
		return errors.New("the driver does not take a global offset")
	}
	if err := api.KernelSetGroupSize(k.handle, size[0], size[1], size[2]).of("KernelSetGroupSize"); err != nil {
		return err
	}
	return k.finish("CommandListAppendLaunchKernel", api.CommandListAppendLaunchKernel(k.list, k.handle, &groups, 0, 0, 0))
}
