package states

import (
	"encoding/binary"
	"slices"

	"millrace/engine"
	"millrace/engine/internal/fields"
	"millrace/engine/internal/memory"
	"millrace/engine/jobs/internal/columns"
	"millrace/engine/jobs/internal/rows"
)

// A backlog has the rows of keys that one worker meets too seldom to be worth a state. With many
// workers, nearly every such row would start one, and each state costs what ten rows do here. So the
// rows are put by in parts, by their keys' hashes, and at the end each part goes to one Table.
//
// A row is its key's length and its key; each test's verdict; each measure's scale and units;
// and a cell for each distinct.
type backlog struct {
	pages []byte
	used  int
	parts []backlogPart
	// fixed is what any row takes, and limit what all may.
	fixed, limit int
	reserved     engine.Reservation
	granted      int

	tags         [fields.MaxRows]uint64
	kept, missed [fields.MaxRows]uint16
	keys         fields.Column
	// rows are those of a block that were not put by, or those that are taken up again.
	rows block
}

// A backlogPart is stretches of the pages. Only the one being filled has room.
type backlogPart struct {
	full     []stretch
	filling  stretch
	roomEnds int
}

type stretch struct{ from, to int }

const (
	// With fewer workers than leastSharers, states repeat too little for a backlog to pay.
	leastSharers = 8
	// A Table may have leastStates, and then one for each rowsPerState that it has met.
	leastStates, rowsPerState = 1024, 64
	backlogPage, longestRow   = 2 << 10, 255
	// A shortKey is copied whole, which spares a branch on its length.
	shortKey = 32
)

// AllowBacklog lets a Table that has its Budget put rows by. The Plan must then ClearBacklogs.
func (t *Table) AllowBacklog(s *engine.Stage) {
	if s.Workers < leastSharers || len(t.edges) > 0 {
		return
	}
	t.backlog = &backlog{
		parts: make([]backlogPart, s.Workers), reserved: s.Reserve(), limit: t.limit / 4,
		fixed: 1 + len(t.tests) + 9*len(t.measures) + 2*len(t.distincts),
	}
}

func (t *Table) putsBy(rows int) bool {
	b := t.backlog
	return b != nil && t.groups.Len() >= leastStates+int(t.rows/rowsPerState) && b.used+b.need(rows) < b.limit && !t.block.hasLarge(rows)
}

// putBy moves the rows of keys that have no state to the backlog, and adds the others.
func (t *Table) putBy(keys [][]byte) error {
	b, entries := t.backlog, t.entries[:len(keys)]
	if err := b.makeRoom(len(keys)); err != nil {
		return err
	}
	t.groups.Look(keys, entries, b.tags[:])
	// Whether a key is there is a toss-up, and so no branch.
	hits := 0
	for row, entry := range entries {
		entries[hits], b.kept[hits], b.missed[row-hits] = entry, uint16(row), uint16(row)
		hits += int(-uint64(entry) >> 63)
	}
	kept := b.kept[:hits]
	for _, row := range b.missed[:len(keys)-hits] {
		if b.add(keys[row], &t.block, int(row)) {
			continue
		}
		if err := t.groups.Find(keys[row:row+1], entries[len(kept):]); err != nil {
			return err
		}
		kept = append(kept, row)
	}
	b.rows.pick(&t.block, kept)
	err := t.add(&b.rows, entries[:len(kept)])
	for _, c := range b.rows.texts {
		clear(c.Values[:len(kept)]) // or they would keep a long line's copy alive
	}
	return err
}

// need is the most that so many rows can take, since every part may start a page.
func (b *backlog) need(rows int) int { return 2*rows*longestRow + (len(b.parts)+1)*backlogPage }

func (b *backlog) makeRoom(rows int) (err error) {
	if b.pages == nil {
		if b.pages, err = memory.Map(b.limit); err != nil {
			return err
		}
		memory.PreferHugePages(b.pages)
	}
	if size := b.used + b.need(rows); size > b.granted {
		b.granted = min(size+memory.HugePage, b.limit)
		return b.reserved.Resize(int64(min(b.granted+memory.HugePage, b.limit)))
	}
	return nil
}

// add reports whether the row was short enough.
func (b *backlog) add(key []byte, from *block, row int) bool {
	size := b.fixed + len(key)
	for _, c := range from.texts {
		size += len(c.Values[row])
	}
	if size > longestRow {
		return false
	}
	// The high bits of a tag choose its slot in a table.
	part := &b.parts[int(uint16(b.tags[row]>>32))*len(b.parts)>>16]
	if part.filling.to+size > part.roomEnds {
		part.full = append(part.full, part.filling)
		part.filling = stretch{b.used, b.used}
		b.used += backlogPage
		part.roomEnds = b.used - shortKey
	}
	dst := append(b.pages[:part.filling.to], byte(len(key)))
	if at := len(dst); len(key) <= shortKey && cap(key) >= shortKey {
		*(*[shortKey]byte)(dst[at : at+shortKey]), dst = [shortKey]byte(key[:shortKey]), dst[:at+len(key)]
	} else {
		dst = append(dst, key...)
	}
	for _, c := range from.tests {
		dst = append(dst, byte(c.Verdicts[row]))
	}
	for _, c := range from.measures {
		dst = binary.LittleEndian.AppendUint64(append(dst, c.Scales[row]), uint64(c.Units[row]))
	}
	for _, c := range from.texts {
		dst = rows.AppendCell(dst, c.Values[row])
	}
	part.filling.to = len(dst)
	return true
}

// read undoes add, and returns what follows.
func (b *backlog) read(r reader, row int) reader {
	size := int(r[0])
	b.keys[row], r = r[1:1+size], r[1+size:]
	for _, c := range b.rows.tests {
		c.Verdicts[row] = columns.Verdict(r.byte())
	}
	for _, c := range b.rows.measures {
		c.Scales[row], c.Units[row], c.Unusual, r = r[0], int64(binary.LittleEndian.Uint64(r[1:])), true, r[9:]
	}
	for _, c := range b.rows.texts {
		c.Values[row], r = rows.NextCell(r)
	}
	return r
}

// ClearBacklogs has the Tables take in the rows that they have put by, once all the input has been read.
func (p *Plan) ClearBacklogs(s *engine.MapStage, tables []*Table) error {
	if !slices.ContainsFunc(tables, func(t *Table) bool { return t.backlog != nil && t.backlog.used > 0 }) {
		return nil
	}
	err := s.Each(len(tables), func(i int, out *engine.Emitter) (err error) {
		tables[i].out = out
		for part := i; part < s.Workers && err == nil; part += len(tables) {
			err = tables[i].takeUp(tables, part)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.Each(len(tables), func(i int, _ *engine.Emitter) error {
		tables[i].backlog.free()
		return nil
	})
}

// takeUp adds one part of every backlog.
func (t *Table) takeUp(tables []*Table, part int) error {
	b, count := t.backlog, 0
	b.rows.shape(&t.block)
	add := func() error {
		if count == 0 {
			return nil // and the Table may have no words at all
		}
		entries := t.entries[:count]
		if err := t.groups.Find(b.keys[:count], entries); err != nil {
			return err
		}
		count = 0
		return t.add(&b.rows, entries)
	}
	for _, other := range tables {
		part := &other.backlog.parts[part]
		for _, s := range append(part.full, part.filling) {
			for r := reader(other.backlog.pages[s.from:s.to]); len(r) > 0; {
				r = b.read(r, count)
				if count++; count < fields.MaxRows {
					continue
				}
				if err := add(); err != nil {
					return err
				}
			}
		}
	}
	return add()
}

func (b *backlog) free() {
	if b != nil {
		memory.Unmap(b.pages)
		b.pages, b.used = nil, 0
		b.reserved.Release()
	}
}
