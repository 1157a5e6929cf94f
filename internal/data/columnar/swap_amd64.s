#include "textflag.h"

DATA reversal<>+0(SB)/8, $0x0405060700010203
DATA reversal<>+8(SB)/8, $0x0c0d0e0f08090a0b
GLOBL reversal<>(SB), RODATA|NOPTR, $16

// func reverseFours(to unsafe.Pointer, from *byte, n int)
TEXT ·reverseFours(SB), NOSPLIT, $0-24
	MOVQ           to+0(FP), DI
	MOVQ           from+8(FP), SI
	MOVQ           n+16(FP), CX
	VBROADCASTI128 reversal<>(SB), Y1

next:
	VMOVDQU (SI), Y0
	VPSHUFB Y1, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ    $32, SI
	ADDQ    $32, DI
	SUBQ    $32, CX
	JNZ     next
	VZEROUPPER
	RET
