#include "textflag.h"

// func joinPlanes(to unsafe.Pointer, from *byte, stride, n int)
TEXT ·joinPlanes(SB), NOSPLIT, $0-32
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ stride+16(FP), DX
	MOVQ n+24(FP), CX
	LEAQ (DX)(DX*2), BX

next:
	MOVOU (SI), X0
	MOVOU (SI)(DX*1), X4
	MOVOU (SI)(DX*2), X5
	MOVOU (SI)(BX*1), X7

	// The low halves of 16 words go to X0 and X2, and the high halves to X5 and X6.
	MOVO      X0, X2
	PUNPCKLBW X4, X0
	PUNPCKHBW X4, X2
	MOVO      X5, X6
	PUNPCKLBW X7, X5
	PUNPCKHBW X7, X6

	MOVO      X0, X1
	PUNPCKLWL X5, X0
	PUNPCKHWL X5, X1
	MOVO      X2, X3
	PUNPCKLWL X6, X2
	PUNPCKHWL X6, X3

	MOVOU X0, (DI)
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	ADDQ  $16, SI
	ADDQ  $64, DI
	SUBQ  $16, CX
	JNZ   next
	RET

#define UNZIGZAG(at) \
	MOVOU at(DI), X0; \
	MOVO  X0, X1;     \
	PSLLL $31, X1;    \
	PSRAL $31, X1;    \
	PSRLL $1, X0;     \
	PXOR  X1, X0;     \
	MOVOU X0, at(DI)

// func unzigzagWords(words *uint32, n int)
TEXT ·unzigzagWords(SB), NOSPLIT, $0-16
	MOVQ words+0(FP), DI
	MOVQ n+8(FP), CX

next:
	UNZIGZAG(0)
	UNZIGZAG(16)
	ADDQ $32, DI
	SUBQ $8, CX
	JNZ  next
	RET

#define SHIFT(at) \
	MOVOU at(SI), X0; \
	PADDQ X1, X0;     \
	MOVOU X0, at(DI)

// func shiftInts(to, from *int, shift, n int)
TEXT ·shiftInts(SB), NOSPLIT, $0-32
	MOVQ       to+0(FP), DI
	MOVQ       from+8(FP), SI
	MOVQ       shift+16(FP), X1
	PUNPCKLQDQ X1, X1
	MOVQ       n+24(FP), CX

next:
	SHIFT(0)
	SHIFT(16)
	SHIFT(32)
	SHIFT(48)
	ADDQ $64, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ  next
	RET
