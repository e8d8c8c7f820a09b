// Package output makes results appear whole or not at all, and compresses them.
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
	beside       string // the path next to which it is staged
	file         *os.File
	old          *access // nil if there is nothing to replace
	mounted      bool    // the target is a mount point, which no rename can replace
	direct       bool
	staged       *claim // nil while the file has no name
	writeback    Writeback
	placer       *placer
}

// The disk is told to start on each quarter more that has been written, within these
// bounds, so that the sync at the end finds little left to do.
const leastFlush, mostFlush = 1 << 20, 16 << 20

// Writeback follows a file that is written from its start and synced at the end.
type Writeback struct{ written, flushed int64 }

// Wrote notes n more bytes, and now and then sets the disk to work on them.
func (w *Writeback) Wrote(file *os.File, n int) {
	if w.written += int64(n); w.written-w.flushed >= min(max(w.flushed/4, leastFlush), mostFlush) {
		startWriteback(file, w.flushed, w.written-w.flushed)
		w.flushed = w.written
	}
}

// Create starts a result for path. Anything but a regular file, such as a FIFO
// or /dev/null, is written to directly.
func Create(path string) (*File, error) { return CreateWithTemp(path, "") }

// CreateWithTemp is Create with a temporary directory other than the default. The
// result for a mounted file waits there if its own directory cannot be written.
func CreateWithTemp(path, tempDir string) (*File, error) {
	f := &File{name: path}
	if err := f.create(tempDir); err != nil {
		f.Abort()
		return nil, f.failure(err)
	}
	f.Storage = f.file
	return f, nil
}

func (f *File) create(tempDir string) (err error) {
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
	if f.beside = f.target; old == nil {
		return f.stage(0o666)
	}
	if err := unix.Access(f.target, unix.W_OK); err != nil {
		return err
	}
	if f.old, err = accessOf(f.target); err != nil {
		return err
	}
	if f.mounted = isMountPoint(f.target); f.mounted && unix.Access(filepath.Dir(f.target), unix.W_OK) != nil {
		f.beside = filepath.Join(spill.TempDir(tempDir), filepath.Base(f.target))
		if err := f.stage(0o600); err != nil {
			return &explained{"it is a mounted file, and its result cannot wait in " + filepath.Dir(f.beside), err}
		}
		return nil
	}
	return f.stage(0o600)
}

func (f *File) stage(mode fs.FileMode) (err error) {
	if f.file, err = spill.OpenNameless(filepath.Dir(f.beside), mode); err != nil || !canLink(f.file) {
		_ = f.file.Close() // nil, or empty and nameless
		f.staged, err = stake(f.beside, func(path string) (err error) {
			f.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
			return err
		})
	}
	return err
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
	if err := f.stopPlacing(); err != nil {
		return f.failure(err)
	}
	// The old file may have been made private, or made at all, while the job ran.
	if now, err := accessOf(f.target); err == nil {
		f.old = now
	}
	// A file that a new one cannot stand in for is written over instead.
	inPlace := f.mounted || f.old != nil && f.old.giveTo(f.file) != nil
	if err = f.Storage.Sync(); err == nil && f.staged == nil {
		f.staged, err = stake(f.beside, func(path string) error { return link(f.file, path) })
	}
	if err == nil {
		err = f.Storage.Close()
	}
	if err == nil && !inPlace {
		if err = publish(f.staged.path, f.target); err == nil {
			f.staged.path = "" // the name is another run's to take
		}
	}
	// Not every system tells a mount point beforehand.
	if err == nil && inPlace || errors.Is(err, syscall.EBUSY) {
		err = overwrite(f.staged, f.target)
	}
	return f.failure(err)
}

// Abort leaves the path as it was. After Commit it does nothing.
func (f *File) Abort() {
	_, _ = f.stopPlacing(), f.file.Close() // its contents are given up, or it is closed already
	f.staged.release()
}

func (f *File) failure(err error) error { return cannotWrite(f.name, err) }

func cannotWrite(name string, err error) error {
	if err == nil {
		return nil
	}
	if _, ok := err.(*explained); !ok {
		err = causeOf(err)
	}
	return fmt.Errorf("cannot write %s: %w", name, err)
}

// causeOf leaves out the staging path, which would only confuse.
func causeOf(err error) error {
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return cause
	}
	return err
}

// explained is a failure of which the user must know more than the cause.
type explained struct {
	what string
	err  error
}

func (e *explained) Error() string { return fmt.Sprintf("%s: %v", e.what, causeOf(e.err)) }
func (e *explained) Unwrap() error { return e.err }
