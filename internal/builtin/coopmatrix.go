package builtin

import (
	"slices"

	"github.com/weftcompute/weft/internal/ir"
)

// A matrix is a type of SPV_KHR_cooperative_matrix. Each lane holds a vector of
// words, laid out as OpMatrixMad takes them. A sub-group of 32 has two copies.
type matrix struct {
	elem       ir.Type
	rows, cols int
	use        int
	width      int // the lanes of one copy
}

// The uses of a matrix.
const (
	leftFactor = iota
	rightFactor
	accumulator
)

const (
	matrixTypeName = "spirv.CooperativeMatrixKHR"
	maxMatrixSide  = 128
)

// packs returns how many elements each of a lane's words holds.
func (m *matrix) packs() int {
	if m.use == leftFactor {
		return m.depth() / m.width
	}
	return 32 / m.elem.Bits()
}

// depth returns how many elements of a factor one OpMatrixMad sums over.
func (m *matrix) depth() int { return ir.MatrixDepth * 32 / m.elem.Bits() }

func (m *matrix) words() int { return m.rows * m.cols / m.width / m.packs() }

func (m *matrix) holder() ir.Type {
	if m.use == accumulator {
		return ir.Vector(m.elem, m.words())
	}
	return ir.Vector(ir.I32, m.words())
}

// place returns the row and column of element i in word w of the first lane.
// Those of the next lane are perLane columns further.
func (m *matrix) place(w, i int) (row, col, perLane int) {
	if m.use == leftFactor {
		return w % m.rows, w/m.rows*m.depth() + i, m.packs()
	}
	at := w*m.packs() + i
	return at % m.rows, at / m.rows * m.width, 1
}

func isMatrix(types *ir.Types, t ir.Type) bool {
	return t.Kind() == ir.KindHandle && types.Info(t).Name == matrixTypeName
}

// matrixOf returns nil if t is no cooperative matrix, or after an error.
func (r *resolver) matrixOf(t ir.Type) *matrix {
	types := &r.module.Types
	if !isMatrix(types, t) {
		return nil
	}
	info := types.Info(t)
	if len(info.Fields) == 1 && len(info.Ints) == 4 && info.Ints[0] == spirvSubgroup {
		m := &matrix{info.Fields[0], int(info.Ints[1]), int(info.Ints[2]), int(info.Ints[3]), min(r.size(), 16)}
		isFactor := slices.Contains([]ir.Type{ir.I8, ir.I16, ir.F16, ir.BF16}, m.elem)
		switch {
		case min(m.rows, m.cols) < 1 || max(m.rows, m.cols) > maxMatrixSide:
		case m.use == leftFactor && isFactor && m.cols%m.depth() == 0,
			m.use == rightFactor && isFactor && m.rows%m.depth() == 0 && m.cols%m.width == 0,
			m.use == accumulator && (m.elem == ir.I32 || m.elem == ir.F32) && m.cols%m.width == 0:
			return m
		}
	}
	r.failf("the cooperative matrix %s is not supported", types.String(t))
	return nil
}

// retypeMatrices makes each cooperative matrix in a function with a body the vector that holds it.
func (r *resolver) retypeMatrices() {
	types := &r.module.Types
	if !slices.ContainsFunc(types.All(), func(t ir.Type) bool { return isMatrix(types, t) }) {
		return
	}
	for _, f := range r.module.Funcs {
		if f.IsDecl() {
			continue
		}
		f.Sig = r.retyped(f.Sig)
		for v := range ir.Value(f.NumValues()) {
			in := f.Inst(v)
			r.Pos, in.Type = in.Pos, r.retyped(in.Type)
			if in.Op == ir.OpAlloca || in.Op == ir.OpCall {
				in.Aux = uint32(r.retyped(ir.Type(in.Aux)))
			}
			if in.Op == ir.OpGEP && r.retyped(ir.Type(in.Aux)) != ir.Type(in.Aux) {
				r.failf("an array of cooperative matrices is not supported")
			}
		}
	}
}

func (r *resolver) retyped(t ir.Type) ir.Type {
	if m := r.matrixOf(t); m != nil {
		return m.holder()
	}
	if t.Kind() != ir.KindFunc && !t.IsAggregate() {
		return t
	}
	info := *r.module.Types.Info(t)
	elem, fields := r.retyped(info.Elem), slices.Clone(info.Fields)
	for i, field := range fields {
		fields[i] = r.retyped(field)
	}
	if elem == info.Elem && slices.Equal(fields, info.Fields) {
		return t
	}
	if t.IsAggregate() { // the producer has laid it out for a size that the matrix does not have
		r.failf("a cooperative matrix inside %s is not supported", r.module.Types.String(t))
		return t
	}
	info.Elem, info.Fields = elem, fields
	return r.module.Types.Intern(info)
}

// The layouts of a matrix in memory.
const (
	rowMajor = iota
	columnMajor
	packed // as rowMajor, but with the rows of each word of a right factor interleaved
)

// moveMatrix stores value, or loads if that is None. The arguments are a pointer, a layout and a stride.
func (c *call) moveMatrix(m *matrix, value ir.Value) ir.Value {
	f, layout := c.F, c.flags(1)
	if m == nil || len(c.args) < 3 || !f.Type(c.args[0]).IsPtr() || !f.Type(c.args[2]).IsInt() ||
		layout > packed || layout == packed && m.use != rightFactor {
		return ir.None
	}
	size := m.elem.Bytes()
	unit := size // the stride counts what the pointer points to
	if c.first.Pointer && c.first.Scalar.Bits() >= 8 {
		unit = c.first.Scalar.Bits() / 8 * int(c.first.Lanes)
	}
	stride := c.Imm(ir.OpMul, c.Resize(c.args[2], ir.I64, false), int64(unit))
	offset := func(row, col int) ir.Value {
		switch n := m.packs(); layout {
		case columnMajor:
			row, col = col, row
		case packed:
			row, col = row/n, col*n+row%n
		}
		return c.Imm(ir.OpAdd, c.Imm(ir.OpMul, stride, int64(row)), int64(col*size))
	}
	_, _, perLane := m.place(0, 0)
	lane := c.ownLane()
	if m.width < c.size() {
		lane = c.Imm(ir.OpAnd, lane, int64(m.width-1))
	}
	first := c.Binary(ir.OpPtrAdd, c.args[0], c.Binary(ir.OpMul, c.Resize(lane, ir.I64, false), offset(0, perLane)))

	together := 1 // the elements of a word that lie side by side
	if (m.use == leftFactor) == (layout == rowMajor) {
		together = m.packs()
	}
	piece, access := ir.Int(8*size*together), ir.Aligned(int64(size))
	words := make([]ir.Value, m.words())
	for w := range words {
		words[w] = c.word(0)
		for i := 0; i < m.packs(); i += together {
			row, col, _ := m.place(w, i)
			p, shift := c.Binary(ir.OpPtrAdd, first, offset(row, col)), int64(8*size*i)
			if value != ir.None {
				c.Store(p, c.Resize(c.Imm(ir.OpLShr, c.bits(c.lane(value, w)), shift), piece, false), access)
			} else {
				words[w] = c.Binary(ir.OpOr, words[w], c.Imm(ir.OpShl, c.Resize(c.Load(piece, p, access), ir.I32, false), shift))
			}
		}
	}
	if value != ir.None {
		return value
	}
	return c.cast(c.vectorOf(m.holder().WithElem(ir.I32), words), m.holder())
}

func (c *call) fillMatrix(m *matrix, x ir.Value) ir.Value {
	if m == nil || c.F.Type(x) != m.elem {
		return ir.None
	}
	word := c.Resize(c.bits(x), ir.I32, false)
	for n := 1; n < m.packs(); n *= 2 {
		word = c.Binary(ir.OpOr, word, c.Imm(ir.OpShl, word, int64(n*m.elem.Bits())))
	}
	return c.splat(c.cast(word, m.holder().Elem()), m.holder())
}

func (c *call) mulAdd(a, b, sum *matrix) ir.Value {
	if a == nil || b == nil || sum == nil || a.use != leftFactor || b.use != rightFactor || sum.use != accumulator ||
		a.elem != b.elem || a.rows != sum.rows || a.cols != b.rows || b.cols != sum.cols {
		return ir.None
	}
	const signs, asBFloats = 0xf, 0x40
	var k ir.Factors
	switch flags := c.flags(3); {
	case a.elem == ir.I8 && flags&^signs == 0:
		k = byteFactors(flags)
	case a.elem == ir.F16 && flags == 0:
		k = ir.Halves
	case a.elem == ir.BF16 && flags == 0, a.elem == ir.I16 && flags == asBFloats:
		k = ir.BFloats
	default:
		return ir.None
	}
	if k.Sum() != sum.elem {
		return ir.None
	}
	rows, columns, sums := c.elements(c.args[0]), c.elements(c.args[1]), c.elements(c.args[2])
	steps := a.cols / a.depth()
	for step := range steps {
		for block := range sum.cols / sum.width {
			c.multiplyRows(k, sums[block*a.rows:], rows[step*a.rows:][:a.rows], columns[(block*steps+step)*ir.MatrixDepth:][:ir.MatrixDepth])
		}
	}
	return c.vectorOf(sum.holder(), sums)
}
