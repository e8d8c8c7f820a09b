package typedbytes

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"math"
	"slices"
	"strconv"

	"millrace/engine/hadoop/java"
)

// AppendText appends value, which Len has found whole, as Java prints it.
func AppendText(dst, value []byte) []byte {
	body := value[1:]
	switch value[0] {
	case byteCode:
		return strconv.AppendInt(dst, int64(int8(body[0])), 10)
	case boolCode:
		return strconv.AppendBool(dst, body[0] != 0)
	case intCode:
		return strconv.AppendInt(dst, int64(int32(binary.BigEndian.Uint32(body))), 10)
	case longCode:
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(body)), 10)
	case floatCode:
		return java.AppendFloat(dst, float64(math.Float32frombits(binary.BigEndian.Uint32(body))), 32)
	case doubleCode:
		return java.AppendFloat(dst, math.Float64frombits(binary.BigEndian.Uint64(body)), 64)
	case String:
		return append(dst, value[header:]...)
	case vector, list:
		dst = append(dst, '[')
		separator := ""
		for item := range items(value) {
			dst, separator = AppendText(append(dst, separator...), item), ", "
		}
		return append(dst, ']')
	case mapCode:
		dst = append(dst, '{')
		separator := ""
		for _, e := range entries(value) {
			dst, separator = AppendText(append(dst, separator...), e.key), ", "
			dst = AppendText(append(dst, '='), e.value)
		}
		return append(dst, '}')
	}
	return hex.AppendEncode(dst, value[header:])
}

// items yields what a vector, list or map holds.
func items(container []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		rest := container[1 : len(container)-1]
		if container[0] != list {
			rest = container[header:]
		}
		for len(rest) > 0 {
			n, _ := Len(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

type entry struct {
	key, value []byte
	hash       int32
}

// entries returns a map's entries in the order of the java.util.HashMap that
// Hadoop prints: by bucket, then by arrival.
func entries(container []byte) []entry {
	var all []entry
	index := map[string]int{}
	for pair := range slices.Chunk(slices.Collect(items(container)), 2) {
		if i, seen := index[string(pair[0])]; seen {
			all[i].value = pair[1]
			continue
		}
		index[string(pair[0])] = len(all)
		all = append(all, entry{pair[0], pair[1], hashCode(pair[0])})
	}
	buckets := 16
	for len(all) > buckets/4*3 {
		buckets *= 2
	}
	bucket := func(e entry) uint32 { return (uint32(e.hash) ^ uint32(e.hash)>>16) & uint32(buckets-1) }
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Compare(bucket(a), bucket(b)) })
	return all
}

// hashCode is the hash of the Java object that value stands for.
func hashCode(value []byte) int32 {
	body := value[1:]
	switch value[0] {
	case byteCode:
		return int32(int8(body[0]))
	case boolCode:
		if body[0] != 0 {
			return 1231
		}
		return 1237
	case intCode, floatCode:
		return int32(binary.BigEndian.Uint32(body))
	case longCode, doubleCode:
		return int32(binary.BigEndian.Uint32(body) ^ binary.BigEndian.Uint32(body[4:]))
	case String:
		return java.HashString(value[header:])
	case vector, list:
		h := int32(1)
		for item := range items(value) {
			h = 31*h + hashCode(item)
		}
		return h
	case mapCode:
		var h int32
		for _, e := range entries(value) {
			h += e.hash ^ hashCode(e.value)
		}
		return h
	}
	return java.HashBytes(1, value[header:])
}
