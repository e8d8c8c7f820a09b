package hadoop

import (
	"io"

	"millrace/engine/hadoop/pairs"
)

// outletBatch is written while it is still in the second-level cache.
const outletBatch = 256 << 10

// outlet is where pairs go. It belongs to one goroutine at a time, which
// flushes it after each block of input.
type outlet struct {
	emit  pairs.Func
	flush func() error
}

// writeTo returns an outlet that encodes pairs and writes them to w.
func writeTo(w io.Writer, encode pairs.Encoder) *outlet {
	var buffer []byte
	flush := func() (err error) {
		if len(buffer) > 0 {
			_, err = w.Write(buffer)
		}
		buffer = buffer[:0]
		return err
	}
	return &outlet{flush: flush, emit: func(key, value []byte) error {
		if size := len(key) + len(value); len(buffer)+size >= outletBatch {
			if err := flush(); err != nil {
				return err
			}
			if size >= outletBatch {
				return encode.Write(w, key, value)
			}
		}
		buffer = encode.Append(buffer, key, value)
		return nil
	}}
}
