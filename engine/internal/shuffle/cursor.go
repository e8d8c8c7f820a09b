package shuffle

import (
	"bytes"

	"millrace/sortx"
	"millrace/spill"
)

// Range is the records from From up to, and without, To. A nil To is no end.
type Range struct{ From, To []byte }

// splitsAt reports whether key lies strictly inside r.
func (r Range) splitsAt(key []byte) bool {
	return bytes.Compare(key, r.From) > 0 && (r.To == nil || bytes.Compare(key, r.To) < 0)
}

// Within returns the part of r that lies in outer.
func (r Range) Within(outer Range) Range {
	if bytes.Compare(outer.From, r.From) > 0 {
		r.From = outer.From
	}
	if r.To == nil || outer.To != nil && bytes.Compare(outer.To, r.To) < 0 {
		r.To = outer.To
	}
	if r.To != nil && bytes.Compare(r.From, r.To) > 0 {
		r.From = r.To
	}
	return r
}

// Cursor reads a range in order, from memory or from run files. It belongs to
// one goroutine.
type Cursor struct {
	lone  []byte // with words, the only record
	words []int64
	width int
	once  []int64 // the words of a bare record

	buckets      *sortx.Buckets
	sorter       *sortx.Sorter
	span         Range
	bucket, last int
	refs         []sortx.Ref // what is left of the bucket
	at, ready    int         // refs before ready have been prefetched

	runs    []*spill.Run
	readers []spill.Reader
	sources []sortx.Source
	merger  sortx.Merger
	failed  bool
}

const (
	// Records are fetched stride at a time, lead ahead of their use.
	stride, lead = 8, 24
	// Past fetchBytes of a record, the hardware's own prefetcher has caught on.
	fetchBytes = 320
)

// Seek turns to the start of a range.
func (r *Cursor) Seek(span Range) {
	if r.buckets == nil {
		r.seekRuns(span)
		return
	}
	if r.once == nil {
		r.once = make([]int64, r.width)
		r.once[0] = 1
	}
	r.span, r.refs, r.at, r.ready = span, nil, 0, 0
	r.bucket, r.last = r.buckets.Find(span.From), r.buckets.Len()-1
	if span.To != nil {
		r.last = r.buckets.Find(span.To)
		// Looking into the bucket that starts at To would sort it for nothing.
		if r.last > 0 && string(r.buckets.Splitters[r.last-1]) == string(span.To) {
			r.last, r.span.To = r.last-1, nil
		}
	}
}

// Next returns the next record, which is read-only and valid until the next call.
// At the end, words is nil.
func (r *Cursor) Next() (record []byte, words []int64) {
	if r.at == r.ready {
		if r.buckets == nil {
			return r.nextMerged()
		}
		if !r.fetch() {
			return nil, nil
		}
	}
	ref := r.refs[r.at]
	r.at++
	if ref.Marked() {
		return ref.Bytes(), wordsOf(ref, r.width)
	}
	return ref.Bytes(), r.once
}

// InMemory reports whether the records stay valid past the next call of Next.
func (r *Cursor) InMemory() bool { return r.buckets != nil }

func (r *Cursor) fetch() bool {
	for r.at == len(r.refs) {
		if r.bucket > r.last {
			return false
		}
		refs := r.buckets.Sorted(r.bucket, r.sorter)
		if r.bucket == r.last && r.span.To != nil {
			refs = refs[:sortx.Search(refs, r.span.To)]
		}
		if r.span.From != nil {
			refs, r.span.From = refs[sortx.Search(refs, r.span.From):], nil
		}
		r.refs, r.at, r.ready = refs, 0, 0
		r.bucket++
		r.prefetch(0, lead)
	}
	r.ready = min(r.at+stride, len(r.refs))
	r.prefetch(r.at+lead, stride)
	return true
}

func (r *Cursor) prefetch(from, n int) {
	sortx.Prefetch(r.refs[min(from, len(r.refs)):min(from+n, len(r.refs))], 0, fetchBytes)
}

func (r *Cursor) makeReaders() {
	if len(r.readers) == len(r.runs) {
		return
	}
	r.readers, r.sources = make([]spill.Reader, len(r.runs)), make([]sortx.Source, len(r.runs))
	for i := range r.readers {
		r.readers[i].Failed, r.sources[i] = &r.failed, &r.readers[i]
	}
}

func (r *Cursor) seekRuns(span Range) {
	r.makeReaders()
	for i, run := range r.runs {
		r.readers[i].Seek(run, span.From, span.To)
	}
	r.merger.Reset(r.sources, sortx.CommonPrefix(span.From, span.To))
}

func (r *Cursor) nextMerged() (record []byte, words []int64) {
	if r.runs == nil {
		words, r.words = r.words, nil
		return r.lone, words
	}
	// Going on without a damaged run would hand out wrong groups.
	if record, ok := r.merger.Next(); ok && !r.failed {
		return record, r.readers[r.merger.Source()].Words
	}
	return nil, nil
}

// Err tells whether records were lost to a run file that could not be read.
func (r *Cursor) Err() error {
	for i := range r.readers {
		if err := r.readers[i].Err(); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the memory of long records.
func (r *Cursor) Close() {
	for i := range r.readers {
		r.readers[i].Close()
	}
}
