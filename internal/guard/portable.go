package guard

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/implicit"
	"github.com/weftcompute/weft/internal/ir"
	"github.com/weftcompute/weft/internal/opt"
)

// A Portable is a kernel whose checks are ordinary code, for a device that knows
// nothing of them. After its own parameters it takes a buffer for a report, and
// then the size of each of its buffers. A work-item that strays ends.
type Portable struct {
	// Func is flat and fit for any launch. Its addresses must keep all their
	// bits, so it is not to be specialised with opt.Facts.Narrow.
	Func *ir.Func

	objects []Object
	sized   []int // the parameters whose sizes it takes
}

// The words of a report. The first work-item to stray writes it.
const (
	reportKind   = iota // one more than the ir.Fault
	reportAux           // of the OpFault
	reportDetail        // likewise
	reportPos
	reportID
	reportWords = reportID + 3
)

// MakePortable takes over the flat kernel f, and adds types to its module.
func MakePortable(f *ir.Func) (p *Portable, err error) {
	defer device.Recover(&err, "adding bounds checks to "+f.Name)
	opt.Specialise(f, opt.Facts{})
	opt.Restructure(f)
	p = &Portable{Func: f, objects: Check(f, Options{Sample: anyLaunch{f}, Exact: true, NoTable: true}).Objects}

	params := len(f.Params)
	add := func(name string, t ir.Type) ir.Value {
		implicit.AddParams(f, implicit.Param{Name: name, Type: t})
		return f.Params[len(f.Params)-1].Value
	}
	report, sizes := add("bounds.report", ir.Ptr(ir.Global)), make([]ir.Value, params)
	for i := range params {
		if device.KindOf(f, i) != device.Value {
			p.sized, sizes[i] = append(p.sized, i), add(device.ParamName(f, i)+".size", ir.I64)
		}
	}
	r := reporter{Builder: ir.Builder{F: f}}
	for b := range ir.Block(len(f.Blocks)) {
		for i, v := range f.Blocks[b].Insts {
			if in := f.Inst(v); in.Op == ir.OpBound {
				f.Set(v, ir.Inst{Op: ir.OpOr, Type: ir.I64}, sizes[in.Aux], sizes[in.Aux]) // which folds away
			} else if in.Op == ir.OpFault && ir.Fault(in.Sub) != ir.Trap {
				r.divert(b, i, report)
				break
			}
		}
	}
	opt.Specialise(f, opt.Facts{}) // the reporter's global ids
	opt.Clean(f)
	return p, nil
}

// A reporter makes the one block that all stray accesses lead to.
type reporter struct {
	ir.Builder
	entry ir.Block
	words []ir.Value // its phis
}

// divert replaces block b, from the OpFault at index i on, by a jump to the reporter.
func (r *reporter) divert(b ir.Block, i int, report ir.Value) {
	f := r.F
	if r.words == nil {
		r.define(report)
	}
	v := f.Blocks[b].Insts[i]
	in := *f.Inst(v)
	for w, x := range [...]ir.Value{
		reportKind: f.Int(ir.I64, int64(in.Sub)+1), reportAux: f.Int(ir.I64, int64(in.Aux)), reportDetail: f.Arg(v, 0), reportPos: f.Int(ir.I64, int64(in.Pos)),
	} {
		f.AddIncoming(r.words[w], x, b)
	}
	for _, s := range f.Blocks[b].Succs {
		for _, phi := range f.Phis(s) {
			f.RemoveIncoming(phi, slices.Index(f.Incoming(phi), b))
		}
	}
	r.Block, f.Blocks[b].Insts = b, f.Blocks[b].Insts[:i]
	r.Br(r.entry)
}

func (r *reporter) define(report ir.Value) {
	f, aligned := r.F, ir.Aligned(8)
	r.entry = f.NewBlock()
	first, end := f.NewBlock(), f.NewBlock()
	r.Block = r.entry
	for range reportID {
		r.words = append(r.words, r.Phi(ir.I64))
	}
	claim := ir.Inst{Op: ir.OpCAS, Type: ir.I64, Aux: uint32(aligned.Atomic(ir.Relaxed, ir.Relaxed, ir.ScopeDevice))}
	r.CondBr(r.Cmp(ir.EQ, r.Emit(claim, report, f.Zero(ir.I64), r.words[reportKind]), f.Zero(ir.I64)), first, end)

	r.Block = first
	words := slices.Clone(r.words)
	for dim := range 3 {
		words = append(words, r.Query(ir.I64, ir.GlobalID, dim))
	}
	for w := reportKind + 1; w < reportWords; w++ {
		r.Store(r.Offset(report, int64(8*w)), words[w], aligned)
	}
	r.Br(end)

	r.Block = end
	r.Ret()
}

// Run has k, which is p.Func on some device, run a launch of the original kernel.
func (p *Portable) Run(ctx context.Context, k device.Kernel, l *device.Launch) error {
	report, extended := make([]byte, 8*reportWords), *l
	extended.Checks, extended.Args = device.Unchecked, append(slices.Clip(l.Args), device.Arg{Bytes: report})
	for _, i := range p.sized {
		extended.Args = append(extended.Args, device.Arg{Bytes: binary.LittleEndian.AppendUint64(nil, uint64(l.Args[i].Len()))})
	}
	if err := k.Run(ctx, &extended); err != nil {
		return err
	}
	word := func(w int) uint64 { return binary.LittleEndian.Uint64(report[8*w:]) }
	if word(reportKind) == 0 {
		return nil
	}
	read := ir.Fault(word(reportKind)-1) == ir.StrayRead
	fault := &device.Fault{Kernel: p.Func.Name, Where: p.Func.Module.Where(ir.Pos(word(reportPos))), Read: read}
	fault.What = Explain(p.objects, sizesOf{args: l.Args}, !read, uint32(word(reportAux)), word(reportDetail))
	for d := range l.Dims {
		fault.Item = append(fault.Item, int(word(reportID+d)))
	}
	return fault
}

// anyLaunch is the sample for exact checks, which rely on nothing in it.
type anyLaunch struct{ f *ir.Func }

func (anyLaunch) Param(int) uint64           { return 1 }
func (anyLaunch) Query(ir.Query, int) uint64 { return 1 }
func (anyLaunch) Bound(ir.Bound, int) uint64 { return 0 }

func (a anyLaunch) Bytes(i int) []byte {
	size, _ := device.ByValue(a.f, i)
	return make([]byte, size)
}

type sizesOf struct {
	anyLaunch
	args []device.Arg
}

func (s sizesOf) Bound(_ ir.Bound, object int) uint64 { return uint64(s.args[object].Len()) }
