#include "textflag.h"

// shifted follows C's convention: DI is the clock, and SI points to the result.
TEXT shifted<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ ·original(SB), AX
	CMPL DI, $0 // CLOCK_REALTIME
	JEQ  wall
	JMP  AX

wall:
	PUSHQ SI // This also aligns the stack.
	CALL  AX
	POPQ  SI
	MOVQ  ·seconds(SB), CX
	ADDQ  CX, (SI)
	RET

TEXT ·wrapper(SB), NOSPLIT, $0-8
	LEAQ shifted<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET
