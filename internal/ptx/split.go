package ptx

import (
	"cmp"

	"github.com/weftcompute/weft/internal/ir"
)

// A splitBarrier is an mbarrier object in shared memory, and after it a count of
// the threads that have returned. It has nothing to do with the hardware's barriers.
type splitBarrier struct {
	offset  int64 // in the shared frame; 0 if the kernel has none
	address string
	phase   string // what the last arrival gave
	arrived string // there has been one
}

// reserveShared makes room for what cooperation needs.
func (e *emitter) reserveShared() {
	if e.cfg.isModern() && anyOp(e.f, func(op ir.Op) bool { return op == ir.OpArrive || op == ir.OpWait }) {
		e.split.offset, e.kernel.modern = e.shared.add(16, 8), true
	}
	if anyOp(e.f, isProduct) {
		stages := max(cmp.Or(e.warps.threads, MaxGroupSize)/warpSize, 1)
		e.tensor.offset, e.kernel.modern = e.shared.add(int64(stages*stageBytes), MaxAccess), true
	}
}

func (e *emitter) sharedAt(offset int64) string {
	return e.temp(b32, "add.u32", e.temp(b32, "mov.u32", e.shared.symbol), decimal(offset))
}

func (e *emitter) startSplitBarrier() {
	s := &e.split
	if s.offset == 0 {
		return
	}
	s.address, s.phase, s.arrived = e.sharedAt(s.offset), e.temp(b64, "mov.b64", "0"), e.temp(pred, "mov.pred", "0")
	first := "@" + e.temp(pred, "setp.eq.u32", e.linearID(), "0")
	e.op(first+" mbarrier.init.shared.b64", at(s.address, 0), e.threadCount())
	e.op(first+" st.shared.u32", at(s.address, 8), "1")
	e.op("barrier.sync", "0")
}

func (e *emitter) halfBarrier(op ir.Op) {
	switch s := &e.split; {
	case s.offset == 0 && op == ir.OpWait:
		e.op("barrier.sync", "1")
	case s.offset == 0:
	case op == ir.OpArrive:
		e.op("mbarrier.arrive.shared.b64", s.phase, at(s.address, 0))
		e.op("mov.pred", s.arrived, "1")
	default:
		again := e.newLabel()
		e.place(again)
		done := e.temp(pred, "mbarrier.test_wait.shared.b64", at(s.address, 0), s.phase)
		e.op("@"+e.temp(pred, "and.pred", s.arrived, e.temp(pred, "not.pred", done))+" bra", again)
	}
}

// leaveSplitBarrier keeps the others from waiting for a thread that returns.
// The last one stays, since an mbarrier must expect somebody.
func (e *emitter) leaveSplitBarrier() {
	if s := &e.split; s.offset != 0 {
		others := e.temp(pred, "setp.ne.u32", e.temp(b32, "atom.shared.add.u32", at(s.address, 8), "1"), e.threadCount())
		e.op("@"+others+" mbarrier.arrive_drop.shared.b64", "_", at(s.address, 0))
	}
}

func at(base string, offset int) string { return "[" + base + "+" + decimal(int64(offset)) + "]" }
