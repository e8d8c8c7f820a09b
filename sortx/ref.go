// Package sortx orders records, which are byte strings compared as plain bytes.
//
// It sorts references, never the records themselves: [Distribute] deals them
// into buckets between sampled splitters, and each bucket is radix sorted within
// the cache on a few key bytes kept beside each reference. [Merger] merges
// sorted sources. Any other order is had by encoding it into a record's first
// bytes, with [AppendText], [AppendNumber] and their kin.
package sortx

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Ref is a record's address and length in one word: 48 bits of address, 15 of
// length, and a mark that is the owner's to use.
//
// The garbage collector does not see through a Ref, which spares it from
// scanning millions of them. So the record must lie outside the Go heap, and
// have Padding readable bytes after it.
type Ref uint64

const (
	// Padding is how far a prefix load may read past a record's end.
	Padding = 8
	// LongRecord is the length from which a record must have its length in the
	// four bytes before it, in the machine's byte order.
	LongRecord = 1<<15 - 1
)

// RefTo refers to record, unmarked.
func RefTo(record []byte) Ref {
	return Ref(uintptr(unsafe.Pointer(unsafe.SliceData(record))))<<16 | Ref(min(len(record), LongRecord))<<1
}

// Mark returns r with its mark set.
func (r Ref) Mark() Ref { return r | 1 }

// Marked reports whether r came from Mark.
func (r Ref) Marked() bool { return r&1 != 0 }

// Pointer is the address of the record's first byte.
func (r Ref) Pointer() unsafe.Pointer { return unsafe.Add(nil, r>>16) }

// Len is the record's length.
func (r Ref) Len() int {
	if n := int(uint16(r) >> 1); n < LongRecord {
		return n
	}
	return int(*(*uint32)(unsafe.Add(nil, r>>16-4)))
}

// Bytes is the record.
func (r Ref) Bytes() []byte {
	// A slice of an array spares the overflow checks of unsafe.Slice.
	n := r.Len()
	return (*[1 << 40]byte)(r.Pointer())[:n:n]
}

// Prefetch asks the processor for the bytes from..to of each record, as far as it goes. It never faults.
func Prefetch(refs []Ref, from, to int) {
	prefetch(unsafe.SliceData(refs), len(refs), unsafe.Sizeof(Ref(0)), from, to)
}

// An item is a Ref with the part of its record that is being sorted on.
type item struct {
	prefix uint64
	ref    Ref
}

// A prefix holds prefixBytes of a record from some depth on, zero-padded, and in
// its low byte how many bytes were left there, counting no further than goesOn.
// Prefixes order as their records do, and equal ones below goesOn mean equal records.
const (
	prefixBytes = 7
	goesOn      = 8
)

func pack(word uint64, left int) uint64 {
	n := uint64(min(left, goesOn))
	return word&prefixMasks[n&15] | n
}

var prefixMasks = [16]uint64{0, 0xff << 56, 0xffff << 48, 0xffffff << 40, 0xffffffff << 32, 0xffffffffff << 24, 0xffffffffffff << 16, 0xffffffffffffff << 8, 0xffffffffffffff << 8}

func (r Ref) prefix(depth int) uint64 {
	// The min matters only if a mapped file is rewritten under us.
	n := r.Len()
	depth = min(depth, n)
	return pack(binary.BigEndian.Uint64((*[8]byte)(unsafe.Add(nil, int(r>>16)+depth))[:]), n-depth)
}

// prefixOf is prefix for bytes that may have no padding.
func prefixOf(rest []byte) uint64 {
	if cap(rest) >= 8 {
		return pack(binary.BigEndian.Uint64(rest[:8]), len(rest))
	}
	var padded [8]byte
	copy(padded[:], rest)
	return pack(binary.BigEndian.Uint64(padded[:]), len(rest))
}

// CommonPrefix counts the leading bytes that a and b share.
func CommonPrefix(a, b []byte) int {
	n, i := min(len(a), len(b)), 0
	for ; i+8 <= n; i += 8 {
		if diff := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); diff != 0 {
			return i + bits.TrailingZeros64(diff)/8
		}
	}
	for i < n && a[i] == b[i] {
		i++
	}
	return i
}

// below is 1 if a < b and 0 otherwise, without a branch to mispredict.
func below(a, b uint64) uint64 {
	_, borrow := bits.Sub64(a, b, 0)
	return borrow
}

// addBelow is sum + below(a, b), in two instructions.
func addBelow(sum, a, b uint64) uint64 {
	_, borrow := bits.Sub64(a, b, 0)
	sum, _ = bits.Add64(sum, 0, borrow)
	return sum
}
