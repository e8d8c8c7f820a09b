package states

import (
	"cmp"
	"crypto/sha256"
	"math/big"
	"math/bits"
	"slices"

	"millrace/engine/decimal"
	"millrace/engine/internal/fields"
	"millrace/engine/jobs/internal/columns"
)

// The words of a state. A scale is held plus 1, so that 0 says there is no value yet.
const (
	sumWords     = 3 // the low and high halves of the units, and their scale
	extremeWords = 2 // units and scale
	listWords    = 1 // how many values the group has in a valueLog
	edgeWords    = 5 // file plus 1, offset, and the text's start, length and room
)

const (
	// In a log a number is packed: its units over its scale. Those of one scale then
	// order as plain integers, and no two are 2^63 apart.
	scaleBits   = 5
	mostPacked  = 1 << 57
	packedScale = 1<<scaleBits - 1
)

func unpack(value int64) decimal.Small {
	return decimal.Small{Units: value >> scaleBits, Scale: uint8(value & packedScale)}
}

func (t *Table) addNumbers(index int, c *columns.Numbers, entries []uint32) {
	m, words := &t.measures[index], t.groups.Words
	units, scales := c.Units[:len(entries)], c.Scales[:len(entries)]
	if c.Unusual {
		for row, scale := range scales {
			if scale < columns.Missing {
				continue
			}
			if words[int(entries[row])+m.word]++; scale == columns.Large {
				t.emitLarge(entries[row], index, c.At(row))
			}
		}
	}
	if m.sum > 0 {
		sums := words[m.sum:]
		for row, entry := range entries {
			if state := (*[sumWords]int64)(sums[entry:]); state[2] == int64(scales[row])+1 {
				add128(state, uint64(units[row]), uint64(units[row]>>63))
			} else if scales[row] < columns.Missing {
				t.addAtAnotherScale(entry, index, state, decimal.Small{Units: units[row], Scale: scales[row]})
			}
		}
	}
	if m.min > 0 {
		addExtremes(words[m.min:], entries, units, scales, -1)
	}
	if m.max > 0 {
		addExtremes(words[m.max:], entries, units, scales, 0)
	}
	if m.list > 0 {
		t.logNumbers(index, c, words[m.list:], entries)
	}
}

func (t *Table) logNumbers(index int, c *columns.Numbers, counts []int64, entries []uint32) {
	groups, values := t.logs[index].open(len(entries), &t.err)
	kept := 0
	for row, entry := range entries[:len(groups)] {
		n, scale := c.Units[row%fields.MaxRows], c.Scales[row%fields.MaxRows]
		if uint64(n+mostPacked) < 2*mostPacked && scale <= packedScale {
			groups[kept], values[kept] = entry, n<<scaleBits|int64(scale)
			counts[entry]++
			kept++
		}
	}
	if t.logs[index].close(kept); kept == len(entries) {
		return
	}
	for row, entry := range entries {
		if n, scale := c.Units[row], c.Scales[row]; scale < columns.Missing && (uint64(n+mostPacked) >= 2*mostPacked || scale > packedScale) {
			t.emitRanked(entry, index, c.At(row))
		}
	}
}

func add128(state *[sumWords]int64, low, high uint64) {
	sum, carry := bits.Add64(uint64(state[0]), low, 0)
	state[0], state[1] = int64(sum), state[1]+int64(high+carry)
}

// times128 returns n * 10^places, for 18 places at most.
func times128(n int64, places uint8) (low, high uint64) {
	power := uint64(decimal.Power(places))
	high, low = bits.Mul64(uint64(n), power)
	return low, high - power&uint64(n>>63)
}

// addAtAnotherScale brings the sum and n to the greater scale. Where 128 bits might not
// hold that, the sum so far becomes a record.
func (t *Table) addAtAnotherScale(entry uint32, index int, state *[sumWords]int64, n decimal.Small) {
	const places, roomy = 18, 1 << 61
	switch scale := uint8(state[2] - 1); {
	case state[2] == 0:
	case n.Scale < scale && scale-n.Scale <= places && uint64(state[1]+roomy) < 2*roomy:
		low, high := times128(n.Units, scale-n.Scale)
		add128(state, low, high)
		return
	case n.Scale > scale && n.Scale-scale <= places && state[1] == state[0]>>63:
		low, high := times128(state[0], n.Scale-scale)
		*state = [sumWords]int64{n.Units, n.Units >> 63, int64(n.Scale) + 1}
		add128(state, low, high)
		return
	default:
		t.emitSum(entry, index, sumOf(state))
	}
	*state = [sumWords]int64{n.Units, n.Units >> 63, int64(n.Scale) + 1}
}

func sumOf(state *[sumWords]int64) decimal.Number {
	if state[1] == state[0]>>63 {
		return decimal.Small{Units: state[0], Scale: uint8(state[2] - 1)}.Number()
	}
	units := big.NewInt(state[1])
	return decimal.FromBig(units.Add(units.Lsh(units, 64), new(big.Int).SetUint64(uint64(state[0]))), int(state[2]-1))
}

// addExtremes keeps the greatest or, if flip is all ones, the least. Of equal numbers
// it keeps the one with more decimals, so that the order of arrival does not show.
func addExtremes(states []int64, entries []uint32, units []int64, scales []uint8, flip int64) {
	for row, entry := range entries {
		state, n := (*[extremeWords]int64)(states[entry:]), decimal.Small{Units: units[row], Scale: scales[row]}
		if state[1] == int64(n.Scale)+1 {
			if n.Units^flip > state[0]^flip {
				state[0] = n.Units
			}
		} else if n.Scale < columns.Missing {
			kept := decimal.Small{Units: state[0], Scale: uint8(state[1] - 1)}
			if state[1] == 0 || cmp.Or(n.Cmp(kept)*int(flip|1), cmp.Compare(n.Scale, kept.Scale)) > 0 {
				*state = [extremeWords]int64{n.Units, int64(n.Scale) + 1}
			}
		}
	}
}

// longestText is the longest that a distinct count keeps whole.
const longestText = 4<<10 - 1

// shorten has a longer text stand in as its start and its SHA-256, since the Table, the
// record and the Tally would each hold a copy. No text that is kept whole is as long.
func (d *distinctValues) shorten(texts [][]byte) [][]byte {
	lengths := 0
	for _, text := range texts {
		lengths |= len(text)
	}
	if lengths <= longestText {
		return texts
	}
	d.short = append(d.short[:0], texts...)
	for i, text := range texts {
		if len(text) > longestText {
			sum := sha256.Sum256(text)
			d.short[i] = slices.Concat(text[:longestText], sum[:])
		}
	}
	return d.short
}

func (t *Table) addDistinct(d *distinctValues, c *columns.Texts, counts []int64, entries []uint32) {
	texts, found := d.shorten(c.Values[:len(entries)]), t.found[:len(entries)]
	t.err = cmp.Or(t.err, d.known.Find(texts, found))
	groups, values := d.log.open(len(entries), &t.err)
	lastGroups, kept := d.known.Words, 0
	for row, entry := range entries[:len(groups)] {
		if fields.Missing(texts[row]) {
			continue
		}
		// Whether the value was last seen in this group is a toss-up, and so no branch.
		last := &lastGroups[found[row]]
		differs := uint64(*last ^ (t.round | int64(entry)))
		fresh := (differs | -differs) >> 63
		*last, groups[kept], values[kept] = t.round|int64(entry), entry, int64(found[row])
		counts[entry] += int64(fresh)
		kept += int(fresh)
	}
	d.log.close(kept)
	clear(d.short) // it may point into a long line's copy
	d.short = d.short[:0]
}

// addEdge goes through the rows so that a group's first look settles it for the block.
func (t *Table) addEdge(e edge, texts *columns.Texts, entries []uint32, at Place) {
	states, row, step := t.groups.Words[e.word:], 0, 1
	if e.last {
		row, step = len(entries)-1, -1
	}
	for ; uint(row) < uint(len(entries)); row += step {
		state, text := (*[edgeWords]int64)(states[entries[row]:]), texts.Values[row]
		offset := at.Offset - int64(cap(at.Lines[row]))
		later := at.File+1 > state[0] || at.File+1 == state[0] && offset > state[1]
		if state[0] != 0 && later != e.last || fields.Missing(text) {
			continue
		}
		t.setEdge(state, at.File+1, offset, text)
	}
}

func (t *Table) setEdge(state *[edgeWords]int64, file, offset int64, text []byte) {
	if size := int64(len(text)); size > state[4] {
		room := size + min(size/2, 1024)
		if t.err = cmp.Or(t.err, t.texts.reserve(int(room))); t.err != nil {
			return
		}
		state[2], state[4] = int64(t.texts.used), room
		t.texts.used += int(room)
	}
	state[0], state[1], state[3] = file, offset, int64(copy(t.texts.all[state[2]:], text))
}
