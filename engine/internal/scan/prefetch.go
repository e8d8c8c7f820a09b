//go:build (amd64 || arm64) && !purego

package scan

// PrefetchAfter asks for as many bytes as text has, from a stride further on. A loop that calls it for
// each line parses while it waits: the hardware's own prefetcher stops at each page's end. It never faults.
//
//go:noescape
func PrefetchAfter(text []byte)
