package states

import (
	"cmp"
	"encoding/binary"

	"millrace/engine"
	"millrace/engine/decimal"
	"millrace/engine/internal/fields"
	"millrace/sortx"
)

// Absorb takes what follows the key in a Table's record back into a state, under any key, and
// returns how many rows that counts. So records that have piled up become few again. A key's
// values may then lie in a Table that has none of its rows, which rules out Candidates.
func (t *Table) Absorb(key, record []byte, out *engine.Emitter) (rows int64, err error) {
	t.out = out
	a := absorber{t, key}
	switch r := reader(record[1:]); record[0] {
	case totalsRecord:
		rows = a.totals(&r)
	case edgeRecord:
		a.edge(&r)
	case distinctRecord:
		index := int(r.byte())
		a.distinctTexts(index, r[4:])
	case rankedRecord:
		index := int(r.byte())
		r.bytes(sortx.KeyLen(r, false))
		if values := r.values(); values.count > 0 {
			a.values(index, values)
			break
		}
		fallthrough // no state has room for these
	default:
		out.EmitNoCopy(append(t.Layout.AppendKey(out.Buffer(), key), record...))
	}
	return rows, t.err
}

type absorber struct {
	*Table
	key []byte
}

// update has change work on the key's state, and then sees to the memory, which may empty the Table.
func (a absorber) update(change func(entry uint32, state []int64)) {
	entries := a.entries[:1]
	if a.err == nil {
		a.err = a.groups.Find([][]byte{a.key}, entries)
	}
	if a.err == nil {
		change(entries[0], a.groups.Words[entries[0]:][:a.width])
		a.err = cmp.Or(a.err, a.makeRoom(entries))
	}
}

func (a absorber) totals(r *reader) int64 {
	count := r.count()
	a.update(func(_ uint32, state []int64) {
		state[0] += count
		for _, test := range a.tests {
			state[test.word] += r.count()
		}
		for _, m := range a.measures {
			state[m.word] += count
		}
	})
	for i := range a.measures {
		if a.update(func(entry uint32, state []int64) { a.measure(r, i, entry, state) }); a.err == nil && a.measures[i].list > 0 {
			a.values(i, r.values())
		}
	}
	for i := 0; i < len(a.distincts) && a.err == nil; i++ {
		r.count()
		a.distinctTexts(i, r.bytes(int(binary.LittleEndian.Uint32(r.bytes(4)))))
	}
	return count
}

func (a absorber) measure(r *reader, index int, entry uint32, state []int64) {
	m := &a.measures[index]
	state[m.word] -= r.count()
	for _, word := range [...]int{m.sum, m.min, m.max} {
		if word == 0 {
			continue
		}
		n, ok := r.number()
		switch small, fits := n.Small(); {
		case !ok:
		case !fits:
			a.emitSum(entry, index, n)
		case word == m.sum:
			a.sum(entry, index, (*[sumWords]int64)(state[word:]), small)
		case word == m.min:
			addExtremes(state[word:], []uint32{0}, []int64{small.Units}, []uint8{small.Scale}, -1)
		default:
			addExtremes(state[word:], []uint32{0}, []int64{small.Units}, []uint8{small.Scale}, 0)
		}
	}
}

func (a absorber) sum(entry uint32, index int, state *[sumWords]int64, n decimal.Small) {
	if state[2] == int64(n.Scale)+1 {
		add128(state, uint64(n.Units), uint64(n.Units>>63))
	} else {
		a.addAtAnotherScale(entry, index, state, n)
	}
}

func (a absorber) values(index int, all packedValues) {
	log, width := &a.logs[index], widthOf(all.least, all.most)
	for all.count > 0 && a.err == nil {
		some := all
		some.count = min(all.count, fields.MaxRows)
		all.count, all.distances = all.count-some.count, all.distances[width*int(some.count):]
		a.update(func(entry uint32, state []int64) {
			groups, values := log.open(int(some.count), &a.err)
			for i := range groups {
				groups[i] = entry
			}
			some.appendTo(values[:0])
			log.close(len(groups))
			state[a.measures[index].list] += int64(len(groups))
		})
	}
}

func (a absorber) distinctTexts(index int, r reader) {
	d := &a.distincts[index]
	for len(r) > 0 && a.err == nil {
		for len(r) > 0 && len(d.short) < fields.MaxRows {
			d.short = append(d.short, r.text())
		}
		a.update(func(entry uint32, state []int64) {
			found := a.found[:len(d.short)]
			a.err = d.known.Find(d.short, found)
			groups, values := d.log.open(len(found), &a.err)
			for i := range groups {
				groups[i], values[i] = entry, int64(found[i])
			}
			d.log.close(len(groups))
			state[a.Plan.distincts[index].word] += int64(len(groups))
		})
		clear(d.short)
		d.short = d.short[:0]
	}
}

func (a absorber) edge(r *reader) {
	e, file, offset := a.Plan.edges[r.byte()], r.count(), r.count()
	a.update(func(_ uint32, words []int64) {
		state := (*[edgeWords]int64)(words[e.word:])
		if later := file > state[0] || file == state[0] && offset > state[1]; state[0] == 0 || later == e.last {
			a.setEdge(state, file, offset, *r)
		}
	})
}
