package offload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
	"github.com/weftcompute/weft/internal/spirv"
)

// A program gives the driver each kernel alone, which is less to compile, unless
// its kernels share variables.
type program struct {
	device *remote
	source *ir.Module
	whole  *module // guarded by the device's turn
}

// A module is freed when its kernels are unreachable.
type module struct{ Module }

func (d *remote) Load(m *ir.Module) (device.Program, error) {
	return &program{device: d, source: m}, nil
}

type kernel struct {
	device *remote
	module *module
	handle Kernel
	f      *ir.Func
	prints bool

	// By parameter.
	kinds            []device.Kind
	touched, written []bool
}

func (p *program) Kernel(f *ir.Func) (device.Kernel, error) {
	flat, err := device.Flat(f, builtin.Generic)
	if err != nil {
		return nil, err
	}
	use := analysis.UseOf(flat)
	k := &kernel{device: p.device, f: f, prints: printf.HasLog(flat), written: use.Writes}
	for i := range f.Params {
		k.kinds, k.touched = append(k.kinds, device.KindOf(f, i)), append(k.touched, use.Reads[i] || use.Writes[i])
	}
	err = p.device.do(func(driver Driver) (err error) {
		if k.module, err = p.moduleOf(driver, f); err == nil {
			k.handle, err = k.module.Kernel(f.Name)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("kernel %s: %w", f.Name, err)
	}
	return k, nil
}

func (p *program) moduleOf(driver Driver, f *ir.Func) (m *module, err error) {
	own := ir.Extract(f)
	if !slices.ContainsFunc(own.Globals, func(g *ir.GlobalVar) bool { return g.Space == ir.Global && !g.ReadOnly }) {
		for _, g := range own.Globals {
			// Given generic atomics, PoCL shares a local variable among groups unless it is named as clang would.
			if g.Space == ir.Local && !strings.HasPrefix(g.Name, f.Name+".") {
				g.Name = f.Name + "." + g.Name
			}
		}
		return p.device.build(driver, own)
	}
	if p.whole == nil {
		p.whole, err = p.device.build(driver, p.source)
	}
	return p.whole, err
}

func (d *remote) build(driver Driver, source *ir.Module) (m *module, err error) {
	defer device.Recover(&err, "writing SPIR-V")
	code, err := spirv.Write(source, d.accepts)
	if err != nil {
		return nil, err
	}
	built, err := driver.Build(code)
	if err != nil {
		return nil, err
	}
	m = &module{built}
	runtime.AddCleanup(m, d.dispose, func(Driver) { built.Free() })
	return m, nil
}

func (k *kernel) Run(ctx context.Context, l *device.Launch) error {
	err := k.run(ctx, l)
	if err != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("kernel %s: %w", k.f.Name, k.device.explain(err))
	}
	return err
}

// refuse says what a launch asks for that a vendor's compiler does not do.
func (k *kernel) refuse(l *device.Launch) error {
	switch {
	case l.Checks != device.DefaultChecks && l.Checks != device.Unchecked:
		return errors.New("it does not check accesses; use cpu or interp")
	case k.prints && l.Output != nil:
		return errors.New("its printf writes only to standard output")
	}
	for i := range l.Args {
		switch m, ok := l.Args[i].Memory.(*memory); {
		case l.Args[i].Memory == nil:
		case !ok || m.device != k.device:
			return fmt.Errorf("the buffer for %s is on another device", device.ParamName(k.f, i))
		case m.freed.Load():
			return errFreed
		}
	}
	return nil
}

func (k *kernel) run(ctx context.Context, l *device.Launch) error {
	if err := cmp.Or(ctx.Err(), k.refuse(l)); err != nil {
		return err
	}
	driver, err := k.device.acquire(ctx)
	if err != nil {
		return err
	}
	var staging device.Staging
	var base uint64
	args := slices.Clone(l.Args)
	end := func() {
		if base != 0 {
			driver.Free(base)
		}
		runtime.KeepAlive(k)
		runtime.KeepAlive(args)
		k.device.release()
	}
	if staging.LayOut(args, k.kinds); staging.Size > 0 {
		base, err = k.device.alloc(driver, staging.Size)
	}
	if err == nil {
		err = staging.Each(ctx, args, k.touched, func(offset int, data []byte) error { return write(driver, base+uint64(offset), data) })
	}
	for i := 0; i < len(args) && err == nil; i++ {
		err = k.set(i, &args[i], staging.Address(&args[i], i, base))
	}
	if err == nil {
		var running <-chan error
		if running, err = k.launch(ctx, l.Grid); running != nil {
			go func() {
				<-running
				end()
			}()
			return err
		}
	}
	if err == nil {
		err = staging.Each(ctx, args, k.written, func(offset int, data []byte) error { return read(driver, data, base+uint64(offset)) })
	}
	end()
	return err
}

func (k *kernel) set(i int, a *device.Arg, addr uint64) error {
	switch k.kinds[i] {
	case device.Value:
		return k.handle.SetBytes(i, len(a.Bytes), unsafe.SliceData(a.Bytes))
	case device.Local:
		return k.handle.SetBytes(i, max(a.Size, 1), nil)
	}
	return k.handle.SetPointer(i, addr)
}

// launch waits for the kernel or the context. No driver can stop a kernel, so
// if the context ends first, running gets a value when the kernel does.
func (k *kernel) launch(ctx context.Context, g device.Grid) (running <-chan error, err error) {
	g.Local = device.ChooseLocal(g, k.f.ReqdGroupSize, k.device.info.MaxGroupSize)
	if ctx.Done() == nil {
		return nil, k.handle.Launch(g)
	}
	done := make(chan error, 1)
	go func() { done <- k.handle.Launch(g) }()
	select {
	case err := <-done:
		return nil, err
	case <-ctx.Done():
		return done, ctx.Err()
	}
}
