package amd64

import (
	"bytes"
	"fmt"
	"testing"
	"unsafe"

	"github.com/weftcompute/weft/internal/cpu/native"
	"github.com/weftcompute/weft/internal/ir"
)

func eachISA(t *testing.T, test func(*testing.T, ISA)) {
	for _, isa := range []ISA{AVX2, AVX512} {
		t.Run(isa.String(), func(t *testing.T) {
			if !isa.Available() || !native.Supported() {
				t.Skipf("this machine cannot run %v", isa)
			}
			test(t, isa)
		})
	}
}

// A compiled holds a function beside its code.
type compiled struct {
	isa   ISA
	f     *ir.Func
	bytes []byte
	code  *native.Code
}

var sharedStack *native.Stack

func compile(t testing.TB, isa ISA, f *ir.Func) compiled {
	t.Helper()
	code, size, err := isa.Compile(f.Clone())
	if err == nil && (sharedStack == nil || sharedStack.Size() < size) {
		sharedStack, err = native.NewStack(size)
	}
	if err != nil {
		t.Fatal(err)
	}
	mapped, err := native.Map(code)
	if err != nil {
		t.Fatal(err)
	}
	return compiled{isa, f, code, mapped}
}

func (c compiled) run(memory []byte) uint32 {
	return native.Call(c.code, sharedStack, unsafe.Pointer(&memory[0]))
}

// check runs the code on memory, and tells how it differs from the evaluator.
func (c compiled) check(memory []byte) error {
	before := bytes.Clone(memory)
	e := evaluator{f: c.f, base: uint64(uintptr(unsafe.Pointer(&memory[0]))), memory: bytes.Clone(memory)}
	want := e.run()
	if got := c.run(memory); got != want {
		return fmt.Errorf("returned %#x, want %#x", got, want)
	}
	for at := 0; at < len(memory); at += 64 {
		if got, want := memory[at:at+64], e.memory[at:at+64]; !bytes.Equal(got, want) {
			return fmt.Errorf("at %d:\n got %x\nwant %x\nfrom %x", at, got, want, before[:192])
		}
	}
	return nil
}

type vector [16]uint64

// An evaluator says what the machine form means. Allocas lie past the end of its memory.
type evaluator struct {
	f      *ir.Func
	base   uint64
	memory []byte
	values []vector
}

func (e *evaluator) run() uint32 {
	f := e.f
	e.values = make([]vector, f.NumValues())
	for v := range ir.Value(f.NumValues()) {
		for i := range f.Type(v).Lanes() {
			c := v
			if f.Op(v) == ir.OpAggregate {
				c = f.Arg(v, i)
			}
			e.values[v][i], _ = f.ConstBits(c)
		}
	}
	e.values[f.Params[0].Value][0] = e.base
	var arriving []vector
	for from, b := ir.NoBlock, ir.Entry; ; {
		phis := f.Phis(b)
		arriving = arriving[:0]
		for _, phi := range phis {
			arriving = append(arriving, e.values[f.PhiArg(phi, from)])
		}
		for i, v := range f.Blocks[b].Insts {
			switch op := f.Op(v); op {
			case ir.OpPhi:
				e.values[v] = arriving[i]
			case ir.OpRet:
				return uint32(e.values[f.Arg(v, 0)][0])
			case ir.OpBr, ir.OpCondBr:
				from, b = b, f.Blocks[b].Succs[bit(op == ir.OpCondBr && e.values[f.Arg(v, 0)][0] == 0)]
			default:
				e.values[v] = e.eval(v)
			}
		}
	}
}

func read(memory []byte, t ir.Type) (x uint64) {
	for k, c := range memory[:t.Bits()/8] {
		x |= uint64(c) << (8 * k)
	}
	return x
}

func write(memory []byte, t ir.Type, x uint64) {
	for k := range t.Bits() / 8 {
		memory[k] = byte(x >> (8 * k))
	}
}

func (e *evaluator) eval(v ir.Value) (r vector) {
	in, args := e.f.Inst(v), e.f.Args(v)
	var x [4]vector
	var types [4]ir.Type
	for i, a := range args {
		x[i], types[i] = e.values[a], e.f.Type(a)
	}
	n, from := in.Type.Lanes(), types[0]
	switch in.Op {
	case ir.OpAlloca:
		r[0] = e.base + uint64(len(e.memory))
		e.memory = append(e.memory, make([]byte, e.f.Module.Types.Size(ir.Type(in.Aux)))...)
	case ir.OpFence, ir.OpPrefetch:
	case ir.OpLoad, ir.OpStore, ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather, ir.OpScatter:
		t := pick(in.Op.Writes(), types[1], in.Type)
		for i := range t.Lanes() {
			offset := uint64(i * t.Bits() / 8)
			if k := len(args) - 2; in.Op >= ir.OpGather {
				offset = uint64(ir.SignExtend(x[k][i], types[k].Bits())) * uint64(in.Sub)
			}
			switch {
			case in.Op >= ir.OpMaskedLoad && x[len(args)-1][i] == 0:
			case in.Op.Writes():
				write(e.memory[x[0][0]+offset-e.base:], t, x[1][i])
			default:
				r[i] = read(e.memory[x[0][0]+offset-e.base:], t)
			}
		}
	case ir.OpAtomicRMW, ir.OpCAS:
		cell, next := e.memory[x[0][0]-e.base:], x[1][0]
		r[0] = read(cell, in.Type)
		if op := ir.RMW(in.Sub).Op(); in.Op == ir.OpCAS {
			next = pick(r[0] == x[1][0], x[2][0], r[0])
		} else if op != ir.OpInvalid {
			next = ir.Eval(&ir.Inst{Op: op, Type: in.Type}, in.Type, r[0], next, 0)
		}
		write(cell, in.Type, next)
	case ir.OpBitcast:
		var raw [64]byte
		for i := range from.Lanes() {
			write(raw[i*from.Bits()/8:], from, x[0][i])
		}
		for i := range n {
			r[i] = read(raw[i*in.Type.Bits()/8:], in.Type)
		}
	case ir.OpMaskBits, ir.OpAny, ir.OpAll:
		for i := range from.Lanes() {
			r[0] |= x[0][i] << i
		}
		if in.Op != ir.OpMaskBits {
			r[0] = uint64(bit(pick(in.Op == ir.OpAny, r[0] != 0, r[0] == 1<<from.Lanes()-1)))
		}
	case ir.OpExtractElement:
		r[0] = x[0][x[1][0]]
	default:
		for i := range n {
			r[i] = lane(in, from, &x, i)
		}
	}
	return r
}

func lane(in *ir.Inst, from ir.Type, x *[4]vector, i int) uint64 {
	both := func(k int) uint64 { return x[k/from.Lanes()][k%from.Lanes()] }
	switch in.Op {
	case ir.OpSplat:
		return x[0][0]
	case ir.OpHalf:
		return x[0][i+int(in.Sub)*in.Type.Lanes()]
	case ir.OpConcat:
		return both(i)
	case ir.OpShuffle:
		return both(int(x[2][i]))
	}
	return ir.Eval(in, from.Elem(), x[0][i%from.Lanes()], x[1][i], x[2][i])
}
