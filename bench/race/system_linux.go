package main

import (
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

const maxRSSUnit = 1024

// evict drops a file from the page cache. Inputs are synced, so none of its pages is dirty.
func evict(file *os.File) error { return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }

// forgetPeakRSS lowers this process's peak to the little that it needs now, because a child starts
// with its parent's. If the kernel refuses, small peaks are overstated.
func forgetPeakRSS() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}
