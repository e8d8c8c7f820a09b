// Package spill keeps sorted runs of records on disk, compressed and
// checksummed, in files that have no name and so vanish with the process
// however it ends. An index of each run lets a reader start at any record.
package spill

import (
	"errors"
	"fmt"
	"io"
	"sync"
)

// File is the storage under a Store.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Store holds the runs of one job. Goroutines may share it. It opens one file
// for each Writer that is in use at the same time, however many runs there are.
type Store struct {
	// Create makes a new, empty file.
	Create func() (File, error)
	// Words is how many int64 go with each record.
	Words int
	// IndexMemory bounds the indexes of all runs together; past it they are thinned.
	IndexMemory int

	mu        sync.Mutex
	files     []*file
	idle      []*file
	runs      []*Run
	indexSize int
}

type file struct {
	File
	size int64
}

// Run is one sorted sequence of records. Any number of Readers may share it. Its
// Marks change when another run is added, so only whole runs may be read meanwhile.
type Run struct {
	// Size is the run's length unpacked, and Stored its length on disk.
	Size, Stored int64
	// Weight adds up the weights of its records.
	Weight int64
	// Longest is the length of its longest record.
	Longest int
	// Marks are in rising order, and the first has the empty key.
	Marks []Mark

	file  *file
	start int64
	words int
}

// Mark is a place where reading can start: all earlier records are below Key,
// and no later one is.
type Mark struct {
	Key []byte
	// Size and Weight add up the earlier records.
	Size, Weight int64
	offset       int64
}

// markSize is the memory of a Mark without its key.
const markSize = 48

// Runs returns the finished runs.
func (s *Store) Runs() []*Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]*Run(nil), s.runs...)
}

// Discard forgets a run and gives its disk space back.
func (s *Store) Discard(run *Run) {
	release(run.file.File, run.start, run.Stored)
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, kept := range s.runs {
		if kept == run {
			s.runs = append(s.runs[:i], s.runs[i+1:]...)
			s.indexSize -= run.indexSize()
			return
		}
	}
}

// Close closes every file. It may be called again.
func (s *Store) Close() error {
	var err error
	for _, f := range s.files {
		err = errors.Join(err, f.Close())
	}
	s.files = nil
	if err != nil {
		return fmt.Errorf("closing a run file: %w", err)
	}
	return nil
}

func (s *Store) takeFile() (*file, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		f := s.idle[last]
		s.idle = s.idle[:last]
		return f, nil
	}
	created, err := s.Create()
	if err != nil {
		return nil, err
	}
	f := &file{File: created}
	s.files = append(s.files, f)
	return f, nil
}

func (s *Store) add(run *Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, run.file)
	s.runs = append(s.runs, run)
	s.indexSize += run.indexSize()
	for s.indexSize > max(s.IndexMemory, len(s.runs)*markSize) {
		s.indexSize = 0
		for _, run := range s.runs {
			run.thin()
			s.indexSize += run.indexSize()
		}
	}
}

func (r *Run) thin() {
	kept := make([]Mark, (len(r.Marks)+1)/2)
	for i := range kept {
		kept[i] = r.Marks[2*i]
	}
	r.Marks = kept
}

func (r *Run) indexSize() int {
	size := 0
	for _, mark := range r.Marks {
		size += markSize + len(mark.Key)
	}
	return size
}
