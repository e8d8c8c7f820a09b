package fields

import (
	"bytes"
	"errors"
)

var (
	errNoPair    = errors.New("has no key=value pair")
	errOpenQuote = errors.New("has a quote that is not closed")
)

type logfmt []string

// NewLogfmt returns a Parser for lines of key=value pairs. A value may be
// quoted, with JSON's escapes; a bare key has an empty value; and of two equal
// keys the last counts.
func NewLogfmt(refs []Ref) Parser {
	names := make(logfmt, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name()
	}
	return names
}

func (l logfmt) Parse(line []byte, row *Row) error {
	return eachPair(line, func(key, value []byte, quoted bool) {
		for i, name := range l {
			if name != string(key) {
				continue
			}
			if row.Values[i] = value; quoted && bytes.IndexByte(value, '\\') >= 0 {
				row.Values[i] = row.unescape(value)
			}
		}
	})
}

func (logfmt) Names(line []byte) (names []string) {
	_ = eachPair(line, func(key, _ []byte, _ bool) { // a broken line still has the names before the break
		if len(key) > 0 && len(names) <= mostNames {
			names = append(names, string(key))
		}
	})
	return names
}

func eachPair(line []byte, visit func(key, value []byte, quoted bool)) error {
	err := errNoPair
	for at := skipBlanks(line, 0); at < len(line); at = skipBlanks(line, at) {
		start := at
		for at < len(line) && line[at] != '=' && !isBlank(line[at]) && line[start] != '"' {
			at++
		}
		key := line[start:at]
		if at < len(line) && line[at] == '=' {
			if at++; len(key) > 0 {
				err = nil
			}
		}
		if at == len(line) || line[at] != '"' {
			start, at = at, skipWord(line, at)
			visit(key, line[start:at], false)
			continue
		}
		value, rest, closed := cutQuoted(line[at:])
		if !closed {
			return errOpenQuote
		}
		visit(key, value, true)
		at = len(line) - len(rest)
	}
	return err
}
