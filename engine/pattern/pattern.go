// Package pattern matches regular expressions against log lines. The syntax and the results are
// exactly those of Go's regexp package.
package pattern

import (
	"bytes"
	"regexp"
)

// A Pattern is a compiled expression. Goroutines may share it.
type Pattern struct{ re *regexp.Regexp }

// Compile parses an expression in Go's syntax.
func Compile(expr string) (*Pattern, error) {
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}
	return &Pattern{re: re}, nil
}

// Names returns the names of the groups, as regexp's SubexpNames does: element 0 stands for the
// whole match, and a group without a name has "".
func (p *Pattern) Names() []string { return p.re.SubexpNames() }

// Close frees the memo, once every Matcher has finished.
func (p *Pattern) Close() {}

// A Matcher runs a Pattern. It belongs to one goroutine.
type Matcher struct{ re *regexp.Regexp }

// NewMatcher returns a Matcher for one goroutine.
func (p *Pattern) NewMatcher() *Matcher { return &Matcher{re: p.re} }

// Match reports whether text holds a match.
func (m *Matcher) Match(text []byte) bool { return m.re.Match(text) }

// NextLine finds the first line of data that holds a match: data[start:end] is that line without
// its LF or CRLF. start is negative if there is none.
func (m *Matcher) NextLine(data []byte) (start, end int) {
	for start < len(data) {
		line, _, _ := bytes.Cut(data[start:], []byte("\n"))
		if text := bytes.TrimSuffix(line, []byte("\r")); m.Match(text) {
			return start, start + len(text)
		}
		start += len(line) + 1
	}
	return -1, -1
}

// Groups returns the offsets of the leftmost match and its groups, as regexp's FindSubmatchIndex
// does, or nil. The next call overwrites the slice.
func (m *Matcher) Groups(text []byte) []int { return m.re.FindSubmatchIndex(text) }
