package lanes

import (
	"github.com/weftcompute/weft/internal/analysis"
	"github.com/weftcompute/weft/internal/ir"
)

// signBits has the top bit of each byte of a word.
const signBits = 0x80808080

// A multiplier emits the steps of matrix products.
type multiplier struct {
	*emitter
	ir.Factors
	words  ir.Type
	native bool // the target has an instruction

	// Processors multiply unsigned bytes by signed ones. Flipping the signs of a makes
	// it the other kind; what that adds to a sum depends on b alone.
	flips bool
}

// product emits the matrix product that insts starts with, and returns how many of them that is.
// Its rows take each step together, so that they hide each other's latency.
func (e *emitter) product(insts []ir.Value) int {
	rows := analysis.Product(e.k.Func, insts)
	m := multiplier{emitter: e, Factors: ir.Factors(e.k.Inst(rows[0]).Sub), words: e.vectorType(ir.I32)}
	signedA, signedB := m.Signed()
	m.native = m.Factors != ir.Halves && e.target.Supports(ir.OpDot, e.vectorType(m.Sum()), m.words)
	m.flips = m.native && m.Sum() == ir.I32 && signedA == signedB
	e.region.tiled = true

	results := make([]bundle, len(rows))
	for i, v := range rows {
		results[i] = e.newBundle(e.k.shape(v), m.Sum())
	}
	for _, c := range e.allCells {
		if c.col == 0 {
			m.stage(rows, c.row)
		}
		for i, sum := range m.multiply(rows, c) {
			e.at(results[i], c)[0] = sum
		}
	}
	for i, v := range rows {
		e.define(v, results[i])
	}
	return len(rows)
}

// staged returns where a row of the left factor is put. From memory, a word is
// broadcast at no cost to the arithmetic units.
func (m multiplier) staged(row, offset int) ir.Value {
	if m.leftFactor == ir.None {
		m.leftFactor = m.memory(analysis.ProductRows*vectorAlign, vectorAlign)
	}
	return m.Offset(m.leftFactor, int64(row*vectorAlign+offset))
}

func (m multiplier) stage(rows []ir.Value, subGroup int) {
	for i, v := range rows {
		for col, a := range m.vectors(m.value(m.k.Arg(v, 1)), subGroup) {
			if m.flips {
				a = m.Binary(ir.OpXor, a, m.F.Const(m.words, signBits))
			}
			if m.k.local[0] > ir.MatrixDepth {
				a = m.Op(ir.OpTrunc, m.vectorType(ir.I16), a)
			}
			m.Store(m.staged(i, col*m.F.Type(a).Bytes()), a, natural(ir.I32))
		}
	}
}

func (m multiplier) multiply(rows []ir.Value, c cell) []ir.Value {
	sums, excess := make([]ir.Value, len(rows)), m.F.Zero(m.words)
	for i, v := range rows {
		sums[i] = m.vector(m.value(m.k.Arg(v, 0)), c, 0)
	}
	for j, column := range m.k.Args(rows[0])[2:] {
		b, word := m.vector(m.value(column), c, 0), c.col*m.Lanes/16*ir.MatrixDepth+j
		for i := range rows {
			sums[i] = m.dot(sums[i], m.splat(m.Load(ir.I32, m.staged(i, 4*word), natural(ir.I32)), m.words), b)
		}
		if m.flips {
			excess = m.dot(excess, m.F.Const(m.words, signBits), b)
		}
	}
	for i := 0; m.flips && i < len(sums); i++ {
		sums[i] = m.Binary(ir.OpSub, sums[i], excess)
	}
	return sums
}

func (m multiplier) dot(sum, a, b ir.Value) ir.Value {
	if !m.native {
		return m.Dot(m.Factors, sum, a, b)
	}
	in := ir.Inst{Op: ir.OpDot, Sub: uint8(ir.U8S8), Type: m.F.Type(sum)}
	if m.Factors == ir.BFloats {
		in.Sub = uint8(ir.BFloats)
	}
	if _, signedB := m.Signed(); !signedB {
		a, b = b, a
	}
	return m.Emit(in, sum, a, b)
}
