package pipeline

import (
	"bytes"
	"fmt"

	"millrace/engine"
	"millrace/engine/decimal"
	"millrace/engine/scan"
)

// builtIn is sum, min or max over lines of key, tab and number. Its keys keep
// their tab, and so sort as the lines would.
type builtIn struct {
	engine.Aggregate
	role, name string
}

func newBuiltIn(role, name string, fold engine.Fold) *builtIn {
	withTab := func(record []byte) int { return bytes.IndexByte(record, '\t') + 1 }
	return &builtIn{engine.Aggregate{Fold: fold, KeyLen: withTab}, role, name}
}

// keyLen is the length of a line's key, which ends at its first tab.
func keyLen(line []byte) int {
	if i := bytes.IndexByte(line, '\t'); i >= 0 {
		return i
	}
	return len(line)
}

func (b *builtIn) emitLines(data []byte, out *engine.Emitter) error {
	for line := range scan.Lines(data, '\n') {
		value := bytes.IndexByte(line, '\t') + 1
		if value == 0 || !b.Emit(out, line[:value], line[value:]) {
			if err := b.emitUntidy(line, value, out); err != nil {
				return err
			}
		}
	}
	return nil
}

// emitUntidy takes a number with blanks or a CR around it, and passes over an
// empty line.
func (b *builtIn) emitUntidy(line []byte, value int, out *engine.Emitter) error {
	text := bytes.Trim(line[value:], " \r")
	if value == 0 && len(text) == 0 || value > 0 && b.Emit(out, line[:value], text) {
		return nil
	}
	problem := "its value is no number"
	if value == 0 {
		problem = "it has no tab"
	}
	return fmt.Errorf("the built-in %s %q needs lines of key, tab and number, but got %.200q: %s", b.role, b.name, line, problem)
}

func (b *builtIn) writeLines(records *engine.Records, out *engine.Sink) error {
	return b.Each(records, func(key []byte, result decimal.Number) error {
		return out.Commit(append(result.Append(append(out.Buffer(), key...)), '\n'))
	})
}
