package device

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/printf"
)

// Printing returns the kernel that callers see of k, which runs the resolved or flat
// function f on d. If f takes a log, each launch gets one, and what it holds is printed.
func Printing(d Device, f *ir.Func, k Kernel) Kernel {
	if !printf.HasLog(f) {
		return k
	}
	p := &printer{Kernel: k, device: d, name: f.Name}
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
	logs   sync.Pool // of Memory that holds zeros
}

func (p *printer) Run(ctx context.Context, l *Launch) (err error) {
	log, _ := p.logs.Get().(Memory)
	if log == nil {
		if log, err = p.device.Alloc(printf.HeaderSize + printf.Capacity); err != nil {
			return fmt.Errorf("kernel %s: the log for printf: %w", p.name, err)
		}
	}
	logged := *l
	logged.Args = append(slices.Clip(l.Args), Arg{Memory: log, Size: log.Size()})
	err = p.Kernel.Run(ctx, &logged)
	if err != nil && ctx.Err() != nil && p.device.Info().GPU {
		return err // the kernel runs on, and has the log
	}
	data, dropped, failed := drain(log)
	if failed == nil {
		p.logs.Put(log)
		failed = p.print(l.Output, data, dropped)
	}
	if err == nil && failed != nil {
		err = fmt.Errorf("kernel %s: printf: %w", p.name, failed)
	}
	return err
}

// drain returns the records in a log and the number that did not fit, and empties it.
func drain(log Memory) (data []byte, dropped uint64, err error) {
	header := make([]byte, printf.HeaderSize)
	if err := log.Read(header, 0); err != nil {
		return nil, 0, err
	}
	size := min(binary.LittleEndian.Uint64(header[printf.ReservedAt:]), printf.Capacity)
	if size == 0 {
		return nil, 0, nil
	}
	data = make([]byte, size)
	if err := log.Read(data, len(header)); err != nil {
		return nil, 0, err
	}
	return data, binary.LittleEndian.Uint64(header[printf.DroppedAt:]), log.Write(make([]byte, len(header)+len(data)), 0)
}

// print never splits the text of one call between writes, so launches can share a writer.
func (p *printer) print(w io.Writer, data []byte, dropped uint64) (err error) {
	const enough = 64 << 10
	if w == nil {
		w = os.Stdout
	}
	var text []byte
	for r := range printf.Records(data) {
		if r.Kind != printf.Output {
			continue
		}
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
