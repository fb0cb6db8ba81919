package amd64

import (
	"golang.org/x/sys/cpu"

	"github.com/weftcompute/weft/internal/ir"
)

// hasDot reports whether this processor can sum bytes into integers, or bfloats into floats.
func (isa ISA) hasDot(sum ir.Type) bool {
	if sum.IsFloat() {
		return isa == AVX512 && cpu.X86.HasAVX512BF16
	}
	return pick(isa == AVX512, cpu.X86.HasAVX512VNNI, cpu.X86.HasAVXVNNI)
}

func (s *selector) dot(v ir.Value) value {
	l, k := s.on(s.f.Type(v)), ir.Factors(s.f.Inst(v).Sub)
	if k != ir.U8S8 && k != ir.BFloats {
		return s.refuse(v)
	}
	in := l.emit(pick(k == ir.BFloats, vdpbf16ps, vpdpbusd), l.sh, l.t, operands{inA: s.arg(v, 0), inB: s.arg(v, 1), inC: s.arg(v, 2)})
	in.Tied = 1 << inA
	return in.Def
}
