package ir

// fold returns a simpler value for the pure instruction in, or None.
func (b *Builder) fold(in *Inst, args []Value) Value {
	f := b.F
	if !in.Op.IsLanewise() || in.Op.IsEstimate() || in.Type.IsPtr() || in.Type.Kind() >= KindArray {
		return None
	}
	var x [3]uint64
	for i, a := range args {
		bits, ok := f.ConstBits(a)
		if !ok || f.Type(a).Bits() > 64 || in.Type.Bits() > 64 {
			return None
		}
		x[i] = bits
	}
	return f.Const(in.Type, Eval(in, f.Type(args[0]).Elem(), x[0], x[1], x[2]))
}
