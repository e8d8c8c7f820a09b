//go:build (amd64 || arm64) && !purego

package sortx

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var vectorized = cpu.X86.HasAVX2 || runtime.GOARCH == "arm64"

func (r *ranker) count(n int) {
	if vectorized {
		countRanks(r, n)
	} else {
		r.countPortable(n)
	}
}

//go:noescape
func countRanks(r *ranker, n int)
