#include "go_asm.h"
#include "textflag.h"

// Only the low 6 bits of COUNT mean anything, so whole entries can be subtracted from it.
#define DECODER BX
#define IN SI
#define LAST_IN R8
#define OUT DI
#define LAST_OUT R9
#define FIRST_OUT R10
#define BITS AX
#define COUNT DX
#define ENTRY CX
#define LENGTH R11
#define DISTANCE R12
#define REST R13
#define SCRATCH R14
#define FROM R15

#define STREAM(field) (decoder_stream+field)(DECODER)

// REFILL brings COUNT to 56 or more. All 64 bits are then those of the input.
#define REFILL \
	SHLXQ COUNT, (IN), SCRATCH \
	ORQ   SCRATCH, BITS        \
	MOVL  COUNT, SCRATCH       \
	NOTL  SCRATCH              \
	ANDL  $56, SCRATCH         \
	SHRL  $3, SCRATCH          \
	ADDQ  SCRATCH, IN          \
	ORL   $56, COUNT

#define LOOK_UP \
	MOVL BITS, SCRATCH                      \
	ANDL $(1<<const_literalBits-1), SCRATCH \
	MOVL decoder_literals(DECODER)(SCRATCH*4), ENTRY

// LITERAL writes that of ENTRY, and looks up the next symbol.
#define LITERAL \
	SHRXQ ENTRY, BITS, BITS \
	SUBL  ENTRY, COUNT      \
	SHRL  $16, ENTRY        \
	MOVB  ENTRY, (OUT)      \
	INCQ  OUT               \
	LOOK_UP

// VALUE is the function value. The bits 6 and 7 of an entry are 0.
#define VALUE(entry, input, result) \
	BZHIQ entry, input, result    \
	MOVL  entry, SCRATCH          \
	SHRL  $8, SCRATCH             \
	ANDL  $15, SCRATCH            \
	SHRXQ SCRATCH, result, result \
	MOVL  entry, SCRATCH          \
	SHRL  $16, SCRATCH            \
	ADDQ  SCRATCH, result

// func decodeSymbols(d *decoder, lastIn, lastOut int)
//
// Each symbol is looked up before the refill, which so is not on the way from one symbol to the next. There are
// always bits for that: four literals take at most 44, and so does a match.
TEXT ·decodeSymbols(SB), NOSPLIT, $0-24
	MOVQ d+0(FP), DECODER
	MOVQ STREAM(stream_src), IN
	MOVQ lastIn+8(FP), LAST_IN
	ADDQ IN, LAST_IN
	ADDQ STREAM(stream_in), IN
	MOVQ STREAM(stream_dst), FIRST_OUT
	MOVQ lastOut+16(FP), LAST_OUT
	ADDQ FIRST_OUT, LAST_OUT
	MOVQ STREAM(stream_out), OUT
	ADDQ FIRST_OUT, OUT
	MOVQ STREAM(stream_bits), BITS
	MOVQ STREAM(stream_count), COUNT
	REFILL
	LOOK_UP
	JMP  refilled

	PCALIGN $32

round:
	CMPQ IN, LAST_IN
	JHI  done
	CMPQ OUT, LAST_OUT
	JHI  done
	REFILL

refilled:
	TESTL $const_isLiteral, ENTRY
	JZ    match
	LITERAL
	TESTL $const_isLiteral, ENTRY
	JZ    matchAfterLiterals
	LITERAL
	TESTL $const_isLiteral, ENTRY
	JZ    matchAfterLiterals
	LITERAL
	TESTL $const_isLiteral, ENTRY
	JZ    matchAfterLiterals
	LITERAL
	JMP   round

matchAfterLiterals:
	REFILL

match:
	// BITS and COUNT stay as they are until the match is known to be valid.
	TESTL $(const_isSubtable|const_isEnd|const_isInvalid), ENTRY
	JNZ   done
	SHRXQ ENTRY, BITS, REST
	VALUE(ENTRY, BITS, LENGTH)
	MOVL  REST, SCRATCH
	ANDL  $(1<<const_distanceBits-1), SCRATCH
	MOVL  decoder_distances(DECODER)(SCRATCH*4), FROM
	TESTL $(const_isSubtable|const_isInvalid), FROM
	JNZ   longDistanceCode

distance:
	VALUE(FROM, REST, DISTANCE)
	MOVQ  OUT, SCRATCH
	SUBQ  FIRST_OUT, SCRATCH
	CMPQ  DISTANCE, SCRATCH
	JHI   done
	SHRXQ FROM, REST, BITS
	SUBL  ENTRY, COUNT
	SUBL  FROM, COUNT
	LOOK_UP

	// From here on REST is where the next piece goes, and OUT the end of the match.
	MOVQ OUT, REST
	MOVQ OUT, FROM
	SUBQ DISTANCE, FROM
	ADDQ LENGTH, OUT
	CMPQ DISTANCE, $16
	JLO  near

sixteens:
	MOVOU (FROM), X0
	MOVOU X0, (REST)
	ADDQ  $16, FROM
	ADDQ  $16, REST
	CMPQ  REST, OUT
	JLO   sixteens
	JMP   round

near:
	CMPQ DISTANCE, $8
	JLO  pattern

eights:
	MOVQ (FROM), SCRATCH
	MOVQ SCRATCH, (REST)
	ADDQ $8, FROM
	ADDQ $8, REST
	CMPQ REST, OUT
	JLO  eights
	JMP  round

pattern:
	SHLQ  $3, DISTANCE
	BZHIQ DISTANCE, (FROM), LENGTH
	LEAQ  ·patterns(SB), SCRATCH
	IMULQ (SCRATCH)(DISTANCE*2), LENGTH
	MOVQ  8(SCRATCH)(DISTANCE*2), DISTANCE

repeats:
	MOVQ LENGTH, (REST)
	ADDQ DISTANCE, REST
	CMPQ REST, OUT
	JLO  repeats
	JMP  round

longDistanceCode:
	// As table.sub. The first level's bits are counted with those of the length.
	TESTL $const_isInvalid, FROM
	JNZ   done
	SHRQ  $const_distanceBits, REST
	ADDL  $const_distanceBits, ENTRY
	MOVL  FROM, SCRATCH
	SHRL  $8, SCRATCH
	ANDL  $15, SCRATCH
	BZHIL SCRATCH, REST, SCRATCH
	SHRL  $16, FROM
	ADDL  FROM, SCRATCH
	ANDL  $(const_tableSize-1), SCRATCH
	MOVL  decoder_distances(DECODER)(SCRATCH*4), FROM
	TESTL $const_isInvalid, FROM
	JZ    distance

done:
	SUBQ STREAM(stream_src), IN
	MOVQ IN, STREAM(stream_in)
	SUBQ FIRST_OUT, OUT
	MOVQ OUT, STREAM(stream_out)
	MOVQ BITS, STREAM(stream_bits)
	ANDL $63, COUNT
	MOVQ COUNT, STREAM(stream_count)
	RET
