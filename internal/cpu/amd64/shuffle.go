package amd64

import "github.com/weftcompute/weft/internal/ir"

// half takes half of a whole register of 32-bit lanes, or of its mask.
func (l lanes) half(x value, upper bool) value {
	result := ir.Vector(l.t.Elem(), l.t.Lanes()/2)
	switch {
	case l.inMaskRegs() && upper:
		return l.on(result).imm(kshiftr, x, 8)
	case l.inMaskRegs():
		return l.on(result).unary(kmov, x)
	case l.t.IsBool():
		return l.emit(vpmovsxdq, l.sh, result, operands{inC: l.as(ir.I32).half(x, upper)}).Def
	case upper:
		return l.emit(pick(l.isa == AVX2, vextract128, vextract256), shape{length: l.sh.length}, result, operands{inC: x}).with(1).Def
	}
	return x
}

func (l lanes) concat(lower, upper value) value {
	switch {
	case l.inMaskRegs():
		return l.binary(kunpck, upper, lower)
	case l.t.IsBool():
		return l.as(ir.I64).imm(vpermq, l.binaryImm(vshufps, lower, upper, 0b10_00_10_00), 0b11_01_10_00)
	}
	return l.as(ir.I32).binaryImm(pick(l.isa == AVX2, vinsert128, vinsert256), lower, upper, 1)
}

func (s *selector) extract(v ir.Value) value {
	t, l, x := s.f.Type(v), s.on(s.argType(v, 0)), s.arg(v, 0)
	lane, ok := s.f.ConstBits(s.f.Arg(v, 1))
	lane %= uint64(l.t.Lanes())
	if w := s.word(ir.I32); ok && t == ir.I1 {
		return w.update(andImm, w.update(shrImm, s.maskBits(s.f.Arg(v, 0)), int64(lane)), 1)
	}
	if !ok || t.Bits() < 32 {
		return s.refuse(v)
	}
	offset, xmm := int(lane)*t.Bytes(), s.on(ir.Vector(ir.I32, 4))
	if offset >= 16 {
		x = s.emit(vextract128, shape{length: l.sh.length}, xmm.t, operands{inC: x}).with(int64(offset / 16)).Def
	}
	switch offset %= 16; {
	case t.IsInt():
		return s.emit(pick(offset == 0, vmovOut, vpextr), shape{16, l.sh.wide}, t, operands{inC: x}).with(int64(offset / t.Bytes())).Def
	case offset > 0:
		return xmm.imm(vpshufd, x, 0b11_10_01_00>>(offset/2))
	}
	return x
}

// An arrangement gives the source of each 32-bit lane, counting through two vectors; -1 if any will do.
type arrangement []int

// fits reports whether each lane that matters comes from source(lane).
func (a arrangement) fits(source func(lane int) int) bool {
	for i, from := range a {
		if from >= 0 && from != source(i) {
			return false
		}
	}
	return true
}

// choices gathers an immediate from a field for each lane that matters. Whether that works is for fits to say.
func (a arrangement) choices(field func(lane, from int) (shift, choice int)) (imm int) {
	for i, from := range a {
		if from >= 0 {
			shift, choice := field(i, from)
			imm |= choice << shift
		}
	}
	return imm
}

// inQuad returns the immediate of a shuffle within each four lanes, and the lane that it brings to lane i.
func (a arrangement) inQuad() (imm int, source func(i int) int) {
	imm = a.choices(func(i, from int) (int, int) { return 2 * (i % 4), from % 4 })
	return imm, func(i int) int { return i&^3 + imm>>(2*(i%4))&3 }
}

// pairwise returns the immediate of vshufps, which fills each four lanes with two from each vector, and whether it gives a.
func (a arrangement) pairwise() (imm int, ok bool) {
	imm, inQuad := a.inQuad()
	return imm, a.fits(func(i int) int { return inQuad(i) + len(a)*(i>>1&1) })
}

func (s *selector) shuffle(v ir.Value) value {
	t, mask := s.f.Type(v), s.f.Arg(v, 2)
	if t != s.argType(v, 0) || t.Bytes() != 4*s.isa.Lanes() || !s.f.IsConst(mask) {
		return s.refuse(v)
	}
	var buf [16]int
	n, parts := s.isa.Lanes(), t.Bits()/32
	a, x, y := arrangement(buf[:n]), s.arg(v, 0), s.arg(v, 1)
	for i := range a {
		from, ok := s.f.ConstBits(s.f.Member(mask, int64(i/parts)))
		a[i] = pick(ok, (int(from)*parts+i%parts)%pick(x == y, n, 2*n), -1)
	}
	return s.on(t).as(ir.I32).arrange(a, x, y)
}

func (l lanes) arrange(a arrangement, x, y value) value {
	n := len(a)
	var xBuf, yBuf [16]int
	ofX, ofY := arrangement(xBuf[:n]), arrangement(yBuf[:n])
	var fromX, fromY, rotation int
	for i, from := range a {
		ofX[i], ofY[i] = pick(from < n, from, -1), pick(from >= n, from-n, -1)
		fromX, fromY = fromX|int(bit(ofX[i] >= 0))<<i, fromY|int(bit(ofY[i] >= 0))<<i
		rotation = pick(ofX[i] >= 0, from-i, rotation)
	}
	rotated := func(i int) int { return (i + rotation + 2*n) % (2 * n) }
	for i := range a {
		if ofY[i] >= 0 && l.isZero(y) && rotated(i) >= n { // any of its lanes will do
			a[i] = rotated(i)
		}
	}
	quad, isPairwise := a.pairwise()
	halves := a.choices(func(i, from int) (int, int) { return i &^ 3, from / 4 })
	switch {
	case fromY == 0:
		return l.permute(ofX, x)
	case fromX == 0:
		return l.permute(ofY, y)
	case a.fits(func(i int) int { return i + n*(fromY>>i&1) }):
		return l.blendBits(fromY, y, x)
	case isPairwise:
		return l.binaryImm(vshufps, x, y, quad)
	case l.isa == AVX2 && a.fits(func(i int) int { return halves>>(i&^3)&3*4 + i%4 }):
		return l.binaryImm(vperm2i128, x, y, halves)
	case l.isa == AVX2:
		// Taking every second element is that shuffle of pairs, with the middle two changing places.
		if quad, ok := (arrangement{a[0], a[1], a[4], a[5], a[2], a[3], a[6], a[7]}).pairwise(); ok {
			return l.as(ir.I64).imm(vpermq, l.binaryImm(vshufps, x, y, quad), 0b11_01_10_00)
		}
		return l.blendBits(fromY, l.permute(ofY, y), l.permute(ofX, x))
	case a.fits(rotated) && rotation > 0:
		return l.binaryImm(valignd, y, x, rotation)
	case a.fits(rotated):
		return l.binaryImm(valignd, x, y, n+rotation)
	}
	in := l.emit(vpermt2d, l.sh, l.t, operands{inA: x, inB: l.indices(a), inC: y})
	in.Tied = 1 << inA
	return in.Def
}

// permute is arrange for one vector.
func (l lanes) permute(a arrangement, x value) value {
	quad, inQuad := a.inQuad()
	pairs := a.choices(func(i, from int) (int, int) { return i % 8 &^ 1, from % 8 / 2 })
	switch {
	case l.isZero(x), a.fits(func(i int) int { return i }):
		return x
	case a.fits(inQuad):
		return l.imm(vpshufd, x, quad)
	case a.fits(func(int) int { return 0 }):
		return l.unary(vbroadcast, x)
	case a.fits(func(i int) int { return i&^7 + pairs>>(i%8&^1)&3*2 + i%2 }):
		return l.as(ir.I64).imm(vpermq, x, pairs)
	}
	return l.binary(vpermd, l.indices(a), x)
}

func (l lanes) indices(a arrangement) value { return l.list(func(i int) int { return max(a[i], 0) }) }
