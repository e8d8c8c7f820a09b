package input

import (
	"bufio"
	"io"

	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// xzStreams notices a file that ends at or inside a block's header, which the
// library takes for a proper end. It shows the library zeros after the file: past
// a whole stream they are legal padding, and anywhere else they are an error.
type xzStreams struct {
	packed zeroPadded
	r      *xz.Reader
}

// xzPadding is a multiple of four, and longer than any block header.
const xzPadding = 2048

func newXzStreams(packed *bufio.Reader) (x *xzStreams, err error) {
	x = &xzStreams{packed: zeroPadded{r: packed}}
	// Each block asks for the dictionary that it needs.
	x.r, err = xz.ReaderConfig{DictCap: lzma.MinDictCap}.NewReader(&x.packed)
	if x.packed.zeros > 0 {
		err = io.ErrUnexpectedEOF
	}
	return x, err
}

func (x *xzStreams) Read(p []byte) (int, error) {
	n, err := x.r.Read(p)
	// After a whole stream, one Read runs through all of the padding.
	if x.packed.zeros > 0 && err != io.EOF {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

type zeroPadded struct {
	r     *bufio.Reader
	zeros int // given so far
}

func (z *zeroPadded) Read(p []byte) (int, error) {
	if z.zeros == 0 {
		if n, err := z.r.Read(p); err != io.EOF {
			return n, err
		}
	}
	if z.zeros == xzPadding {
		return 0, io.EOF
	}
	n := min(len(p), xzPadding-z.zeros)
	clear(p[:n])
	z.zeros += n
	return n, nil
}
