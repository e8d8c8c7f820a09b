package input

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// Codec is a file's compression.
type Codec uint8

const (
	ByMagic Codec = iota // told by the first bytes; never Zlib, whose magic is too weak
	None
	Gzip
	Zlib
	Bzip2
	Zstd
	Xz
)

func (c Codec) String() string {
	return [...]string{"unknown", "plain", "gzip", "zlib", "bzip2", "zstd", "xz"}[c]
}

// magicSize covers bzip2, whose first four bytes are text.
const magicSize = 10

func (c Codec) resolve(head []byte) Codec {
	has := func(at int, magic string) bool { return len(head) > at && bytes.HasPrefix(head[at:], []byte(magic)) }
	switch {
	case c != ByMagic:
		return c
	case has(0, "\x1f\x8b\x08") || string(head) == "\x1f\x8b":
		return Gzip
	case has(0, "\x28\xb5\x2f\xfd") || has(1, "\x2a\x4d\x18") && head[0]>>4 == 5:
		return Zstd
	case has(0, "\xfd7zXZ\x00"):
		return Xz
	case has(0, "BZh") && (has(4, "1AY&SY") || has(4, "\x17\x72\x45\x38\x50\x90")) && head[3]-'1' < 9:
		return Bzip2
	}
	return None
}

// maxWindow is the largest that `zstd --long` and xz write.
const maxWindow = 2 << 30

// decoder unpacks a stream, and says in its errors what is wrong with the file.
type decoder struct {
	codec   Codec
	threads int
	packed  *bufio.Reader
	r       io.Reader
	close   func()
}

func newDecoder(codec Codec, r io.Reader, threads int) *decoder {
	return &decoder{codec: codec, threads: threads, packed: bufio.NewReaderSize(r, 128<<10), close: func() {}}
}

func (d *decoder) Read(p []byte) (n int, err error) {
	if d.r == nil {
		if _, err := d.packed.Peek(1); err != nil {
			return 0, err
		}
		if err = d.start(); err == io.EOF {
			err = io.ErrUnexpectedEOF
		}
	}
	if err == nil {
		n, err = d.r.Read(p)
	}
	switch {
	case err == nil || err == io.EOF:
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, xz.ErrBuf):
		return n, fmt.Errorf("the %v data ends too soon: the file is truncated", d.codec)
	}
	return n, fmt.Errorf("the %v data is corrupt or unreadable: %w", d.codec, err)
}

func (d *decoder) start() (err error) {
	switch d.codec {
	case Gzip:
		members := &gzipMembers{packed: d.packed}
		d.r, err = members, members.next()
	case Zlib:
		d.r, err = zlib.NewReader(d.packed)
	case Bzip2:
		d.r = newBzip2Blocks(d.packed, d.threads)
	case Xz:
		d.r, err = xz.NewReader(d.packed, maxWindow)
	case Zstd:
		var z *zstd.Decoder
		if z, err = zstd.NewReader(d.packed, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false)); err == nil {
			d.r, d.close = z, z.Close
		}
	}
	return err
}

// gzipMembers joins members by hand, since the library cannot tell the zeros
// that tar and tape drives pad with from a truncated member.
type gzipMembers struct {
	packed *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	n, err := g.member.Read(p)
	if err == io.EOF {
		err = g.next()
	}
	return n, err
}

func (g *gzipMembers) next() error {
	for {
		b, err := g.packed.ReadByte()
		if err != nil {
			return err
		}
		if b != 0 {
			break
		}
	}
	_ = g.packed.UnreadByte() // cannot fail after ReadByte
	err := g.member.Reset(g.packed)
	g.member.Multistream(false)
	if err == io.EOF {
		return io.ErrUnexpectedEOF
	}
	return err
}
