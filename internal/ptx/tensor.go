package ptx

import (
	"slices"
	"strings"

	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// Up to eight rows of a matrix product make one mma for each sub-group of a warp.
// It computes the transpose, with a lane's column as one of its 16 rows.
//
// An mma wants each row spread over four threads, so operands pass through a stage
// in shared memory. Factors do so once in a block, however many products use them.
// Sums stay spread from one product to the next, round loops too, and are gathered
// only where something else needs them.

const (
	sheetRows  = analysis.ProductRows
	stageBytes = sheetRows * (4*warpSize + 16) // rows are padded, to lie in different banks
	planeBytes = 16 * warpSize
)

// words is the rows of a sum or a factor, or the column of a factor. None counts as zero.
type words [sheetRows]ir.Value

// A fragment is the registers of spread words. Thread 4g+t holds in register 4h+q
// word 4h+t of thread 8q+g.
type fragment [sheetRows]string

// A sheet is sums that are held as a fragment: the results of one product, or phis.
type sheet struct {
	rows     words
	held     fragment
	arriving fragment // for phis
	gatherIn ir.Block // where its rows get their own registers, if they need them
}

// tensor is the state of the emitter for matrix products.
type tensor struct {
	offset  int64 // of the stages, in the shared frame; 0 if there are none
	sheets  []*sheet
	sheetOf []*sheet // by value

	stage, lane string
	rows        map[words]fragment // the factors that this block has spread
	columns     map[words]fragment
}

func (e *emitter) planTensors() {
	t, f := &e.tensor, e.f
	if t.offset == 0 {
		return
	}
	id := e.linearID()
	t.stage = e.temp(b32, "mad.lo.u32", e.temp(b32, "div.u32", id, decimal(warpSize)), decimal(stageBytes), e.sharedAt(t.offset))
	t.lane, t.sheetOf = e.temp(b32, "and.b32", id, decimal(warpSize-1)), make([]*sheet, f.NumValues())
	for _, b := range e.loops.Order {
		for i, v := range f.Blocks[b].Insts {
			if f.Op(v) == ir.OpMatrixMad && t.sheetOf[v] == nil {
				var rows words
				copy(rows[:], analysis.Product(f, f.Blocks[b].Insts[i:]))
				e.addSheet(rows)
			}
		}
	}
	for i := 0; i < len(t.sheets); i++ {
		e.followThroughPhis(t.sheets[i].rows)
	}
	e.placeGathers()
}

func (e *emitter) addSheet(rows words) {
	s := &sheet{rows: rows, held: e.newFragment(), arriving: e.newFragment(), gatherIn: ir.NoBlock}
	e.tensor.sheets = append(e.tensor.sheets, s)
	for _, v := range rows {
		if v != ir.None {
			e.tensor.sheetOf[v] = s
		}
	}
}

func (e *emitter) newFragment() (regs fragment) {
	for i := range regs {
		regs[i] = e.newReg(b32)
	}
	return regs
}

// each returns what of gives for each word that there is.
func (w words) each(of func(ir.Value) ir.Value) words {
	for i, v := range w {
		if v != ir.None {
			w[i] = of(v)
		}
	}
	return w
}

// followThroughPhis makes a sheet of any phis that take all of rows along one edge.
func (e *emitter) followThroughPhis(rows words) {
	f, w := e.f, e.warps
	for _, b := range e.loops.Order {
		preds := w.flow.Preds(b)
		if w.mayLack(b) || slices.ContainsFunc(preds, w.mayLack) {
			continue
		}
		for _, p := range preds {
			complete := true
			phis := rows.each(func(row ir.Value) ir.Value {
				for _, phi := range f.Phis(b) {
					if e.live[phi] && e.tensor.sheetOf[phi] == nil && f.PhiArg(phi, p) == row {
						return phi
					}
				}
				complete = false
				return ir.None
			})
			if complete {
				e.addSheet(phis)
			}
		}
	}
}

// sumsOf returns the sums that s starts from: those of its product, or what its phis take from pred.
func (e *emitter) sumsOf(s *sheet, pred ir.Block) words {
	return s.rows.each(func(v ir.Value) ir.Value {
		if e.f.Op(v) == ir.OpPhi {
			return e.f.PhiArg(v, pred)
		}
		return e.f.Arg(v, 0)
	})
}

// sheetWith returns the sheet that has just these rows, or nil.
func (t *tensor) sheetWith(rows words) *sheet {
	if s := t.sheetOf[rows[0]]; s != nil && s.rows == rows {
		return s
	}
	return nil
}

// placeGathers finds for each sheet the last block, of whole warps, before all that use its rows singly.
func (e *emitter) placeGathers() {
	t, f, w := &e.tensor, e.f, e.warps
	for _, b := range e.loops.Order {
		for _, v := range f.Blocks[b].Insts {
			for i, a := range f.Args(v) {
				s, user, in := t.sheetOf[a], t.sheetOf[v], b
				if f.Op(v) == ir.OpPhi {
					in = f.Incoming(v)[i]
				}
				isSum := user != nil && (i == 0 || f.Op(v) == ir.OpPhi)
				if s == nil || !e.live[v] || isSum && t.sheetWith(e.sumsOf(user, in)) == s {
					continue
				}
				if s.gatherIn != ir.NoBlock {
					in = w.flow.CommonDominator(in, s.gatherIn)
				}
				for home := f.Inst(a).Block; in != home && (w.mayLack(in) || !e.loops.Contains(e.loops.Of(in), home)); {
					in = w.flow.Idom(in)
				}
				s.gatherIn = in
			}
		}
	}
}

// enterTensors emits what b starts with, apart from its other phis.
func (e *emitter) enterTensors(b ir.Block) {
	t := &e.tensor
	if t.offset == 0 {
		return
	}
	t.rows, t.columns = map[words]fragment{}, map[words]fragment{}
	for _, s := range t.sheets {
		in := e.f.Inst(s.rows[0])
		if in.Block == b && in.Op == ir.OpPhi {
			e.copyFragment(s.held, s.arriving)
		}
		if s.gatherIn == b && (in.Block != b || in.Op == ir.OpPhi) {
			e.gather(s)
		}
	}
}

// leaveTensors hands sheets on to the phis of b's successors.
func (e *emitter) leaveTensors(b ir.Block) {
	for _, s := range e.tensor.sheets {
		if in := e.f.Inst(s.rows[0]); in.Op == ir.OpPhi && slices.Contains(e.f.Blocks[b].Succs, in.Block) {
			e.copyFragment(s.arriving, e.spreadSums(e.sumsOf(s, b)))
		}
	}
}

func (t *tensor) holds(v ir.Value) bool { return t.sheetOf != nil && t.sheetOf[v] != nil }

func (e *emitter) copyFragment(to, from fragment) {
	for i := range to {
		e.op("mov.b32", to[i], from[i])
	}
}

func braced(regs ...string) string { return "{" + strings.Join(regs, ", ") + "}" }

func (e *emitter) wordRegs(w words) (regs fragment) {
	for i, v := range w {
		if v == ir.None {
			regs[i] = e.temp(b32, "mov.b32", "0")
		} else {
			regs[i] = e.inReg(v)
		}
	}
	return regs
}

// staged returns the address in the warp's stage for a thread that has so many bytes there.
func (e *emitter) staged(bytes int) string {
	return e.temp(b32, "mad.lo.u32", e.tensor.lane, decimal(int64(bytes)), e.tensor.stage)
}

// fill runs stores into the stage, after all reads of it and before the next.
func (e *emitter) fill(stores func()) {
	e.op("bar.warp.sync", "-1")
	stores()
	e.op("bar.warp.sync", "-1")
}

const loadMatrices = "ldmatrix.sync.aligned.m8n8.x4.shared.b16"

func (e *emitter) spread(w words) fragment {
	from, to, own := e.wordRegs(w), e.newFragment(), e.staged(16)
	e.fill(func() {
		for h := range 2 {
			e.op("st.shared.v4.b32", at(own, h*planeBytes), braced(from[4*h:][:4]...))
		}
	})
	for h := range 2 {
		e.op(loadMatrices, braced(to[4*h:][:4]...), at(own, h*planeBytes))
	}
	return to
}

func (e *emitter) spreadSums(w words) fragment {
	if s := e.tensor.sheetWith(w); s != nil {
		return s.held
	}
	if e.f.IsConst(w[0]) && w == w.each(func(ir.Value) ir.Value { return w[0] }) {
		return fragment(slices.Repeat([]string{e.inReg(w[0])}, sheetRows))
	}
	return e.spread(w)
}

// gather undoes spread.
func (e *emitter) gather(s *sheet) {
	word, own, to := e.staged(4), e.staged(16), e.newFragment()
	e.fill(func() {
		for i, reg := range s.held {
			e.op("st.shared.b32", at(word, 4*warpSize*i), reg)
		}
	})
	for i, v := range s.rows {
		if v != ir.None {
			to[i] = e.reg(v)
		}
	}
	for h := range 2 {
		e.op("ld.shared.v4.b32", braced(to[4*h:][:4]...), at(own, h*planeBytes))
	}
}

// spreadRows returns two registers for each sub-group, of which each thread has so many bytes of a row.
func (e *emitter) spreadRows(w words, bytes int) fragment {
	from, to, own, pitch := e.wordRegs(w), e.newFragment(), e.staged(bytes), bytes*warpSize+16
	e.fill(func() {
		// A thread gets neighbouring columns of the mma's result, and must have rows t and t+4.
		for row, reg := range from {
			e.op("st.shared"+memoryType(bytes), at(own, (row%4*2+row/4)*pitch), reg)
		}
	})
	lane := e.tensor.lane
	source := e.temp(b32, "mad.lo.u32", e.temp(b32, "and.b32", lane, "7"), decimal(int64(pitch)), e.tensor.stage)
	source = e.temp(b32, "mad.lo.u32", e.temp(b32, "shr.u32", lane, "3"), "16", source)
	for i := range bytes / 2 {
		e.op(loadMatrices, braced(to[4*i:][:4]...), at(source, 64*i))
	}
	return to
}

// The shapes and types of mma by ir.Factors. Its first factor is the second of the product.
var mmaForms = [...]string{
	ir.S8S8: "m16n8k32.row.col.s32.s8.s8.s32", ir.S8U8: "m16n8k32.row.col.s32.u8.s8.s32",
	ir.U8S8: "m16n8k32.row.col.s32.s8.u8.s32", ir.U8U8: "m16n8k32.row.col.s32.u8.u8.s32",
	ir.BFloats: "m16n8k16.row.col.f32.bf16.bf16.f32", ir.Halves: "m16n8k16.row.col.f32.f16.f16.f32",
}

// matrixMad emits a whole product at its first row.
func (e *emitter) matrixMad(v ir.Value) {
	t, in := &e.tensor, e.f.Inst(v)
	s := t.sheetOf[v]
	if v != s.rows[0] {
		return
	}
	width := min(in.SubGroupSize(), 16)
	rows, column := s.rows.each(func(row ir.Value) ir.Value { return e.f.Arg(row, 1) }), words(e.f.Args(v)[2:])
	if _, ok := t.rows[rows]; !ok {
		t.rows[rows] = e.spreadRows(rows, 32/width)
	}
	if _, ok := t.columns[column]; !ok {
		t.columns[column] = e.spread(column)
	}
	a, b, c, d := t.rows[rows], t.columns[column], e.spreadSums(e.sumsOf(s, ir.NoBlock)), s.held
	name := "mma.sync.aligned." + mmaForms[in.Sub]
	for i := range warpSize / width {
		if q := 2 * i; width == 16 {
			e.op(name, braced(d[q], d[q+4], d[q+1], d[q+5]), braced(b[q], b[q+1], b[q+4], b[q+5]), braced(a[q], a[q+1]), braced(c[q], c[q+4], c[q+1], c[q+5]))
		} else { // the lower half of the mma is idle
			zero := e.temp(b32, "mov.b32", "0")
			e.op(name, braced(d[i], d[i+4], e.newReg(b32), e.newReg(b32)), braced(b[i], zero, b[i+4], zero), braced(a[q], a[q+1]), braced(c[i], c[i+4], zero, zero))
		}
	}
	if s.gatherIn == in.Block {
		e.gather(s)
	}
}
