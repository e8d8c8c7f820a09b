package shuffle

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unsafe"

	"millrace/engine/internal/memory"
)

// table finds a record's match in the collector's arena. It is open-addressed,
// probed linearly and at most half full. A slot is 0, or the high half of the
// record's hash over its box's offset in words. The hash's top bits pick the
// slot, so growing never has to look at a record. With four slots:
//
//	"b" hashes to 01.., takes slot 1      . b . .
//	"x" hashes to 01.. too, moves on      . b x .
//	"b" again: tag and bytes match, fold  . b x .
//
// Boxes lie in order of first sight, which keeps the hot ones together.
type table struct {
	region []byte
	slots  []uint64
	count  int
}

const (
	// leastSlots, two pages, takes several batches before it has to grow.
	leastSlots = 1024
	tagMask    = 0xffffffff << 32
)

func (t *table) size() int { return len(t.region) }

// growth is the size of the table that more records would need, or 0 if they fit.
func (t *table) growth(more int) int {
	switch {
	case 2*(t.count+more) <= len(t.slots):
		return 0
	case len(t.slots) < 1<<18:
		// Small tables grow faster, to reach a huge page in fewer steps.
		return 8 * max(4*len(t.slots), leastSlots)
	}
	return 8 * 2 * len(t.slots)
}

func (t *table) makeRoom(more int) error {
	size := t.growth(more)
	if size == 0 {
		return nil
	}
	region, err := memory.Map(size)
	if err != nil {
		return err
	}
	memory.PreferHugePages(region)
	// A read would map the shared zero page, and the write after it fault again.
	memory.Touch(region)
	grown := table{region, memory.As[uint64](region), t.count}
	shift, mask := grown.geometry()
	for _, slot := range t.slots {
		if slot != 0 {
			at := slot >> shift
			for grown.slots[at] != 0 {
				at = (at + 1) & mask
			}
			grown.slots[at] = slot
		}
	}
	t.free()
	*t = grown
	return nil
}

func (t *table) geometry() (shift uint, mask uint64) {
	mask = uint64(len(t.slots) - 1)
	return uint(bits.LeadingZeros64(mask)) & 63, mask
}

// reset empties the table, and keeps its size only if it was needed.
func (t *table) reset() {
	if 8*t.count < len(t.slots) {
		t.free()
	}
	clear(t.slots)
	t.count = 0
}

func (t *table) free() {
	memory.Unmap(t.region)
	*t = table{}
}

// fold adds a batch through the table.
func (c *Collector) fold(batch [][]byte, words []int64) {
	width, adds := c.width, c.layout.adds()
	// Offsets in slots were handed out by box, so they are within the arena.
	arena := unsafe.Pointer(unsafe.SliceData(c.slab))
	p := &c.probe
	p.run(batch, &c.table, unsafe.Add(arena, 8*width))
	for i, match := range p.matches[:len(batch)] {
		if kept := (*int64)(unsafe.Add(arena, int(match)*8)); match != 0 && adds {
			if sum := *kept + words[i]; (sum < *kept) == (words[i] < 0) {
				*kept = sum
				continue
			}
		} else if match != 0 && c.layout.Fold(unsafe.Slice(kept, width), words[i*width:][:width]) {
			continue
		}
		c.insert(batch[i], words[i*width:][:width], p.tags[i])
	}
}

// insert folds a record into its match, or else stores it.
func (c *Collector) insert(record []byte, words []int64, tag uint64) {
	slot := c.table.search(c.slab, c.width, record, tag)
	if *slot == 0 {
		c.table.count++
	} else if c.layout.Fold(memory.As[int64](c.slab)[uint32(*slot):][:c.width], words) {
		return
	}
	// A match that is full stays a record of its own, and the new one takes its slot.
	*slot = tag | uint64(c.box(record, words)/8)
}

// search returns the slot of key, or else the empty one for it.
func (t *table) search(arena []byte, width int, key []byte, tag uint64) *uint64 {
	shift, mask := t.geometry()
	for at := tag >> shift; ; at = (at + 1) & mask {
		if slot := &t.slots[at]; *slot == 0 || *slot&tagMask == tag && bytes.Equal(boxedKey(arena, width, uint32(*slot)), key) {
			return slot
		}
	}
}

func boxedKey(arena []byte, width int, entry uint32) []byte {
	stored := arena[8*(int(entry)+width):]
	return stored[4 : 4+binary.NativeEndian.Uint32(stored)]
}
