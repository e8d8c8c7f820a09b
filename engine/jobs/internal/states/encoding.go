package states

import (
	"encoding/binary"
	"slices"

	"millrace/engine/decimal"
)

// A number in a record is its scale and its units, or largeNumber and its text.
const noNumber, largeNumber = 255, 254

func appendNumber(dst []byte, n decimal.Number) []byte {
	if small, fits := n.Small(); fits {
		return binary.AppendVarint(append(dst, small.Scale), small.Units)
	}
	return appendText(append(dst, largeNumber), n.Append(nil))
}

func appendText(dst, text []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// appendValues writes their count, the least, and each one's distance from it in as few
// bytes as the farthest needs.
func appendValues(dst []byte, values []int64, least, most int64) []byte {
	if dst = binary.AppendUvarint(dst, uint64(len(values))); len(values) == 0 {
		return dst
	}
	dst = binary.AppendVarint(binary.AppendVarint(dst, least), most)
	width, at := widthOf(least, most), len(dst)
	dst = slices.Grow(dst, width*len(values)+8)
	if room := dst[:cap(dst)]; width > 0 {
		for i, value := range values {
			binary.LittleEndian.PutUint64(room[at+i*width:], uint64(value-least))
		}
	}
	return dst[:at+width*len(values)]
}

func widthOf(least, most int64) (bytes int) {
	for distance := most - least; distance > 0; distance >>= 8 {
		bytes++
	}
	return bytes
}

// A reader takes a record apart.
type reader []byte

func (r *reader) bytes(n int) (taken []byte) {
	taken, *r = (*r)[:n], (*r)[n:]
	return taken
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

func (r *reader) count() int64 {
	n, size := binary.Uvarint(*r)
	*r = (*r)[size:]
	return int64(n)
}

func (r *reader) signed() int64 {
	n, size := binary.Varint(*r)
	*r = (*r)[size:]
	return n
}

func (r *reader) text() []byte { return r.bytes(int(r.count())) }

func (r *reader) number() (_ decimal.Number, ok bool) {
	switch scale := r.byte(); scale {
	case noNumber:
		return decimal.Number{}, false
	case largeNumber:
		return decimal.ParseNumber(r.text())
	default:
		return decimal.Small{Units: r.signed(), Scale: scale}.Number(), true
	}
}

// packedValues is what appendValues wrote.
type packedValues struct {
	count, least, most int64
	distances          []byte
}

func (r *reader) values() (v packedValues) {
	if v.count = r.count(); v.count > 0 {
		v.least, v.most = r.signed(), r.signed()
		v.distances = r.bytes(widthOf(v.least, v.most) * int(v.count))
	}
	return v
}

func (v *packedValues) appendTo(dst []int64) []int64 {
	width := widthOf(v.least, v.most)
	mask := ^uint64(0) >> (64 - 8*width)
	at, least, rest := len(dst), v.least, v.distances
	dst = slices.Grow(dst, int(v.count))[:at+int(v.count)]
	for ; len(rest) >= 8; at, rest = at+1, rest[width:] {
		dst[at] = least + int64(binary.LittleEndian.Uint64(rest)&mask)
	}
	var last uint64
	for i, b := range rest {
		last |= uint64(b) << (8 * i)
	}
	for ; at < len(dst); at, last = at+1, last>>(8*width) {
		dst[at] = least + int64(last&mask)
	}
	return dst
}
