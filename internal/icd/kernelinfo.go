package icd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/icd/cl"
	"github.com/weftcompute/weft/internal/ir"
)

// Info is clGetKernelInfo.
func (k *Kernel) Info(param uint32) (any, error) {
	switch param {
	case cl.KERNEL_FUNCTION_NAME:
		return k.f.Name, nil
	case cl.KERNEL_NUM_ARGS:
		return uint32(len(k.args)), nil
	case cl.KERNEL_REFERENCE_COUNT:
		return k.refCount(), nil
	case cl.KERNEL_CONTEXT:
		return k.program.ctx.Handle(), nil
	case cl.KERNEL_PROGRAM:
		return k.program.Handle(), nil
	case cl.KERNEL_ATTRIBUTES:
		return pick(k.program.il == nil, attributes(k.f), ""), nil
	}
	return nil, cl.INVALID_VALUE
}

// GroupInfo is clGetKernelWorkGroupInfo.
func (k *Kernel) GroupInfo(d *Device, param uint32) (any, error) {
	e, err := k.entryOrOnly(d)
	if err != nil {
		return nil, err
	}
	switch param {
	case cl.KERNEL_WORK_GROUP_SIZE:
		return e.dev.info.MaxGroupSize, nil
	case cl.KERNEL_COMPILE_WORK_GROUP_SIZE:
		return e.Func.ReqdGroupSize[:], nil
	case cl.KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
		return e.dev.width(), nil
	case cl.KERNEL_PRIVATE_MEM_SIZE, cl.KERNEL_SPILL_MEM_SIZE_INTEL:
		return uint64(0), nil // the least that it needs: code is made for each launch
	case cl.KERNEL_LOCAL_MEM_SIZE:
		k.mu.Lock()
		defer k.mu.Unlock()
		total := uint64(e.LocalBytes)
		for _, a := range k.args {
			total += uint64(a.Size)
		}
		return total, nil
	}
	return nil, cl.INVALID_VALUE
}

// ArgInfo is clGetKernelArgInfo.
func (k *Kernel) ArgInfo(index int, param uint32) (any, error) {
	if index >= len(k.args) {
		return nil, cl.INVALID_ARG_INDEX
	}
	if !k.entries[0].argInfo {
		return nil, cl.KERNEL_ARG_INFO_NOT_AVAILABLE
	}
	p := &k.f.Params[index]
	space := ir.Private
	if device.KindOf(k.f, index) != device.Value {
		space = k.f.Type(p.Value).Space()
	}
	switch param {
	case cl.KERNEL_ARG_NAME:
		return k.f.ValueName(p.Value), nil
	case cl.KERNEL_ARG_TYPE_NAME:
		return cmp.Or(p.Typedef, p.TypeName), nil
	case cl.KERNEL_ARG_ACCESS_QUALIFIER:
		return uint32(cl.KERNEL_ARG_ACCESS_NONE), nil
	case cl.KERNEL_ARG_ADDRESS_QUALIFIER:
		return [...]uint32{
			ir.Private: cl.KERNEL_ARG_ADDRESS_PRIVATE, ir.Local: cl.KERNEL_ARG_ADDRESS_LOCAL, ir.Constant: cl.KERNEL_ARG_ADDRESS_CONSTANT,
			ir.Global: cl.KERNEL_ARG_ADDRESS_GLOBAL, ir.Generic: cl.KERNEL_ARG_ADDRESS_GLOBAL,
		}[space], nil
	case cl.KERNEL_ARG_TYPE_QUALIFIER:
		var qualifiers uint64
		if space != ir.Private && (p.ReadOnly || space == ir.Constant) {
			qualifiers |= cl.KERNEL_ARG_TYPE_CONST
		}
		if space != ir.Private && (p.Restrict || p.Attrs.Has("noalias")) {
			qualifiers |= cl.KERNEL_ARG_TYPE_RESTRICT
		}
		if p.Volatile {
			qualifiers |= cl.KERNEL_ARG_TYPE_VOLATILE
		}
		return qualifiers, nil
	}
	return nil, cl.INVALID_VALUE
}

// attributes spells those that the kernel f was declared with.
func attributes(f *ir.Func) string {
	m := f.Module
	operand := func(list ir.MD, i int) ir.Value { return m.Meta.Operand(list, i).Value }
	number := func(list ir.MD, i int) uint64 {
		n, _ := m.Data.ConstBits(operand(list, i))
		return n
	}
	var list []string
	if n := f.ReqdGroupSize; n != [3]int{} {
		list = append(list, fmt.Sprintf("reqd_work_group_size(%d,%d,%d)", n[0], n[1], n[2]))
	}
	if hint := f.Meta.Attached.Find("work_group_size_hint"); hint != 0 {
		list = append(list, fmt.Sprintf("work_group_size_hint(%d,%d,%d)", number(hint, 0), number(hint, 1), number(hint, 2)))
	}
	if hint := f.Meta.Attached.Find("vec_type_hint"); hint != 0 {
		t := m.Data.Type(operand(hint, 0))
		name := map[ir.Type]string{
			ir.I8: "char", ir.I16: "short", ir.I32: "int", ir.I64: "long", ir.F16: "half", ir.F32: "float", ir.F64: "double",
		}[t.Elem()]
		if t.IsInt() && number(hint, 1) == 0 {
			name = "u" + name
		}
		list = append(list, "vec_type_hint("+name+pick(t.IsVector(), strconv.Itoa(t.Lanes()), "")+")")
	}
	if f.ReqdSubGroup != 0 {
		list = append(list, fmt.Sprintf("intel_reqd_sub_group_size(%d)", f.ReqdSubGroup))
	}
	return strings.Join(list, " ")
}

// entryOrOnly returns the entry for d, or if that is nil for the only device.
func (k *Kernel) entryOrOnly(d *Device) (*entry, error) {
	if d == nil && len(k.entries) == 1 {
		d = k.entries[0].dev
	}
	if e := k.entry(d); e != nil {
		return e, nil
	}
	return nil, cl.INVALID_DEVICE
}
