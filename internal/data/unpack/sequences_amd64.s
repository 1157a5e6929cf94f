#include "go_asm.h"
#include "textflag.h"

#define E BX
#define UNREAD CX
#define LITERALS SI // the next to take
#define OUT DI

// These point at the states of the three machines.
#define L R8
#define O R9
#define M R10

// These are the numbers of a sequence.
#define LITERAL R11
#define OFFSET R12
#define MATCH R13

// STATE points a register at a state of table i.
#define STATE(i, number, state) \
	MOVQ (execution_tables+8*i)(E), state; \
	LEAQ fseTable_states(state)(number*8), state

// NUMBER stores the number of a state of table i.
#define NUMBER(i, state) \
	SUBQ (execution_tables+8*i)(E), state; \
	SUBQ $fseTable_states, state;          \
	SHRQ $3, state;                        \
	MOVQ state, (execution_states+8*i)(E)

// WINDOW puts in AX the bits that have just been passed, the last of them lowest.
#define WINDOW \
	MOVQ  UNREAD, AX;                 \
	SHRQ  $3, AX;                     \
	ADDQ  execution_stream(E), AX;    \
	MOVQ  UNREAD, DX;                 \
	ANDL  $7, DX;                     \
	SHRXQ DX, (AX), AX

// ADVANCE moves a machine on by the lowest bits of AX, and drops them.
#define ADVANCE(i, width, state) \
	BZHIQ   width, AX, DX;                \
	SHRXQ   width, AX, AX;                \
	MOVWLZX fseState_next(state), width;  \
	ADDL    width, DX;                    \
	STATE(i, DX, state)

// func runSequences(e *execution, lastLiteral, lastOut int, shuffles *[16][16]byte)
TEXT ·runSequences(SB), NOSPLIT, $16-32
	MOVQ e+0(FP), E
	MOVQ execution_unread(E), UNREAD
	MOVQ execution_literals(E), LITERALS
	MOVQ lastLiteral+8(FP), AX
	ADDQ LITERALS, AX
	MOVQ AX, literalsEnd-8(SP)
	ADDQ execution_used(E), LITERALS
	MOVQ execution_dst(E), OUT
	MOVQ lastOut+16(FP), AX
	ADDQ OUT, AX
	MOVQ AX, outEnd-16(SP)
	ADDQ execution_at(E), OUT
	MOVQ (execution_states+0)(E), AX
	STATE(0, AX, L)
	MOVQ (execution_states+8)(E), AX
	STATE(1, AX, O)
	MOVQ (execution_states+16)(E), AX
	STATE(2, AX, M)

decode:
	// The extra bits of the offset and of the match are at most 46.
	MOVBLZX fseState_extraBits(O), OFFSET
	MOVBLZX fseState_extraBits(M), R14
	SUBQ    OFFSET, UNREAD
	SUBQ    R14, UNREAD
	WINDOW
	BZHIQ   R14, AX, MATCH
	SHRXQ   R14, AX, AX
	BZHIQ   OFFSET, AX, OFFSET
	ADDL    fseState_base(M), MATCH
	ADDL    fseState_base(O), OFFSET

	// Those of the literals and of the next states are at most 42.
	MOVBLZX fseState_extraBits(L), AX
	MOVBLZX fseState_nextBits(L), LITERAL
	MOVBLZX fseState_nextBits(M), R14
	MOVBLZX fseState_nextBits(O), R15
	ADDL    LITERAL, AX
	LEAL    (R14)(R15*1), DX
	SUBQ    AX, UNREAD
	SUBQ    DX, UNREAD
	WINDOW
	ADVANCE(1, R15, O)
	ADVANCE(2, R14, M)
	MOVQ    L, R15
	MOVL    LITERAL, R14
	ADVANCE(0, R14, L)
	MOVBLZX fseState_extraBits(R15), LITERAL
	BZHIQ   LITERAL, AX, LITERAL
	ADDL    fseState_base(R15), LITERAL

	// This is resolve without branches. AX is 1 to 4 for a recent offset, and at least 4 for a new one.
	MOVQ    OFFSET, AX
	CMPQ    LITERAL, $1
	ADCQ    $0, AX
	MOVQ    (execution_recent+0)(E), R14
	MOVQ    (execution_recent+8)(E), R15
	LEAQ    -1(R14), DX
	SUBQ    $3, OFFSET
	CMOVQLE DX, OFFSET
	MOVQ    (execution_recent+16)(E), DX
	CMPQ    AX, $3
	CMOVQEQ DX, OFFSET
	CMOVQGE R15, DX
	CMPQ    AX, $2
	CMOVQEQ R15, OFFSET
	CMOVQLT R14, OFFSET
	CMOVQGE R14, R15
	MOVQ    OFFSET, (execution_recent+0)(E)
	MOVQ    R15, (execution_recent+8)(E)
	MOVQ    DX, (execution_recent+16)(E)

	DECQ execution_count(E)
	CMPQ execution_count(E), $1
	JLE  leave
	CMPQ UNREAD, $(8*const_streamPadding)
	JLT  leave

	// The literals end at R14, and the match is from DX to R15.
	LEAQ (LITERALS)(LITERAL*1), R14
	CMPQ R14, literalsEnd-8(SP)
	JGT  leave
	LEAQ (OUT)(LITERAL*1), DX
	LEAQ (DX)(MATCH*1), R15
	CMPQ R15, outEnd-16(SP)
	JGT  leave
	MOVQ DX, AX
	SUBQ execution_dst(E), AX
	CMPQ OFFSET, AX
	JGT  leave
	CMPQ OFFSET, $0
	JLE  leave

literals:
	MOVOU (LITERALS), X0
	MOVOU 16(LITERALS), X1
	MOVOU X0, (OUT)
	MOVOU X1, 16(OUT)
	ADDQ  $32, LITERALS
	ADDQ  $32, OUT
	CMPQ  LITERALS, R14
	JLT   literals
	MOVQ  R14, LITERALS
	MOVQ  R15, OUT
	MOVQ  DX, AX
	SUBQ  OFFSET, AX
	CMPQ  OFFSET, $16
	JLT   periodic

match:
	MOVOU (AX), X0
	MOVOU X0, (DX)
	MOVOU 16(AX), X0
	MOVOU X0, 16(DX)
	ADDQ  $32, AX
	ADDQ  $32, DX
	CMPQ  DX, OUT
	JLT   match
	JMP   decode

periodic:
	MOVOU   (AX), X0
	LEAQ    ·wholePeriods(SB), AX
	MOVBLZX (AX)(OFFSET*1), R14
	MOVQ    shuffles+24(FP), AX
	SHLQ    $4, OFFSET
	MOVOU   (AX)(OFFSET*1), X1
	PSHUFB  X1, X0

repeat:
	MOVOU X0, (DX)
	MOVOU X0, (DX)(R14*1)
	LEAQ  (DX)(R14*2), DX
	CMPQ  DX, OUT
	JLT   repeat
	JMP   decode

leave:
	MOVQ LITERAL, execution_literal(E)
	MOVQ MATCH, execution_match(E)
	MOVQ OFFSET, execution_offset(E)
	MOVQ UNREAD, execution_unread(E)
	SUBQ execution_literals(E), LITERALS
	MOVQ LITERALS, execution_used(E)
	SUBQ execution_dst(E), OUT
	MOVQ OUT, execution_at(E)
	NUMBER(0, L)
	NUMBER(1, O)
	NUMBER(2, M)
	RET
