package bench

import (
	"slices"
	"time"
)

// shrinkTime bounds the search for a small example, each step of which starts processes.
var shrinkTime = 3 * time.Second

// shrink returns few of the lines, in their order, that still show a fault.
// Most faults show in the first lines, so it tries short heads before it takes
// pieces out of the middle, ever smaller ones.
func shrink(lines []string, shows func([]string) bool) []string {
	deadline := time.Now().Add(shrinkTime)
	for n := 1; n < len(lines); n = max(n+1, n*n/2) {
		if shows(lines[:n]) {
			lines = lines[:n]
			break
		}
	}
	for size := len(lines) / 2; size > 0; size = min(size, len(lines)) / 2 {
		for start := 0; start < len(lines) && size < len(lines); {
			if time.Now().After(deadline) {
				return lines
			}
			fewer := slices.Concat(lines[:start], lines[min(start+size, len(lines)):])
			if shows(fewer) {
				lines = fewer
			} else {
				start += size
			}
		}
	}
	return lines
}
