package shuffle

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"millrace/engine/internal/memory"
)

// Dictionary keeps some words for each different key, in the table and the boxes that
// a Collector folds with. A key's entry is the index of its first word in Words. It
// belongs to one goroutine, which must Close it.
type Dictionary struct {
	// Words is valid until the next Find.
	Words []int64

	width int
	arena []byte
	top   int
	table table
	probe probe
}

// NewDictionary returns a Dictionary whose keys have width words each.
func NewDictionary(width int) *Dictionary { return &Dictionary{width: width, top: 8} }

// Len is the number of keys.
func (d *Dictionary) Len() int { return d.table.count }

// End is past every entry. Those of later keys are greater.
func (d *Dictionary) End() int { return d.top / 8 }

// Size is the memory that it takes, and that its table would need to grow.
func (d *Dictionary) Size() int { return d.top + 3*d.table.size() }

// Find sets the entry of each key, and gives a new one words that are all 0.
func (d *Dictionary) Find(keys [][]byte, entries []uint32) error {
	for len(keys) > 0 {
		batch := keys[:min(len(keys), BatchSize)]
		if err := d.table.makeRoom(len(batch)); err != nil {
			return err
		}
		if err := d.makeRoom(0); err != nil {
			return err
		}
		d.probe.run(batch, &d.table, unsafe.Pointer(&d.Words[d.width]))
		for i, entry := range d.probe.matches[:len(batch)] {
			if entry == 0 {
				if err := d.makeRoom(len(batch[i])); err != nil {
					return err
				}
				entry = d.insert(batch[i], d.probe.tags[i])
			}
			entries[i] = entry
		}
		keys, entries = keys[len(batch):], entries[len(batch):]
	}
	return nil
}

// Look sets each key's hash, in the high half of a tag, and its entry or 0. It is quick, since it
// overlooks a few keys that are there. The Dictionary must not be empty.
func (d *Dictionary) Look(keys [][]byte, entries []uint32, tags []uint64) {
	for from := 0; from < len(keys); from += BatchSize {
		batch := keys[from:min(from+BatchSize, len(keys))]
		d.probe.run(batch, &d.table, unsafe.Pointer(&d.Words[d.width]))
		copy(tags[from:], d.probe.tags[:len(batch)])
		for i, entry := range d.probe.matches[:len(batch)] {
			if len(batch[i]) > shortRecord {
				entry = uint32(*d.table.search(d.arena, d.width, batch[i], d.probe.tags[i]))
			}
			entries[from+i] = entry
		}
	}
}

// makeRoom moves to a larger arena if need be. Entries are offsets, and so stay valid.
func (d *Dictionary) makeRoom(size int) error {
	need := d.top + 8*d.width + 12 + size + 2*shortRecord
	if need <= len(d.arena) {
		return nil
	}
	arena, err := memory.Grow(d.arena, d.top, need)
	if err == nil {
		d.arena, d.Words = arena, memory.As[int64](arena)
	}
	return err
}

func (d *Dictionary) insert(key []byte, tag uint64) uint32 {
	slot := d.table.search(d.arena, d.width, key, tag)
	if *slot != 0 {
		return uint32(*slot)
	}
	entry, box := uint32(d.top/8), d.arena[d.top:]
	clear(box[:8*d.width])
	binary.NativeEndian.PutUint32(box[8*d.width:], uint32(len(key)))
	d.top += align(8*d.width + 4 + copy(box[8*d.width+4:], key))
	*slot = tag | uint64(entry)
	d.table.count++
	return entry
}

// KeySize is the length of an entry's key.
func (d *Dictionary) KeySize(entry uint32) int {
	return int(binary.NativeEndian.Uint32(d.arena[8*(int(entry)+d.width):]))
}

// Key returns an entry's key, which is valid until the next Find. 64 bytes from its start are readable.
func (d *Dictionary) Key(entry uint32) []byte { return boxedKey(d.arena, d.width, entry) }

// Entries yields them all, in order of first sight.
func (d *Dictionary) Entries() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for at := 8; at < d.top && yield(uint32(at/8)); {
			at += align(8*d.width + 4 + len(d.Key(uint32(at/8))))
		}
	}
}

// Reset forgets every key, and keeps the memory.
func (d *Dictionary) Reset() {
	memory.Poison(d.arena[:min(d.top, len(d.arena))])
	d.table.reset()
	d.top = 8
}

// Close frees the memory, and leaves the Dictionary empty.
func (d *Dictionary) Close() {
	d.table.free()
	memory.Unmap(d.arena)
	d.arena, d.Words, d.top = nil, nil, 8
}
