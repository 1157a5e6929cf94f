#include "textflag.h"

// The distance of each byte of a vector from its end: 32 down to 1.
DATA distances<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA distances<>+8(SB)/8, $0x1112131415161718
DATA distances<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA distances<>+24(SB)/8, $0x0102030405060708
GLOBL distances<>(SB), RODATA|NOPTR, $32

// TOTAL adds the eight 32-bit lanes of a vector, whose lower half is x, into the first.
#define TOTAL(y, x) \
	VEXTRACTI128 $1, y, X0 \
	VPADDD       X0, x, x  \
	VPSHUFD      $0x4e, x, X0 \
	VPADDD       X0, x, x  \
	VPSHUFD      $0xb1, x, X0 \
	VPADDD       X0, x, x

// func sumVectors(data *byte, n int) (plain, weighted uint32)
TEXT ·sumVectors(SB), NOSPLIT, $0-24
	MOVQ     data+0(FP), SI
	MOVQ     n+8(FP), CX
	VPXOR    Y1, Y1, Y1          // the bytes so far
	VPXOR    Y2, Y2, Y2          // each byte once for every vector after its own
	VPXOR    Y3, Y3, Y3          // each byte times its distance within its vector
	VPXOR    Y4, Y4, Y4
	VMOVDQU  distances<>(SB), Y5
	VPCMPEQW Y6, Y6, Y6
	VPSRLW   $15, Y6, Y6         // ones

next:
	VMOVDQU    (SI), Y0
	VPADDD     Y1, Y2, Y2
	VPSADBW    Y4, Y0, Y7
	VPADDD     Y7, Y1, Y1
	VPMADDUBSW Y5, Y0, Y7
	VPMADDWD   Y6, Y7, Y7
	VPADDD     Y7, Y3, Y3
	ADDQ       $32, SI
	SUBQ       $32, CX
	JNZ        next

	VPSLLD $5, Y2, Y2
	VPADDD Y2, Y3, Y3
	TOTAL(Y1, X1)
	TOTAL(Y3, X3)
	VMOVD  X1, AX
	VMOVD  X3, BX
	MOVL   AX, plain+16(FP)
	MOVL   BX, weighted+20(FP)
	VZEROUPPER
	RET
