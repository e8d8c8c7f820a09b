package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// claim is a hidden name beside a result, under which it is staged. A lock tells
// other runs that its owner is alive. The names are few and known, so that the
// next run finds what a killed one left without listing the directory.
type claim struct {
	path string
	lock *os.File
}

// maxClaims is how many runs may stage the same result at once.
const maxClaims = 64

// stake has create make a new file or directory under the first free name.
func stake(target string, create func(path string) error) (*claim, error) {
	dir, name := filepath.Split(target)
	for i := range maxClaims {
		// A name has at most 255 bytes.
		path := fmt.Sprintf("%s.%s.millrace-%d", dir, name[:min(len(name), 200)], i)
		err := create(path)
		if errors.Is(err, fs.ErrExist) {
			if abandoned, _ := lock(path); abandoned != nil {
				abandoned.release()
				err = create(path)
			}
		}
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		switch c, err := lock(path); {
		case c != nil:
			return c, nil
		case errors.Is(err, syscall.ENOLCK), errors.Is(err, syscall.EBADF), errors.Is(err, errors.ErrUnsupported), errors.Is(err, fs.ErrPermission):
			// Where we cannot lock it, neither can a run that would clear it.
			return &claim{path: path}, nil
		}
	}
	return nil, errors.New("too many other runs are writing it")
}

func lock(path string) (*claim, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		// Its owner may have renamed it just before letting go.
		locked, _ := f.Stat()
		if named, _ := os.Lstat(path); os.SameFile(locked, named) {
			return &claim{path, f}, nil
		}
	}
	_ = f.Close() // only read from
	return nil, err
}

// publish renames what was staged, and makes the new name last.
func publish(staged, target string) error {
	if err := os.Rename(staged, target); err != nil {
		return err
	}
	_ = syncPath(filepath.Dir(target)) // the result is in place, and not every directory can be synced
	return nil
}

// release removes whatever is still staged.
func (c *claim) release() {
	if c == nil {
		return
	}
	if c.path != "" {
		_ = os.RemoveAll(c.path) // the next run tries again
		c.path = ""
	}
	_ = c.lock.Close() // only read from
}

func syncPath(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
