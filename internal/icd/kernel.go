package icd

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
)

// A Kernel is a kernel of a program, with its arguments.
type Kernel struct {
	object
	program *Program
	f       *ir.Func
	entries []*entry // one for each device that the program is built for

	mu   sync.Mutex
	args []argument
}

// An argument is what was last set for a parameter. Its Bytes are replaced and
// never changed, so launches can share them.
type argument struct {
	device.Arg
	buffer *Buffer
	isSet  bool
	shared *allocation // of SVM or USM, that it points into
}

// NewKernel is clCreateKernel.
func (p *Program) NewKernel(name string) (*Kernel, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.newKernel(name)
}

func (p *Program) newKernel(name string) (*Kernel, error) {
	var entries []*entry
	executables := p.executables()
	for _, b := range executables {
		if i := slices.IndexFunc(b.entries, func(e *entry) bool { return e.Func.Name == name }); i >= 0 {
			entries = append(entries, b.entries[i])
		}
	}
	switch {
	case len(executables) == 0:
		return nil, cl.INVALID_PROGRAM_EXECUTABLE
	case len(entries) == 0:
		return nil, cl.INVALID_KERNEL_NAME
	case len(entries) < len(executables), slices.ContainsFunc(entries, func(e *entry) bool { return !sameParams(e.Func, entries[0].Func) }):
		return nil, cl.INVALID_KERNEL_DEFINITION
	}
	f := entries[0].Func
	return p.attach(&Kernel{program: p, f: f, entries: entries, args: make([]argument, len(f.Params))})
}

func sameParams(f, g *ir.Func) bool {
	return f == g || slices.EqualFunc(f.Params, g.Params, func(a, b ir.Param) bool {
		i := int(f.Inst(a.Value).Aux)
		x, _ := device.ByValue(f, i)
		y, _ := device.ByValue(g, i)
		return f.Type(a.Value) == g.Type(b.Value) && x == y
	})
}

func (p *Program) attach(k *Kernel) (*Kernel, error) {
	if err := k.register(k, &p.object, cl.INVALID_KERNEL); err != nil {
		return nil, err
	}
	p.kernels.Add(1)
	k.OnDestroy(func() { p.kernels.Add(-1) })
	return k, nil
}

// NewKernels is clCreateKernelsInProgram. If to is nil it only counts them.
func (p *Program) NewKernels(to []Handle) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	names, err := p.kernelNames()
	if err != nil || to == nil {
		return len(names), err
	}
	if len(to) < len(names) {
		return 0, cl.INVALID_VALUE
	}
	for i, name := range names {
		k, err := p.newKernel(name)
		if err != nil {
			return 0, err
		}
		to[i] = k.Handle()
	}
	return len(names), nil
}

// Clone is clCloneKernel.
func (k *Kernel) Clone() (*Kernel, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.program.attach(&Kernel{program: k.program, f: k.f, entries: k.entries, args: slices.Clone(k.args)})
}

// entry returns the kernel on d, or nil if it is not built for d.
func (k *Kernel) entry(d *Device) *entry {
	for _, e := range k.entries {
		if e.dev == d {
			return e
		}
	}
	return nil
}

// SetArg is clSetKernelArg. The value has size bytes, or is nil.
func (k *Kernel) SetArg(index, size int, value []byte) error {
	if index >= len(k.args) {
		return cl.INVALID_ARG_INDEX
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	arg := argument{isSet: true}
	switch device.KindOf(k.f, index) {
	case device.Local:
		if value != nil {
			return cl.INVALID_ARG_VALUE
		}
		if size <= 0 {
			return cl.INVALID_ARG_SIZE
		}
		arg.Size = size
	case device.Buffer:
		if size != 8 {
			return cl.INVALID_ARG_SIZE
		}
		if value != nil && binary.NativeEndian.Uint64(value) != 0 {
			b, ok := Find[*Buffer](Handle(binary.NativeEndian.Uint64(value)))
			if !ok || b.ctx != k.program.ctx {
				return cl.INVALID_MEM_OBJECT
			}
			arg.buffer = b
		}
	case device.Value:
		if value == nil {
			return cl.INVALID_ARG_VALUE
		}
		if want, _ := device.ByValue(k.f, index); int64(size) != want {
			return cl.INVALID_ARG_SIZE
		}
		if arg.Bytes = k.args[index].Bytes; !bytes.Equal(arg.Bytes, value) {
			arg.Bytes = slices.Clone(value)
		}
	}
	k.args[index] = arg
	return nil
}

// SetArgPointer sets an argument to null, or to a pointer into SVM or USM.
func (k *Kernel) SetArgPointer(index int, addr uintptr) error {
	if err := k.checkShared(); err != nil {
		return err
	}
	if index >= len(k.args) {
		return cl.INVALID_ARG_INDEX
	}
	arg := argument{isSet: true}
	if a := k.program.ctx.shared.find(addr); a.data != nil {
		arg.Bytes, arg.shared = a.data[addr-address(a.data):], &a
	}
	if device.KindOf(k.f, index) != device.Buffer || arg.shared == nil && addr != 0 {
		return cl.INVALID_ARG_VALUE
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.args[index] = arg
	return nil
}

func (k *Kernel) checkShared() error {
	if !slices.ContainsFunc(k.program.ctx.devices, (*Device).sharesMemory) {
		return cl.INVALID_OPERATION
	}
	return nil
}

// SetExecInfo is clSetKernelExecInfo. A kernel can reach all of its context's
// shared memory, so there is nothing to record.
func (k *Kernel) SetExecInfo(param uint32, value []byte) error {
	if err := k.checkShared(); err != nil {
		return err
	}
	switch param {
	case cl.KERNEL_EXEC_INFO_SVM_PTRS, cl.KERNEL_EXEC_INFO_USM_PTRS_INTEL:
		return required(value != nil && len(value)%8 == 0)
	case cl.KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM:
		if len(value) == 4 && binary.NativeEndian.Uint32(value) != 0 {
			return cl.INVALID_OPERATION
		}
		return required(len(value) == 4)
	case cl.KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, cl.KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
		cl.KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL:
		return required(len(value) == 4)
	}
	return cl.INVALID_VALUE
}
