package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

// OpenNameless creates a file in dir that never had a name. Not every system
// and file system can.
func OpenNameless(dir string, mode os.FileMode) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
}

// release frees part of a file's disk space, where the file system can.
func release(f File, start, size int64) {
	if real, ok := f.(*os.File); ok {
		_ = unix.Fallocate(int(real.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, start, size)
	}
}
