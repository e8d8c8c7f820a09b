//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// PREFIXES loads those of four items, as signed numbers of the same order, since only such compare.
#define PREFIXES(offset, into) \
	VMOVDQU     offset(SI), into           \
	VPUNPCKLQDQ offset+32(SI), into, into  \
	VPERMQ      $0xd8, into, into          \
	VPXOR       Y14, into, into

// TALLY adds 1 to the rank of each prefix that is above Y8.
#define TALLY(prefixes, ranks, spare) \
	VPCMPGTQ Y8, prefixes, spare \
	VPSUBQ   spare, ranks, ranks

// func countRanks(r *ranker, n int)
TEXT ·countRanks(SB), NOSPLIT, $0-16
	MOVQ     r+0(FP), AX
	MOVQ     n+8(FP), BX
	SHLQ     $4, BX
	ADDQ     AX, BX
	MOVQ     AX, SI
	LEAQ     ranker_ranks(AX), DI
	VPCMPEQQ Y14, Y14, Y14
	VPSLLQ   $63, Y14, Y14

lanes:
	PREFIXES(0, Y0)
	PREFIXES(64, Y1)
	PREFIXES(128, Y2)
	PREFIXES(192, Y3)
	VPXOR Y4, Y4, Y4
	VPXOR Y5, Y5, Y5
	VPXOR Y6, Y6, Y6
	VPXOR Y7, Y7, Y7
	MOVQ  AX, CX

other:
	VPBROADCASTQ (CX), Y8
	VPXOR        Y14, Y8, Y8
	TALLY(Y0, Y4, Y9)
	TALLY(Y1, Y5, Y10)
	TALLY(Y2, Y6, Y11)
	TALLY(Y3, Y7, Y12)
	ADDQ         $16, CX
	CMPQ         CX, BX
	JB           other

	VMOVDQU Y4, (DI)
	VMOVDQU Y5, 32(DI)
	VMOVDQU Y6, 64(DI)
	VMOVDQU Y7, 96(DI)
	ADDQ    $(8*const_rankLanes), DI
	ADDQ    $(16*const_rankLanes), SI
	CMPQ    SI, BX
	JB      lanes
	VZEROUPPER
	RET
