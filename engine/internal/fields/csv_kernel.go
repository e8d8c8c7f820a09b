package fields

import (
	"bytes"
	"errors"
	"slices"
	"unsafe"

	"millrace/engine/internal/scan"
)

// tableKernel marks every separator and line end that stands outside quotes. A cell is
// then the text between two marks, found by its number.
type tableKernel struct {
	*tableParser
	spans [MaxRows]span
}

// A span is where a record lies in a stretch, and the indexes of its first and last marks.
type span struct{ start, end, first, last uint16 }

func (p *tableParser) kernel() kernel {
	switch {
	case len(p.separator) == 1 && !p.padded && p.separator[0] != '\r' && p.separator[0] != '\n':
		return &tableKernel{tableParser: p}
	case !p.quotes:
		return lineKernel{}
	}
	return nil
}

// markCells works out the Marks and Ends, up to the first quote that RFC 4180 does not
// allow, where it stops. It reports whether any cell needs more than its quotes taken off.
func (d *dialect) markCells(m *scan.Masks, words int) (_ int, escapes bool) {
	if d.loneCR {
		for i := range words {
			m.Newlines[i] |= m.Others[i]
		}
	}
	if !d.quotes || !slices.ContainsFunc(m.Quotes[:words], func(quotes uint64) bool { return quotes != 0 }) {
		for i := range words {
			m.Marks[i], m.Ends[i] = m.Separators[i]|m.Newlines[i], m.Newlines[i]
		}
		return words, false
	}
	// A quoted cell, doubled quotes and all, must touch no plain text. Only the last bits
	// of lastQuoted and lastPlain matter.
	var lastQuoted, lastPlain, special uint64
	for i, inside := range m.Inside[:words] {
		newlines, crs := m.Newlines[i], m.Others[i]
		quoted, edges := inside|m.Quotes[i], m.Separators[i]|newlines
		plain := ^(quoted | edges | crs&(newlines>>1|m.Newlines[i+1]<<63))
		afterQuoted := quoted<<1 | lastQuoted>>63
		special |= (m.Quotes[i]&afterQuoted | newlines | crs) & inside
		m.Marks[i], m.Ends[i] = edges&^inside, newlines&^inside
		if bad := quoted&(plain<<1|lastPlain>>63) | plain&afterQuoted; bad != 0 {
			m.Marks[i] &= bad&-bad - 1
			m.Ends[i] &= bad&-bad - 1
			return i + 1, special != 0
		}
		lastQuoted, lastPlain = quoted, plain
	}
	return words, special != 0
}

func (d *dialect) classes() scan.Classes {
	return scan.Classes{Separators: [3]byte{d.separator[0], d.separator[0], d.separator[0]}, Other: '\r'}
}

func (k *tableKernel) split(text []byte, s *Splitter) int {
	text = text[:max(min(len(text), cap(text)-8), 0)] // a first cell is read as a word
	m, words := s.classify(text, k.classes())
	words, escapes := k.markCells(m, words)
	marks, ends := m.Flatten(words)
	ends = ends[:min(len(ends), MaxRows-s.Rows)]
	spans, lines, size := k.findRecords(text, marks, ends, s.Block)
	for i, number := range k.numbers {
		cells := s.Columns[i][s.Rows:][:len(spans)]
		quotes := k.quotes && !k.isRaw(i)
		if findCells(cells, text, marks, spans, number, quotes && !escapes); quotes && escapes {
			for row, cell := range cells {
				cells[row] = k.text(cell, &s.row)
			}
		}
	}
	s.Rows += len(spans)
	if escapes || k.loneCR {
		lines = k.CountLines(text[:size])
	}
	s.LineCount += lines
	return size
}

// findRecords returns the rows among the first records, and the count and size of those records.
func (k *tableKernel) findRecords(text []byte, marks, ends []uint16, b *Block) (_ []span, records, size int) {
	var next span
	rows := 0
	for records < len(ends) {
		usual := k.findUsual(text, marks, ends[records:], &next, k.spans[rows:], b.Lines[b.Rows+rows:])
		if rows, records = rows+usual, records+usual; records == len(ends) {
			break
		}
		line := b.Lines[b.Rows+rows]
		if k.top != nil && bytes.HasPrefix(line, []byte(byteOrderMark)) {
			break
		}
		last := ends[records]
		if err := k.judge(line, int(last-next.first)+1); err == nil {
			rows++
		} else if !errors.Is(err, errBlank) {
			b.Problems[b.Rows+rows], b.HasProblems = err, true
			rows++
		}
		next.start, next.first = marks[last]+1, last+1
		records++
	}
	return k.spans[:rows], records, int(next.start)
}

// findUsual fills spans and lines up to the first record that has to be judged, and for that
// one too. It returns how many came before it, and moves next past those. It calls nothing.
func (k *tableKernel) findUsual(text []byte, marks, ends []uint16, next *span, spans []span, lines [][]byte) int {
	spans, lines = spans[:len(ends)], lines[:len(ends)]
	sieve, base := k.sieve, unsafe.Pointer(unsafe.SliceData(text))
	start, first := uint(next.start), uint(next.first)
	// Marks are positions in text, and split has left a word after it.
	row := 0
	for ; row < len(ends); row++ {
		last := uint(ends[row])
		end := markAt(marks, last)
		after := end + 1
		if end > start && *(*byte)(unsafe.Add(base, end-1)) == '\r' {
			end--
		}
		spans[row], lines[row] = span{uint16(start), uint16(end), uint16(first), uint16(last)}, text[start:end]
		if !sieve.passes(scan.Load((*[8]byte)(unsafe.Add(base, start))[:]), min(markAt(marks, first), end)-start, last-first+1) {
			break
		}
		start, first = after, last+1
	}
	next.start, next.first = uint16(start), uint16(first)
	return row
}

func findCells(cells [][]byte, text []byte, marks []uint16, spans []span, number int, unquote bool) {
	if number > 1 {
		findLaterCells(cells, text, marks, spans, uint(number-1), unquote)
		return
	}
	for row, s := range spans[:len(cells)] {
		at := int(s.first)
		if number < 0 {
			at = int(s.last) + 1 + number
		}
		if cells[row] = nil; at == int(s.first) {
			cells[row] = cellOf(text, uint(s.start), uint(min(marks[at], s.end)), unquote)
		} else if at > int(s.first) {
			cells[row] = cellOf(text, uint(marks[at-1])+1, uint(min(marks[at], s.end)), unquote)
		}
	}
}

// findLaterCells is apart so that its loop keeps to the registers.
func findLaterCells(cells [][]byte, text []byte, marks []uint16, spans []span, before uint, unquote bool) {
	spans = spans[:len(cells)]
	for row := range cells {
		var cell []byte
		s := &spans[row]
		if at := uint(s.first) + before; at <= uint(s.last) {
			cell = cellOf(text, markAt(marks, at-1)+1, min(markAt(marks, at), uint(s.end)), unquote)
		}
		cells[row] = cell
	}
}

// markAt takes an index that a span or one of the ends vouches for.
func markAt(marks []uint16, i uint) uint {
	return uint(*(*uint16)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(marks)), 2*i)))
}

// An empty cell starts at its mark, which is no quote.
func cellOf(text []byte, from, to uint, unquote bool) []byte {
	if text[from] == '"' && unquote {
		from, to = from+1, to-1
	}
	return text[from:to]
}
