package states

import (
	"encoding/binary"
	"runtime"
	"slices"

	"github.com/cespare/xxhash/v2"

	"millrace/engine/decimal"
	"millrace/sortx"
)

// chunkBytes is how much text a value of a chunk is allowed.
const chunkBytes = 16

// begin starts a record of a group. It ends the use of the record before.
func (t *Table) begin(entry uint32, kind byte) []byte {
	return append(t.Layout.AppendKey(append(t.out.Buffer(), t.Prefix...), t.groups.Key(entry)), kind)
}

// choose returns the entries of some keys, or of all for nil.
func (t *Table) choose(only [][]byte) ([]uint32, error) {
	if err := t.chosen.reserve(t.groups.Len() + len(only)); err != nil {
		return nil, err
	}
	chosen := t.chosen.all[:0]
	if only == nil {
		return slices.AppendSeq(chosen, t.groups.Entries()), nil
	}
	chosen = chosen[:len(only)]
	err := t.groups.Find(only, chosen)
	return slices.DeleteFunc(chosen, func(entry uint32) bool { return t.groups.Words[entry] == 0 }), err
}

// emit turns the states of some keys, or of all for nil, into records, and forgets all.
func (t *Table) emit(only [][]byte) error {
	chosen, err := t.choose(only)
	_, values := t.size()
	if t.emitted = max(t.emitted, 0) + values; err != nil || t.groups.Len() == 0 {
		return err
	}
	if t.sketch != nil {
		chosen = t.sketchKeys(chosen)
	}
	for log, word := range t.eachLog() {
		if err := log.deal(t.groups.Words[word:], chosen); err != nil {
			return err
		}
		if log.size() > 16*enoughValues {
			log.shrink()
		}
	}
	var totals []byte // built apart, since a group's other records come in between
	for _, entry := range chosen {
		state := t.groups.Words[entry:][:t.width]
		totals = binary.AppendUvarint(totals[:0], uint64(state[0]))
		for _, test := range t.tests {
			totals = binary.AppendUvarint(totals, uint64(state[test.word]))
		}
		for i := range t.measures {
			totals = t.appendMeasure(totals, entry, i, state)
		}
		for i, d := range t.Plan.distincts {
			totals = t.appendDistinct(totals, entry, i, state[d.word])
		}
		t.out.EmitNoCopy(append(t.begin(entry, totalsRecord), totals...))
		for i, e := range t.Plan.edges {
			if edge := state[e.word:]; edge[0] != 0 {
				record := binary.AppendUvarint(append(t.begin(entry, edgeRecord), byte(i)), uint64(edge[0]))
				t.out.EmitNoCopy(append(binary.AppendUvarint(record, uint64(edge[1])), t.texts.all[edge[2]:][:edge[3]]...))
			}
		}
	}
	t.groups.Reset()
	t.recent.forget()
	t.round += 1 << 32
	for log := range t.eachLog() {
		log.reset()
	}
	t.texts.reset()
	if t.err != nil {
		return t.err
	}
	return t.out.Flush()
}

func (t *Table) appendMeasure(totals []byte, entry uint32, index int, state []int64) []byte {
	m := &t.measures[index]
	totals = binary.AppendUvarint(totals, uint64(state[0]-state[m.word]))
	if m.sum > 0 && state[m.sum+2] == 0 {
		totals = append(totals, noNumber)
	} else if m.sum > 0 {
		totals = appendNumber(totals, sumOf((*[sumWords]int64)(state[m.sum:])))
	}
	for _, word := range [...]int{m.min, m.max} {
		if word > 0 && state[word+1] == 0 {
			totals = append(totals, noNumber)
		} else if word > 0 {
			totals = binary.AppendVarint(append(totals, byte(state[word+1]-1)), state[word])
		}
	}
	if m.list == 0 {
		return totals
	}
	values, spare := t.logs[index].next(state[m.list])
	if len(values) <= t.chunk {
		least, most := extremes(values)
		return appendValues(totals, values, least, most)
	}
	byScale(values, spare, func(values, spare []int64) {
		t.partition(values, spare, 0, func(chunk []int64, least, most int64) {
			t.out.EmitNoCopy(appendValues(t.beginRanked(entry, index, unpack(least).Number()), chunk, least, most))
		})
	})
	return appendValues(totals, nil, 0, 0)
}

func (t *Table) beginRanked(entry uint32, index int, least decimal.Number) []byte {
	var text [32]byte
	return sortx.AppendNumber(append(t.begin(entry, rankedRecord), byte(index)), least.Append(text[:0]))
}

// emitRanked emits a value that cannot be packed, as no values and then itself.
func (t *Table) emitRanked(entry uint32, index int, n decimal.Number) {
	t.out.EmitNoCopy(appendNumber(appendValues(t.beginRanked(entry, index, n), nil, 0, 0), n))
}

// A partial record has 1 before a value, or 0 before a mere sum.
func (t *Table) emitLarge(entry uint32, index int, n decimal.Number) {
	t.out.EmitNoCopy(appendNumber(append(t.begin(entry, partialRecord), byte(index), 1), n))
	if t.measures[index].list > 0 {
		t.emitRanked(entry, index, n)
	}
}

func (t *Table) emitSum(entry uint32, index int, sum decimal.Number) {
	t.out.EmitNoCopy(appendNumber(append(t.begin(entry, partialRecord), byte(index), 0), sum))
}

// fetched is how many values stay in the first-level cache once they have been touched.
const fetched = 256

// hashOf has 31 bits, so that with an entry below it, it is a positive integer.
func hashOf(text []byte) uint32 { return uint32(xxhash.Sum64(text) >> 33) }

// appendDistinct appends the count and the size of a group's different values, and then
// those. If they are many, they become records of their own instead.
func (t *Table) appendDistinct(totals []byte, entry uint32, index int, word int64) []byte {
	known := t.distincts[index].known
	values, spare := t.distincts[index].log.next(word)
	different, size, stamp := 0, 0, ^(t.round | int64(entry))
	for words, rest := known.Words, values; len(rest) > 0; rest = rest[min(len(rest), fetched):] {
		// In a loop that only loads, the cache misses overlap.
		block := rest[:min(len(rest), fetched)]
		var touched int64
		for _, value := range block {
			touched |= words[value] | words[value+3]
		}
		runtime.KeepAlive(byte(touched))
		for _, value := range block {
			differs := uint64(words[value] ^ stamp)
			fresh := int((differs | -differs) >> 63)
			words[value], values[different] = stamp, value
			different, size = different+fresh, size+fresh*known.KeySize(uint32(value))
		}
	}
	if values = values[:different]; different <= t.chunk && size <= t.chunk*chunkBytes {
		totals = binary.AppendUvarint(totals, uint64(different))
		at := len(totals)
		totals = append(totals, 0, 0, 0, 0)
		for _, value := range values {
			// The usual text is copied as two words, which spares it a call.
			if text, end := known.Key(uint32(value)), len(totals); len(text) <= 16 && end+17 <= cap(totals) {
				totals = totals[:end+1+len(text)]
				totals[end], *(*[16]byte)(totals[end+1 : end+17]) = byte(len(text)), [16]byte(text[:16])
			} else {
				totals = appendText(totals, text)
			}
		}
		binary.LittleEndian.PutUint32(totals[at:], uint32(len(totals)-at-4))
		return totals
	}
	for i, value := range values {
		values[i] |= int64(hashOf(known.Key(uint32(value)))) << 32
	}
	t.partition(values, spare[:different], 0, func(chunk []int64, least, _ int64) {
		for len(chunk) > 0 {
			record := binary.BigEndian.AppendUint32(append(t.begin(entry, distinctRecord), byte(index)), uint32(least>>32))
			for full := len(record) + 2*t.chunk*chunkBytes; len(chunk) > 0 && len(record) < full; chunk = chunk[1:] {
				record = appendText(record, known.Key(uint32(chunk[0])))
			}
			t.out.EmitNoCopy(record)
		}
	})
	return append(totals, 0, 0, 0, 0, 0)
}
