// Package parts writes a job's output directory: numbered part files, perhaps
// compressed, and _SUCCESS. The directory appears whole or not at all.
package parts

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"millrace/engine"
	"millrace/engine/jobs/hdfs"
	"millrace/engine/jobs/internal/made"
	"millrace/engine/output"
)

// syncsAtOnce lets the syncs of many small parts share one journal commit, while
// holding few files open.
const syncsAtOnce = 8

// Options say what is written.
type Options struct {
	Codec  Codec
	Lazy   bool // leave out parts that get nothing
	Marker bool // write _SUCCESS
	// Warn is told if fs will not know the directory for millrace's own.
	Warn func(error)
}

// Dir is an output directory in the making. Its parts may be written side by side.
type Dir struct {
	options Options
	name    string // for messages
	path    string // absolute
	staged  *output.Dir
	syncing errgroup.Group
}

// Stage starts the directory at name, which must not exist. The caller must Abort it, even after Commit.
func Stage(name string, options Options) (*Dir, error) {
	path, err := hdfs.Abs(name)
	if err != nil {
		return nil, err
	}
	if !filepath.IsLocal(name) { // $PWD may be by way of a link, and then ".." must not be joined to it
		name = path
	}
	// StageDir reports a parent that cannot be made, and Commit a record that cannot be kept.
	_ = made.MkdirAll(filepath.Dir(path), func(dir string) { _ = made.Mark(dir, dir) })
	staged, err := output.StageDir(name)
	if err != nil {
		return nil, err
	}
	d := &Dir{options: options, name: name, path: path, staged: staged}
	d.syncing.SetLimit(max(min(engine.SpareFiles()/syncsAtOnce, syncsAtOnce), 1))
	return d, nil
}

// Path is the absolute path that the directory will have.
func (d *Dir) Path() string { return d.path }

// Staging is where the files lie until Commit.
func (d *Dir) Staging() string { return d.staged.Path }

// Write has fill write one part, which up to workers goroutines compress.
func (d *Dir) Write(number, workers int, fill func(io.Writer) error) error {
	p := &part{dir: d, name: fmt.Sprintf("part-%05d%s", number, d.options.Codec), workers: workers}
	err := fill(p)
	if err == nil && !d.options.Lazy {
		_, err = p.Write(nil)
	}
	if p.file == nil {
		return err
	}
	if err == nil {
		err = d.failure(p.name, p.packer.Close())
	}
	if err != nil {
		_ = p.file.Close() // it is about to be removed
		return err
	}
	// The next task need not wait for the disk.
	d.syncing.Go(func() error { return d.failure(p.name, cmp.Or(p.file.Sync(), p.file.Close())) })
	return nil
}

// Commit puts the directory in place, once every part is on the disk.
func (d *Dir) Commit() error {
	if d.options.Marker {
		if err := os.WriteFile(filepath.Join(d.Staging(), "_SUCCESS"), nil, 0o666); err != nil {
			return d.failure("_SUCCESS", err)
		}
	}
	if err := d.syncing.Wait(); err != nil {
		return err
	}
	if err := made.MarkTree(d.Staging(), d.path); err != nil {
		d.options.Warn(err)
	}
	return d.staged.Commit()
}

// Abort removes what has not been committed.
func (d *Dir) Abort() {
	_ = d.syncing.Wait() // Commit has reported it, or it no longer matters
	d.staged.Abort()
}

// failure names a file as the user knows it, not by where it is staged.
func (d *Dir) failure(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", filepath.Join(d.name, name), cmp.Or(errors.Unwrap(err), err))
}

// part creates its file on the first Write.
type part struct {
	dir     *Dir
	name    string
	workers int
	file    *os.File
	packer  io.WriteCloser
}

func (p *part) Write(data []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = os.Create(filepath.Join(p.dir.Staging(), p.name)); err == nil {
			p.packer, err = p.dir.options.Codec.newWriter(&disk{file: p.file}, p.workers)
		}
	}
	if err == nil && len(data) > 0 {
		n, err = p.packer.Write(data)
	}
	return n, p.dir.failure(p.name, err)
}

// disk starts the writeback early, so that the sync of a large part has little left to do.
type disk struct {
	file      *os.File
	writeback output.Writeback
}

func (d *disk) Write(data []byte) (int, error) {
	n, err := d.file.Write(data)
	d.writeback.Wrote(d.file, n)
	return n, err
}
