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
