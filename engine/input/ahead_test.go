package input

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"testing/iotest"
)

func TestReadingAheadKeepsTheBytesAndTheError(t *testing.T) {
	text, broken := numberedLines(0, 200_000), errors.New("broken")
	a := readAhead(io.MultiReader(iotest.HalfReader(bytes.NewReader(text)), iotest.ErrReader(broken)))
	if got, err := io.ReadAll(a); err != broken || !bytes.Equal(got, text) {
		t.Errorf("got %d of %d bytes and error %v", len(got), len(text), err)
	}
	a.close()

	source := bytes.NewReader(text)
	readAhead(source).close()
	if source.Len() == 0 {
		t.Error("closing did not stop the reading")
	}
}
