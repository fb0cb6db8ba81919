package randkernel

import (
	"bytes"
	"context"
	"fmt"

	"github.com/weftcompute/weft/internal/clc"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/link"
)

// An Output is a buffer that a kernel has written.
type Output struct {
	Name string
	Elem int // bytes in an element
	Data []byte
}

// Outputs is all that a launch leaves behind.
type Outputs []Output

// Launch returns a launch of k with fresh buffers, and those of them that it writes.
func (k *Kernel) Launch() (*device.Launch, Outputs) {
	l := &device.Launch{Grid: k.Grid}
	var outputs Outputs
	for _, p := range k.params {
		arg := device.Arg{Bytes: bytes.Clone(p.data), Size: p.local}
		l.Args = append(l.Args, arg)
		if p.elem > 0 {
			outputs = append(outputs, Output{p.name, p.elem, arg.Bytes})
		}
	}
	return l, outputs
}

// Module compiles and links k.
func (k *Kernel) Module() (*ir.Module, error) {
	m, err := clc.Compile("random.cl", k.Source, clc.Options{})
	if err != nil {
		return nil, err
	}
	return link.Link(m)
}

// Run runs the kernel of a seed on d.
func Run(ctx context.Context, d device.Device, seed uint64) (Outputs, error) {
	k := Generate(seed)
	m, err := k.Module()
	if err != nil {
		return nil, err
	}
	return k.RunModule(ctx, d, m)
}

// RunModule runs m, a linked module made from k.Source, on d.
func (k *Kernel) RunModule(ctx context.Context, d device.Device, m *ir.Module) (Outputs, error) {
	program, err := d.Load(m)
	if err != nil {
		return nil, err
	}
	kernel, err := program.Kernel(m.Func("test"))
	if err != nil {
		return nil, err
	}
	l, outputs := k.Launch()
	return outputs, kernel.Run(ctx, l)
}

// Compare returns an error that names the first element in which got differs from want.
func Compare(got, want Outputs) error {
	for i, w := range want {
		for at := 0; at < len(w.Data); at += w.Elem {
			if x, y := got[i].Data[at:at+w.Elem], w.Data[at:at+w.Elem]; !bytes.Equal(x, y) {
				return fmt.Errorf("%s[%d] holds the bytes % x, want % x", w.Name, at/w.Elem, x, y)
			}
		}
	}
	return nil
}
