//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func PrefetchAfter(text []byte)
TEXT ·PrefetchAfter(SB), NOSPLIT, $0-24
	MOVQ text_base+0(FP), SI
	MOVQ text_len+8(FP), CX

line:
	PREFETCHT1 const_stride(SI)
	ADDQ       $64, SI
	SUBQ       $64, CX
	JGT        line
	RET
