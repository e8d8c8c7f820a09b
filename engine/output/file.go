// Package output makes results appear whole or not at all, and joins the results
// of parallel workers in order.
package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"millrace/spill"
)

// Storage is what a File needs of an open file.
type Storage interface {
	io.WriteCloser
	Sync() error
}

// File is a result that takes its path's place only on Commit. It belongs to one
// goroutine at a time.
type File struct {
	// Storage may be wrapped before the first Write.
	Storage Storage

	name, target string
	file         *os.File
	direct       bool
	staged       *claim // nil while the file has no name
	writeback    Writeback
}

// flushEvery is how much is written before the disk is told to start on it, so
// that the sync at the end finds little left to do.
const flushEvery = 16 << 20

// Writeback follows a file that is written from its start and synced at the end.
type Writeback struct{ written, flushed int64 }

// Wrote notes n more bytes, and now and then sets the disk to work on them.
func (w *Writeback) Wrote(file *os.File, n int) {
	if w.written += int64(n); w.written-w.flushed >= flushEvery {
		startWriteback(file, w.flushed, w.written-w.flushed)
		w.flushed = w.written
	}
}

// Create starts a result for path. Anything but a regular file, such as a FIFO
// or /dev/null, is written to directly.
func Create(path string) (*File, error) {
	f := &File{name: path}
	if err := f.create(); err != nil {
		f.Abort()
		return nil, f.failure(err)
	}
	f.Storage = f.file
	return f, nil
}

func (f *File) create() (err error) {
	old, err := os.Stat(f.name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if strings.HasSuffix(f.name, "/") {
		return syscall.EISDIR
	}
	if f.target, f.direct = follow(f.name); f.direct || old != nil && !old.Mode().IsRegular() {
		f.direct = true
		f.file, err = os.OpenFile(f.name, os.O_WRONLY|os.O_APPEND, 0)
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		if err := unix.Access(f.target, unix.W_OK); err != nil {
			return err
		}
		mode = 0o600
	}
	if f.file, err = spill.OpenNameless(filepath.Dir(f.target), mode); err != nil || !canLink(f.file) {
		_ = f.file.Close() // nil, or empty and nameless
		f.staged, err = stake(f.target, func(path string) (err error) {
			f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
			return err
		})
	}
	if err != nil || old == nil {
		return err
	}
	if owner, ok := old.Sys().(*syscall.Stat_t); ok && f.file.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		_ = f.file.Chown(-1, int(owner.Gid)) // only root may give a file away
	}
	return f.file.Chmod(old.Mode())
}

// follow resolves links, even to a file that does not exist yet, and reports
// whether they lead to an open descriptor, as /dev/stdout does.
func follow(path string) (target string, descriptor bool) {
	for range 40 {
		dir, name := filepath.Split(path)
		if real, err := filepath.EvalSymlinks(dir + "."); err == nil {
			dir = real + "/"
		}
		if dir == "/dev/fd/" || strings.HasPrefix(dir, "/proc/") {
			return path, true
		}
		link, err := os.Readlink(dir + name)
		if err != nil {
			return dir + name, false
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + link
		}
	}
	return path, false
}

func (f *File) Write(p []byte) (int, error) {
	n, err := f.Storage.Write(p)
	if !f.direct {
		f.writeback.Wrote(f.file, n)
	}
	return n, f.failure(err)
}

// Commit syncs the result and puts it in place.
func (f *File) Commit() (err error) {
	defer f.Abort()
	if f.direct {
		return f.failure(f.Storage.Close())
	}
	if err = f.Storage.Sync(); err == nil && f.staged == nil {
		f.staged, err = stake(f.target, func(path string) error { return link(f.file, path) })
	}
	if err == nil {
		err = f.Storage.Close()
	}
	if err == nil {
		err = publish(f.staged.path, f.target)
	}
	if err == nil {
		f.staged.path = "" // the name is another run's to take
	}
	return f.failure(err)
}

// Abort leaves the path as it was. After Commit it does nothing.
func (f *File) Abort() {
	_ = f.file.Close() // its contents are given up, or it is closed already
	f.staged.release()
}

func (f *File) failure(err error) error { return cannotWrite(f.name, err) }

func cannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	// The staging path in the error would only confuse.
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}
