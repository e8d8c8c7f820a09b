package pairs

import (
	"encoding/binary"
	"math/bits"

	"millrace/engine/hadoop/typedbytes"
)

// Encoder appends one pair to dst. It keeps no state.
type Encoder func(dst, key, value []byte) []byte

// ToProgram returns the Encoder for a program's standard input. The separator
// and ignoreKey matter to the text format alone.
func ToProgram(format Format, shape Shape, separator string, ignoreKey bool) Encoder {
	switch {
	case format == RawFormat:
		return func(dst, key, value []byte) []byte {
			return shape.Value.appendRaw(shape.Key.appendRaw(dst, key), value)
		}
	case format == TypedFormat:
		return func(dst, key, value []byte) []byte {
			return shape.Value.appendTyped(shape.Key.appendTyped(dst, key), value)
		}
	case format == KeyOnlyFormat:
		return line(Shape{shape.Key.onTextPipe(), None}, "")
	case ignoreKey:
		return line(Shape{None, shape.Value.onTextPipe()}, "")
	}
	return bothSides(Shape{shape.Key.onTextPipe(), shape.Value.onTextPipe()}, separator)
}

// onTextPipe says that binary fields reach a program as they are, not in hex.
func (k Kind) onTextPipe() Kind {
	if k == Raw || k == Typed {
		return Text
	}
	return k
}

// ToPart returns the Encoder of TextOutputFormat.
func ToPart(shape Shape, separator string) Encoder { return line(shape, separator) }

// line leaves out a side that does not exist, together with the separator.
func line(shape Shape, separator string) Encoder {
	switch {
	case shape.Value == None:
		return func(dst, key, _ []byte) []byte { return append(shape.Key.AppendString(dst, key), '\n') }
	case shape.Key == None:
		return func(dst, _, value []byte) []byte { return append(shape.Value.AppendString(dst, value), '\n') }
	}
	return bothSides(shape, separator)
}

func bothSides(shape Shape, separator string) Encoder {
	if shape == (Shape{Text, Text}) && len(separator) == 1 { // nearly every job
		between := separator[0]
		return func(dst, key, value []byte) []byte {
			return append(append(append(append(dst, key...), between), value...), '\n')
		}
	}
	return func(dst, key, value []byte) []byte {
		dst = append(shape.Key.AppendString(dst, key), separator...)
		return append(shape.Value.AppendString(dst, value), '\n')
	}
}

// appendRaw appends a length and the Writable's own serialisation, in which
// text carries a second length.
func (k Kind) appendRaw(dst, data []byte) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if k == Text {
		dst = appendVarLength(dst, uint(len(data)))
	}
	dst = append(dst, data...)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// appendVarLength is Hadoop's variable-length integer.
func appendVarLength(dst []byte, n uint) []byte {
	if n < 0x80 {
		return append(dst, byte(n))
	}
	size := (bits.Len(n) + 7) / 8
	dst = append(dst, byte(0x90-size))
	for size--; size >= 0; size-- {
		dst = append(dst, byte(n>>(8*size)))
	}
	return dst
}

func (k Kind) appendTyped(dst, data []byte) []byte {
	switch k {
	case Text:
		return typedbytes.AppendSized(dst, typedbytes.String, data)
	case Offset:
		return typedbytes.AppendLong(dst, int64(binary.BigEndian.Uint64(data)))
	case Raw:
		return typedbytes.AppendSized(dst, typedbytes.Bytes, data)
	case None: // any other Writable travels as its class name, behind its length
		return typedbytes.AppendSized(dst, typedbytes.Writable, []byte("\x00\x00\x00\x21org.apache.hadoop.io.NullWritable"))
	}
	return append(dst, data...)
}
