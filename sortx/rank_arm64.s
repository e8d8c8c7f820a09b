//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// TALLY adds 1 to the rank of each prefix that is above V8. The assembler lacks CMHI.
#define TALLY(prefixes, ranks) \
	WORD $(0x6ee83409 | prefixes<<5) \
	VSUB V9.D2, ranks.D2, ranks.D2

// func countRanks(r *ranker, n int)
TEXT ·countRanks(SB), NOSPLIT, $0-16
	MOVD r+0(FP), R0
	MOVD n+8(FP), R1
	ADD  R1<<4, R0, R1
	MOVD R0, R2
	ADD  $ranker_ranks, R0, R3

lanes:
	// Each load puts two prefixes into one register, and their Refs into the next.
	VLD2.P 32(R2), [V0.D2, V1.D2]
	VLD2.P 32(R2), [V1.D2, V2.D2]
	VLD2.P 32(R2), [V2.D2, V3.D2]
	VLD2.P 32(R2), [V3.D2, V4.D2]
	VLD2.P 32(R2), [V4.D2, V5.D2]
	VLD2.P 32(R2), [V5.D2, V6.D2]
	VLD2.P 32(R2), [V6.D2, V7.D2]
	VLD2.P 32(R2), [V7.D2, V8.D2]
	VMOVI  $0, V16.B16
	VMOVI  $0, V17.B16
	VMOVI  $0, V18.B16
	VMOVI  $0, V19.B16
	VMOVI  $0, V20.B16
	VMOVI  $0, V21.B16
	VMOVI  $0, V22.B16
	VMOVI  $0, V23.B16
	MOVD   R0, R4

other:
	VLD1R (R4), [V8.D2]
	TALLY(0, V16)
	TALLY(1, V17)
	TALLY(2, V18)
	TALLY(3, V19)
	TALLY(4, V20)
	TALLY(5, V21)
	TALLY(6, V22)
	TALLY(7, V23)
	ADD   $16, R4
	CMP   R1, R4
	BLO   other

	VST1.P [V16.D2, V17.D2, V18.D2, V19.D2], 64(R3)
	VST1.P [V20.D2, V21.D2, V22.D2, V23.D2], 64(R3)
	CMP    R1, R2
	BLO    lanes
	RET
