package sortx

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A key is a value encoded so that plain byte order is the value's order.
// Every Append function in this package appends one key, and every key holds
// 0x00 as its last byte and nowhere else. So no key is a prefix of another:
// keys can be strung together, inverted for a descending order, and skipped
// without being decoded.
//
//	text ""        00
//	text "a"       61 00
//	text "a\x00"   61 01 01 00
//	text "ab"      61 62 00
const (
	keyEnd    = 0x00
	keyEscape = 0x01 // 0x00 is written 01 01, and 0x01 is written 01 02
)

// AppendText appends a key that orders text by its bytes. The text may already
// stand in dst's spare capacity, where the key is to go.
func AppendText(dst, text []byte) []byte {
	if !needsEscape(text) {
		return append(append(dst, text...), keyEnd)
	}
	size := len(text) + bytes.Count(text, []byte{keyEnd}) + bytes.Count(text, []byte{keyEscape})
	at := len(dst) + size
	dst = slices.Grow(dst, size+1)[:at+1]
	dst[at] = keyEnd
	// From the back, so that no byte of text is overwritten before it is read.
	for _, c := range slices.Backward(text) {
		if c <= keyEscape {
			at -= 2
			dst[at], dst[at+1] = keyEscape, c+1
		} else {
			at--
			dst[at] = c
		}
	}
	return dst
}

// needsEscape reports whether text holds 0x00 or 0x01.
func needsEscape(text []byte) bool {
	if len(text) < 8 {
		for _, c := range text {
			if c <= keyEscape {
				return true
			}
		}
		return false
	}
	// Only a byte below 2 gains a top bit when 2 is taken from it.
	const twos, tops = 0x0202020202020202, 0x8080808080808080
	w := binary.LittleEndian.Uint64(text[len(text)-8:])
	found := (w - twos) &^ w
	for ; len(text) > 8; text = text[8:] {
		w = binary.LittleEndian.Uint64(text)
		found |= (w - twos) &^ w
	}
	return found&tops != 0
}

// DecodeText appends to dst the text that AppendText encoded at the start of
// key. Whatever follows that key is ignored.
func DecodeText(dst, key []byte, reversed bool) []byte {
	start := len(dst)
	dst = append(dst, key[:max(KeyLen(key, reversed)-1, 0)]...)
	text := dst[start:]
	if reversed {
		Reverse(text)
	}
	n := bytes.IndexByte(text, keyEscape)
	if n < 0 {
		return dst
	}
	for i := n; i < len(text); i++ {
		c := text[i]
		if c == keyEscape && i+1 < len(text) {
			i++
			c = text[i] - 1
		}
		text[n] = c
		n++
	}
	return dst[:start+n]
}

// Reverse inverts a key in place, so that it sorts in the opposite order.
// The result holds 0xFF as its last byte and nowhere else.
func Reverse(key []byte) {
	for ; len(key) >= 8; key = key[8:] {
		binary.LittleEndian.PutUint64(key, ^binary.LittleEndian.Uint64(key))
	}
	for i, c := range key {
		key[i] = ^c
	}
}

// KeyLen returns the length of the key that starts record, its last byte
// included, or 0 if record holds no whole key.
func KeyLen(record []byte, reversed bool) int {
	end := byte(keyEnd)
	if reversed {
		end = ^end
	}
	return bytes.IndexByte(record, end) + 1
}

// PlainText returns the text of one whole key in place, if it needs no decoding.
func PlainText(key []byte) (text []byte, ok bool) {
	end := len(key) - 1
	return key[:end:end], bytes.IndexByte(key, keyEscape) < 0
}
