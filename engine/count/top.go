package count

import (
	"bufio"
	"bytes"
	"container/heap"
	"encoding/binary"
	"io"
	"iter"
	"slices"
	"sync"

	"millrace/engine"
	"millrace/engine/fields"
	"millrace/sortx"
)

// leadersShare is the part of the memory that all workers' heaps may take. They
// are on Go's heap, where garbage can double it.
const leadersShare = 16

func (q *Query) reduceToTop(s *engine.ReduceStage) error {
	overflow := &overflow{stage: s.Stage}
	defer overflow.close()
	var mu sync.Mutex
	var all []*leaders
	err := s.Reduce(overflow, func() engine.RangeReducer {
		l := &leaders{limit: q.top, by: q.by, budget: s.Memory / leadersShare / int64(s.Workers)}
		mu.Lock()
		defer mu.Unlock()
		all = append(all, l)
		return q.newReducer(l.offer)
	})
	if err != nil {
		return err
	}
	rows := best(all, q.top)
	if overflow.file != nil {
		return overflow.sort(rows, q.printRanked)
	}
	return q.printRanked(s.Output, slices.Values(rows))
}

// printRanked prints the first of some ranked rows.
func (q *Query) printRanked(w io.Writer, rows iter.Seq[[]byte]) error {
	out, p, left := bufio.NewWriterSize(w, 64<<10), q.newPrinter(), q.top
	var r row
	for ranked := range rows {
		unrank(&r, ranked)
		if _, err := out.Write(p.appendRow(slices.Grow(out.AvailableBuffer(), len(ranked)+rowOverhead), &r)); err != nil {
			return err
		}
		if left--; left == 0 {
			break
		}
	}
	return out.Flush()
}

// A ranked row is a row encoded so that byte order is the order of --top:
//
//	0, the ranking number reversed    or 1, if the row has none
//	the key, as a sortx key
//	the count, in 8 bytes
//	the values
func appendRanked(dst []byte, r *row, by int) []byte {
	var digits [20]byte
	number := bytes.TrimSpace(appendCount(digits[:0], r.count))
	for rest := r.values; by > 0; by-- {
		number, rest = nextValue(rest)
	}
	if string(number) == noValue {
		dst = append(dst, 1)
	} else {
		start := len(dst) + 1
		dst = sortx.AppendNumber(append(dst, 0), number)
		sortx.Reverse(dst[start:])
	}
	dst = binary.BigEndian.AppendUint64(sortx.AppendText(dst, r.key), uint64(r.count))
	return append(dst, r.values...)
}

// unrank decodes a ranked row into r, whose values then point into it.
func unrank(r *row, ranked []byte) {
	rest := ranked[1:]
	if ranked[0] == 0 {
		rest = rest[sortx.KeyLen(rest, true):]
	}
	r.key = sortx.DecodeText(fields.Reuse(r.key), rest, false)
	rest = rest[sortx.KeyLen(rest, false):]
	r.count, r.values = int64(binary.BigEndian.Uint64(rest)), rest[8:]
}

// rowOverhead is what a heap's row costs beside its bytes: its slice, twice over
// as the heap grows, and the allocator's rounding.
const rowOverhead = 64

// A leaders holds the best rows that one worker has met. When they outgrow its
// budget it writes them to the Sink, for a second job to sort, and starts again.
type leaders struct {
	limit, by int
	budget    int64

	rows    worstFirst
	size    int64
	worst   row // rows[0], once there are limit rows
	scratch []byte
}

func (l *leaders) offer(r *row, out *engine.Sink) error {
	full := len(l.rows) == l.limit
	// Nearly every row loses, and most of those can be told without encoding.
	if full && l.by == 0 && (r.count < l.worst.count || r.count == l.worst.count && bytes.Compare(r.key, l.worst.key) > 0) {
		return nil
	}
	ranked := appendRanked(slices.Grow(l.scratch, len(r.key)+2*len(r.values)+rowOverhead), r, l.by)
	l.scratch = fields.Reuse(ranked)
	switch {
	case int64(len(ranked)) > l.budget:
		return writeRanked(out, [][]byte{ranked})
	case !full:
		l.rows = append(l.rows, bytes.Clone(ranked))
		l.size += int64(len(ranked)) + rowOverhead
		if len(l.rows) == l.limit {
			heap.Init(&l.rows)
		}
	case bytes.Compare(ranked, l.rows[0]) < 0:
		l.size += int64(len(ranked) - len(l.rows[0]))
		l.rows[0] = bytes.Clone(ranked)
		heap.Fix(&l.rows, 0)
	default:
		return nil
	}
	if l.size > l.budget {
		defer func() { l.rows, l.size = nil, 0 }()
		return writeRanked(out, l.rows)
	}
	if len(l.rows) == l.limit && l.by == 0 {
		unrank(&l.worst, l.rows[0])
	}
	return nil
}

// best takes the first limit rows of all workers, in order.
func best(all []*leaders, limit int) (rows [][]byte) {
	for _, l := range all {
		rows, l.rows = append(rows, l.rows...), nil
	}
	slices.SortFunc(rows, bytes.Compare)
	return rows[:min(len(rows), limit)]
}

// worstFirst is a heap of ranked rows.
type worstFirst [][]byte

func (h worstFirst) Len() int           { return len(h) }
func (h worstFirst) Less(i, j int) bool { return bytes.Compare(h[i], h[j]) > 0 }
func (h worstFirst) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *worstFirst) Push(row any)      { *h = append(*h, row.([]byte)) }
func (h *worstFirst) Pop() (row any) {
	row, *h = (*h)[len(*h)-1], (*h)[:len(*h)-1]
	return row
}
