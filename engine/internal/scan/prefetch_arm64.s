//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func PrefetchAfter(text []byte)
TEXT ·PrefetchAfter(SB), NOSPLIT, $0-24
	MOVD text_base+0(FP), R0
	MOVD text_len+8(FP), R1
	ADD  $const_stride, R0

line:
	PRFM (R0), PLDL2KEEP
	ADD  $64, R0
	SUBS $64, R1
	BGT  line
	RET
