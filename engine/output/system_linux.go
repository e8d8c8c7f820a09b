package output

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

func descriptorPath(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

func canLink(f *os.File) bool { return unix.Access(descriptorPath(f), unix.F_OK) == nil }

// link gives a nameless file a name.
func link(f *os.File, path string) error {
	return unix.Linkat(unix.AT_FDCWD, descriptorPath(f), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
}

func startWriteback(f *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE) // Sync reports any error
}
