//go:build unix

#include "textflag.h"

// Round to nearest, keep subnormals, mask every exception.
#define DEFAULT_MXCSR 0x1f80
#define CONTROL_BITS 0xffc0

// func enter(entry, top uintptr, arg unsafe.Pointer) uint32
//
// The new stack holds the old SP, BP and MXCSR. A C host may have changed MXCSR
// on this thread; loading it is slow, so that is done only if it has.
TEXT ·enter(SB), NOSPLIT|NOFRAME, $0-28
	MOVQ    entry+0(FP), AX
	MOVQ    top+8(FP), CX
	MOVQ    arg+16(FP), DI
	SUBQ    $32, CX
	MOVQ    SP, 0(CX)
	MOVQ    BP, 8(CX)
	STMXCSR 16(CX)
	MOVL    16(CX), DX
	ANDL    $CONTROL_BITS, DX
	XORL    $DEFAULT_MXCSR, DX
	MOVL    DX, 20(CX)
	JZ      run
	MOVL    $DEFAULT_MXCSR, 24(CX)
	LDMXCSR 24(CX)

run:
	MOVQ CX, SP
	CALL AX
	VZEROUPPER
	MOVQ    SP, CX
	MOVQ    8(CX), BP
	MOVQ    0(CX), SP
	CMPL    20(CX), $0
	JEQ     done
	LDMXCSR 16(CX)

done:
	MOVL AX, ret+24(FP)
	RET
