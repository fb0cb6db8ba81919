package device

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

// Printing returns the kernel that callers see of k, which runs the resolved or flat
// function f on d. If f takes a log, each launch gets one, whose output is
// printed and whose first failure is returned.
func Printing(d Device, f *ir.Func, k Kernel) Kernel {
	if !printf.HasLog(f) {
		return k
	}
	attr, _ := f.Params[len(f.Params)-1].Attrs.Find(printf.LogAttr)
	size, _ := strconv.Atoi(attr.Value)
	p := &printer{Kernel: k, device: d, name: f.Name, module: f.Module, size: size}
	if lister, ok := k.(Lister); ok {
		return struct {
			*printer
			Lister
		}{p, lister}
	}
	return p
}

type printer struct {
	Kernel
	device Device
	name   string
	module *ir.Module
	size   int       // of a log
	logs   sync.Pool // of Memory that holds zeros
}

func (p *printer) Run(ctx context.Context, l *Launch) (err error) {
	log, _ := p.logs.Get().(Memory)
	if log == nil {
		if log, err = p.device.Alloc(p.size); err != nil {
			return fmt.Errorf("kernel %s: the log for printf: %w", p.name, err)
		}
	}
	logged := *l
	logged.Args = append(slices.Clip(l.Args), Arg{Memory: log, Size: log.Size()})
	err = p.Kernel.Run(ctx, &logged)
	if err != nil && ctx.Err() != nil && p.device.Info().GPU {
		return err // the kernel runs on, and has the log
	}
	found, failed := drain(log)
	if failed == nil {
		p.logs.Put(log)
		failed = p.print(l.Output, found.output, found.dropped)
	}
	if fault, _ := errors.AsType[*Fault](err); err == nil || fault != nil && (fault.What == Trapped || fault.Read && l.Checks == Lenient) {
		err = cmp.Or(p.failure(found.failures, l.Dims), err)
	}
	if err == nil && failed != nil {
		err = fmt.Errorf("kernel %s: printf: %w", p.name, failed)
	}
	return err
}

// contents is what a launch has left in its log.
type contents struct {
	failures, output []byte
	dropped          uint64 // records of output
}

// drain empties a log.
func drain(log Memory) (c contents, err error) {
	var header, zeros [printf.HeaderSize]byte
	if err = log.Read(header[:], 0); err != nil || header == zeros {
		return c, err
	}
	take := func(area printf.Area) []byte {
		data := make([]byte, min(binary.LittleEndian.Uint64(header[area.Counters:]), uint64(area.Size)))
		if len(data) > 0 {
			err = errors.Join(err, log.Read(data, int(area.Start)), log.Write(make([]byte, len(data)), int(area.Start)))
		}
		return data
	}
	output := printf.Output.Area()
	c = contents{take(printf.Trap.Area()), take(output), binary.LittleEndian.Uint64(header[output.Counters+8:])}
	return c, errors.Join(err, log.Write(zeros[:], 0))
}

// failure returns the first trap or assertion among the records, or nil.
func (p *printer) failure(records []byte, dims int) error {
	for r := range printf.Records(records) {
		if len(r.Values) < 4 {
			continue
		}
		fault, pos := &Fault{Kernel: p.name, Where: p.module.Name, What: Trapped}, ir.Pos(r.Values[0].Lanes[0])
		if pos.File() < len(p.module.Files) {
			fault.Where = p.module.Where(pos)
		}
		for _, id := range r.Values[1:][:dims] {
			fault.Item = append(fault.Item, int(id.Lanes[0]))
		}
		if r.Kind == printf.Assertion {
			fault.What = "assertion failed"
		}
		if said := r.Values[4:]; len(said) == 3 {
			fault.What += ": " + string(said[0].Text)
			fault.Where = fmt.Sprintf("%s:%d", said[1].Text, said[2].Lanes[0])
		}
		return fault
	}
	return nil
}

// print never splits the text of one call between writes, so launches can share a writer.
func (p *printer) print(w io.Writer, data []byte, dropped uint64) (err error) {
	const enough = 64 << 10
	if w == nil {
		w = os.Stdout
	}
	var text []byte
	for r := range printf.Records(data) {
		if text = printf.Append(text, r); len(text) >= enough {
			if _, err := w.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	if dropped > 0 {
		text = fmt.Appendf(text, "\nweft: kernel %s: %d calls of printf printed nothing, because a launch has room for %d MiB\n",
			p.name, dropped, printf.Capacity>>20)
	}
	if len(text) > 0 {
		_, err = w.Write(text)
	}
	return err
}
