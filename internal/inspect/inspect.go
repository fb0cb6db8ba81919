// Package inspect makes reports. It has a device compile each kernel as it would
// for a launch, and listens through an [ir.Account].
package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/builtin"
	"github.com/weftcompute/weft/internal/cpu"
	"github.com/weftcompute/weft/internal/cpu/lanes"
	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/device/registry"
	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/llvm"
	"github.com/weftcompute/weft/internal/param"
	"github.com/weftcompute/weft/internal/printf"
	"github.com/weftcompute/weft/internal/source"
	"github.com/weftcompute/weft/report"
)

// Module reports on the linked module m. The files are as [source.BuildKeeping] gives them.
func Module(m *ir.Module, files []source.File, opts report.Options) (_ *report.Report, err error) {
	defer device.Recover(&err, "reporting on "+m.Name)
	lister, err := registry.ListerFor(opts.Device)
	if err != nil {
		return nil, err
	}
	kernels, err := Kernels(m, opts.Kernel)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Device: cpu.FullName(opts.Device), GPU: isGPU(opts.Device)}
	for _, f := range kernels {
		in := inspector{opts: opts, lister: lister}
		if err := in.run(f, files); err != nil {
			return nil, err
		}
		r.Kernels = append(r.Kernels, in.Kernel)
	}
	return r, nil
}

// Kernels returns the kernel of that name, or for no name all of them.
func Kernels(m *ir.Module, name string) ([]*ir.Func, error) {
	if name != "" {
		f, err := source.Kernel(m, name)
		return []*ir.Func{f}, err
	}
	if all := source.Kernels(m); len(all) > 0 {
		return all, nil
	}
	return nil, errors.New("the program has no kernels")
}

func isGPU(name string) bool { return !strings.HasPrefix(name, "cpu") }

// An inspector fills in the report on one kernel.
type inspector struct {
	report.Kernel
	opts   report.Options
	lister registry.Lister

	last   *ir.Func  // that a pass has run on
	shown  []ir.Line // by the last of Passes
	listed int       // lines in Passes
}

func (in *inspector) run(f *ir.Func, files []source.File) error {
	flat, err := device.Flat(f, builtin.Generic)
	if err != nil {
		return err
	}
	in.describe(f, flat)
	grid, err := Grid(f, in.opts)
	if err != nil {
		return err
	}
	a, own := &ir.Account{AfterPass: in.afterPass}, ir.Extract(f)
	own.Account = a
	if _, err := in.lister(own.Funcs[0], in.opts.Device, grid); err != nil {
		return err
	}
	if isGPU(in.opts.Device) {
		lanes.AccountForWarps(a, in.last, a.Group)
	} else {
		in.Spills, in.Reloads = &a.Spills, &a.Reloads
	}
	in.Group, in.Tile, in.PrivateBytes = a.Group, a.Tile, a.PrivateBytes
	in.Pressure, in.Registers, in.Instructions = a.Pressure, a.Registers, a.Instructions
	in.addNotes(a.Remarks)
	if in.opts.Listings {
		in.Code = in.lines(a.Code)
		in.addSources(files)
	}
	return nil
}

// describe fills in what is the same on every device.
func (in *inspector) describe(f, flat *ir.Func) {
	in.Name, in.LocalBytes, in.Params = f.Name, device.LocalBytes(f), []report.Param{}
	for _, p := range param.Of(f) {
		in.Params = append(in.Params, report.Param{Name: p.Name, Type: p.Type})
	}
	needs := implicit.Of(flat)
	if printf.HasLog(flat) {
		needs |= implicit.Print
	}
	in.Implicit = append([]string{}, needs.Names()...)
	for _, block := range flat.Blocks {
		for _, v := range block.Insts {
			if op := flat.Op(v); op == ir.OpBarrier || op == ir.OpWait {
				in.Barriers++
			}
		}
	}
}

// maxListed is the number of lines of IR after which only a kernel's latest is kept.
const maxListed = 500_000

func (in *inspector) afterPass(name string, f *ir.Func) {
	if in.last = f; !in.opts.Listings {
		return
	}
	lines := llvm.FuncLines(f)
	if slices.Equal(lines, in.shown) {
		return
	}
	if in.listed > maxListed {
		in.Passes = in.Passes[:len(in.Passes)-1]
	}
	in.shown, in.listed = lines, in.listed+len(lines)
	in.Passes = append(in.Passes, report.Listing{Name: name, Lines: in.lines(lines)})
}

func (in *inspector) place(pos ir.Pos) report.Place {
	if pos == 0 {
		return report.Place{}
	}
	return report.Place{File: in.last.Module.Files[pos.File()], Line: pos.Line()}
}

func (in *inspector) lines(lines []ir.Line) []report.Line {
	placed := make([]report.Line, len(lines))
	for i, line := range lines {
		placed[i] = report.Line{Text: line.Text, Place: in.place(line.Pos)}
	}
	return placed
}

// addNotes sorts the remarks, and counts those that are the same.
func (in *inspector) addNotes(remarks []ir.Remark) {
	slices.SortFunc(remarks, func(a, b ir.Remark) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	in.Notes = []report.Note{}
	for i, r := range remarks {
		if i == 0 || r != remarks[i-1] {
			in.Notes = append(in.Notes, report.Note{Place: in.place(r.Pos), Kind: r.Kind, Reason: r.Reason})
		}
		in.Notes[len(in.Notes)-1].Count++
	}
}

// addSources lists those of the files that the kernel has code from.
func (in *inspector) addSources(files []source.File) {
	used := map[string]bool{}
	for _, line := range in.Passes[0].Lines {
		used[line.File] = true
	}
	for _, file := range files {
		if !used[file.Name] {
			continue
		}
		delete(used, file.Name)
		listing := report.Listing{Name: file.Name}
		for text := range strings.Lines(source.Text(file.Data)) {
			place := report.Place{File: file.Name, Line: len(listing.Lines) + 1}
			listing.Lines = append(listing.Lines, report.Line{Text: strings.TrimRight(text, "\r\n"), Place: place})
		}
		in.Sources = append(in.Sources, listing)
	}
}
