// Package amd64 compiles the CPU's machine form of the IR to x86-64 code.
//
// Selection turns each instruction into machine instructions on virtual
// registers, looking through operands as it likes, since what ends up unused is
// dropped. Combining then merges instructions into their only users: masks,
// ternary logic, loads. A few are moved later to spare registers, package
// regalloc assigns those, and the result is encoded from one table.
package amd64

import (
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/weftcompute/weft/internal/cpu/regalloc"
	"github.com/weftcompute/weft/internal/ir"
)

// An ISA is a level of the instruction set.
type ISA uint8

// The levels.
const (
	AVX2   ISA = iota // with FMA, BMI1, BMI2, F16C, LZCNT and POPCNT
	AVX512            // and its F, DQ, BW, VL and CD parts
)

func (isa ISA) String() string { return [...]string{"avx2", "avx512"}[isa] }

// Available reports whether this processor and system can run isa.
func (isa ISA) Available() bool {
	x := &cpu.X86
	// Package cpu does not tell of F16C and LZCNT, which every processor with the rest has.
	base := runtime.GOARCH == "amd64" && x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT
	return base && (isa == AVX2 || x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512BW && x.HasAVX512VL && x.HasAVX512CD)
}

// Lanes returns the number of 32-bit lanes in a register.
func (isa ISA) Lanes() int { return 8 << isa }

// Registers returns the number of vector registers.
func (isa ISA) Registers() int { return 16 << isa }

// Supports reports whether Compile takes a vector operation of the machine
// form. operand is the type of the first operand, or of the value that is stored.
func (isa ISA) Supports(op ir.Op, result, operand ir.Type) bool {
	switch op {
	case ir.OpUDiv, ir.OpSDiv, ir.OpURem, ir.OpSRem:
		return result.Bits() == 32
	case ir.OpFRem, ir.OpExp2Est, ir.OpLog2Est, ir.OpSinEst, ir.OpCosEst, ir.OpInsertElement:
		return false
	case ir.OpDot:
		return isa.hasDot(result)
	case ir.OpMaskedLoad:
		return result.Bits() >= 32 || isa == AVX512
	case ir.OpMaskedStore:
		return operand.Bits() >= 32 || isa == AVX512
	case ir.OpGather:
		return result.Bits() >= 32
	case ir.OpScatter:
		return operand.Bits() >= 32 && isa == AVX512
	}
	return true
}

// Compile returns the code for f, which is in machine form and which it changes,
// and the bytes of stack that the code needs. The code is for package native to run.
func (isa ISA) Compile(f *ir.Func) (code []byte, stack int, err error) {
	c := compilers.Get().(*compiler)
	defer compilers.Put(c)
	if err := c.allocate(isa, f); err != nil {
		return nil, 0, err
	}
	code, stack, err = c.emitter.run(&c.program, &c.allocator)
	if a := f.Module.Account; a != nil && err == nil {
		c.emitter.account(a, code)
	}
	return code, stack, err
}

// A compiler keeps the memory of each stage from one function to the next.
type compiler struct {
	program   program
	selector  selector
	combiner  combiner
	orderer   orderer
	allocator regalloc.Allocator
	emitter   emitter
}

var compilers = sync.Pool{New: func() any { return new(compiler) }}

func (c *compiler) allocate(isa ISA, f *ir.Func) error {
	expandAtomics(f)
	splitCriticalEdges(f)
	c.program.reset(isa, f.NumValues())
	if err := c.selector.run(&c.program, f); err != nil {
		return err
	}
	c.combiner.run(&c.program)
	c.orderer.run(&c.program)
	c.allocator.Run(&c.program.Func)
	return nil
}

// sized returns n zeros, in the memory of s if they fit.
func sized[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

func pick[T any](cond bool, ifTrue, ifFalse T) T {
	if cond {
		return ifTrue
	}
	return ifFalse
}
