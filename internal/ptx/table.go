package ptx

import (
	"slices"

	"github.com/weftcompute/weft/internal/device"
	"github.com/weftcompute/weft/internal/ir"
)

// A warp that looks things up in a table touches many lines of the cache, one
// after another. Shared memory serves all its banks at once, so a group can gain
// by copying a small table there first.

// A Table is a buffer, aligned to a word, that each group copies to shared memory.
type Table struct{ Param, Bytes int }

// maxLookupDepth bounds the search for a load in an index.
const maxLookupDepth = 8

// canCopy reports whether a parameter is a buffer that stays the same and is only loaded from.
func (e *emitter) canCopy(param int) bool {
	return device.KindOf(e.f, param) == device.Buffer && !e.escapes[param] && e.isReadOnly(e.f.Params[param].Value)
}

// findLookups lists the buffers that could be tables, and that are indexed by what the kernel loads.
func (e *emitter) findLookups() (params []int) {
	for _, b := range e.loops.Order {
		for _, v := range e.f.Blocks[b].Insts {
			if e.f.Op(v) != ir.OpLoad {
				continue
			}
			p := e.f.Arg(v, 0)
			if param := e.paramOf(p); param >= 0 && !slices.Contains(params, param) && e.canCopy(param) && e.isLoaded(p, maxLookupDepth) {
				params = append(params, param)
			}
		}
	}
	return params
}

func (e *emitter) isLoaded(v ir.Value, depth int) bool {
	op := e.f.Op(v)
	return op == ir.OpLoad || depth > 0 && op.IsPure() && slices.ContainsFunc(e.f.Args(v), func(a ir.Value) bool { return e.isLoaded(a, depth-1) })
}

// A tableCopy is where a table lies in the shared frame.
type tableCopy struct {
	Table
	offset int64
	shift  string // what to add to the low half of an address in the buffer
}

func (e *emitter) reserveTables() {
	for _, t := range e.cfg.Tables {
		if e.canCopy(t.Param) {
			e.tables = append(e.tables, tableCopy{Table: t, offset: e.shared.add(int64(ir.AlignUp(t.Bytes, MaxAccess)), MaxAccess)})
		}
	}
}

// copyTables has the threads of the group copy a word each in turn.
func (e *emitter) copyTables() {
	if e.tables == nil {
		return
	}
	block, thread := e.kernel.Block, e.temp(b32, "mov.u32", "%tid.z")
	thread = e.temp(b32, "mad.lo.u32", thread, decimal(int64(block[1])), e.temp(b32, "mov.u32", "%tid.y"))
	thread = e.temp(b32, "mad.lo.u32", thread, decimal(int64(block[0])), e.temp(b32, "mov.u32", "%tid.x"))
	for i := range e.tables {
		t := &e.tables[i]
		from, to := e.reg(e.f.Params[t.Param].Value), e.temp(b32, "add.u32", e.temp(b32, "mov.u32", e.shared.symbol), decimal(t.offset))
		t.shift = e.temp(b32, "sub.u32", to, e.resize(from, b64, b32))
		at, again, done := e.temp(b32, "shl.b32", thread, "2"), e.newLabel(), e.newLabel()
		e.place(again)
		e.op("@"+e.temp(pred, "setp.ge.u32", at, decimal(int64(t.Bytes)))+" bra", done)
		word := e.temp(b32, "ld.global.nc.u32", address{base: e.temp(b64, "add.s64", from, e.resize(at, b32, b64))}.String())
		e.op("st.shared.u32", address{base: e.temp(b32, "add.u32", to, at)}.String(), word)
		e.op("add.u32", at, at, decimal(int64(4*block[0]*block[1]*block[2])))
		e.op("bra", again)
		e.place(done)
	}
	e.op("barrier.sync", "0")
}

// tableOf returns the table that p points into, or nil.
func (e *emitter) tableOf(p ir.Value) *tableCopy {
	for i := range e.tables {
		if e.tables[i].Param == e.paramOf(p) {
			return &e.tables[i]
		}
	}
	return nil
}
