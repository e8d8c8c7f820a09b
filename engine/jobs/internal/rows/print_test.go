package rows

import (
	"bytes"
	"strconv"
	"testing"
)

func TestPlainTextNeedsNoEscapes(t *testing.T) {
	screen := func(dst, text []byte) []byte {
		for _, c := range text {
			if c < ' ' || c > '~' {
				dst = strconv.AppendInt(append(dst, '#'), int64(c), 16)
			} else {
				dst = append(dst, c)
			}
		}
		return dst
	}
	for _, name := range []string{"uniq", "tsv", "csv", "json"} {
		for _, forScreen := range []func(dst, text []byte) []byte{nil, screen} {
			p := (&Layout{Keys: []KeyColumn{{Name: "a"}}}).NewFieldPrinter(name, forScreen)
			for size := range 10 {
				for i := range 256 * size {
					text := []byte("x=1+x-x@xx"[:size])
					text[i/256] = byte(i)
					p.buffer, p.cells = nil, 0
					p.cell(text, true)
					got := p.buffer
					p.buffer = []byte(p.leads[0])
					if p.quoted(text); !bytes.Equal(got, p.buffer) {
						t.Fatalf("%s: %q became %q, not %q", name, text, got, p.buffer)
					}
				}
			}
		}
	}
}
