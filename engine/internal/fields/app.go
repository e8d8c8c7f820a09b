package fields

import (
	"bytes"
	"errors"
	"slices"

	"millrace/engine/internal/scan"
	"millrace/engine/internal/values"
)

// The parts of an application's record.
const (
	appTime = 1 + iota
	appLevel
	appMessage
	appTrace
	appParts
)

var (
	errNotApp  = errors.New("starts with no time or level, and has no record above it")
	errForeign = errors.New("is in another format than the lines around it")
)

func appSchema(*reading) *schema {
	s := newSchema("time", "level", "message", "trace")
	s.derive("level", inCapitals, s.named("level"))
	return s
}

// app reads records that start with a time or a level. Lines that do not belong to the one above.
type app struct {
	levelled, untimed bool
	wantsMessage      bool
	times             *values.TimeReader
	wanted            []int
	found             [appParts][]byte
}

func newApp(r *reading) *app {
	return &app{levelled: r.levelled, untimed: r.untimed, times: r.timeReader()}
}

func openApp(r *reading, _ []Ref, parts []int) (Parser, kernel) {
	a := newApp(r)
	a.wanted, a.wantsMessage = parts, slices.Contains(parts, appMessage)
	return a, a
}

func startsApp(r *reading) func([]byte) bool {
	a := newApp(r)
	return func(line []byte) bool { return a.readHead(line) || isForeign(line) }
}

// isForeign keeps another log's line from passing for part of a stack trace.
func isForeign(line []byte) bool {
	if len(line) < len("level=x") || isBlank(line[0]) {
		return string(line) == strayLine
	}
	has := func(texts ...string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(line, []byte(text)) })
	}
	if line[0] == '{' {
		return line[len(line)-1] == '}' && has(`"level":`, `"severity":`, `"time`, `"@timestamp":`, `"ts":`)
	}
	return startsWithPair(line) && has("level=", "lvl=", "msg=") || has(`] "`) && new(clf).fits(line)
}

func (a *app) Parse(record []byte, row *Row) error {
	line := firstLine(record)
	if !a.readHead(line) {
		if isForeign(line) {
			return errForeign
		}
		return errNotApp
	}
	a.finish(record, len(line), row)
	return nil
}

// finish fills the Row of a record whose first line, of that size, has just been read.
func (a *app) finish(record []byte, size int, row *Row) {
	if message := a.found[appMessage]; a.wantsMessage {
		a.found[appMessage] = message[startOfMessage(message):]
	}
	if a.found[appTrace] = nil; size < len(record) {
		a.found[appTrace] = record[size+bytes.IndexByte(record[size:], '\n')+1:]
		a.readSecondLine()
	}
	pickParts(row, a.wanted, a.found[:])
}

// readSecondLine is for java.util.logging, which has the level and the message there.
func (a *app) readSecondLine() {
	if a.found[appLevel] != nil || !a.levelled {
		return
	}
	line, rest, more := bytes.Cut(a.found[appTrace], []byte("\n"))
	if level, message, ok := bytes.Cut(withoutCR(line), []byte(": ")); ok && isLevel(level) && isCapitals(level) {
		if a.found[appLevel], a.found[appMessage], a.found[appTrace] = level, message, rest; !more {
			a.found[appTrace] = nil
		}
	}
}

// split leaves the last record of a stretch, which may go on past it, and any that is no record.
func (a *app) split(text []byte, s *Splitter) (size int) {
	// The open record has been added as its first line alone, which ends at headEnd.
	at, end, headEnd, lines := 0, 0, 0, 0
	for raw := range scan.Lines(text, '\n') {
		scan.PrefetchAfter(raw)
		line := withoutCR(raw)
		starts := a.readHead(line)
		if at == 0 && !starts {
			return 0
		}
		if at > 0 && (starts || isForeign(line)) {
			if end > headEnd {
				s.Rows--
				s.Add(text[size:end])
				a.readHead(line)
			}
			if size, s.LineCount, lines = at, s.LineCount+lines, 0; !starts || s.Rows == MaxRows {
				return size
			}
		}
		if starts || !Blank(line) {
			end = at + len(line)
		}
		if starts {
			a.finish(line, len(line), &s.row)
			s.addRow(line)
			headEnd = end
		}
		at, lines = at+len(raw)+1, lines+1
	}
	if at > 0 {
		s.Rows--
	}
	return size
}

// readHead reports whether line starts a record, and if so finds its time, level and message.
func (a *app) readHead(line []byte) bool {
	if len(line) < 4 || isBlank(line[0]) && (line[0] != ' ' || !isCapitals(line[1:2])) {
		return false
	}
	at := skipColours(line, skipBlanks(line, 0))
	var stamp, level []byte
	if size, sure := a.stampSize(line[at:]); size > 0 {
		stamp, at = line[at:at+size], at+size
		if level = glogLevel(stamp[0]); level != nil && isDigit(stamp[1]) {
			at += bytes.Index(line[at:], []byte("] ")) + 1
		} else if level, at = findLevel(line, at, a.levelled); level == nil && !sure || isDetail(level) {
			return false
		}
	} else if stamp, level, at = a.readLevelFirst(line, at); level == nil {
		return false
	}
	if len(stamp) > 0 && stamp[0] == '[' {
		stamp = bytes.TrimSuffix(stamp[1:], []byte("]"))
	}
	a.found[appTime], a.found[appLevel], a.found[appMessage] = stamp, level, line[at:]
	return true
}

// stampSize returns the length of the time that text starts with. Unless it is sure, that only
// looks like one, as 17/06/09 20:10:40 does, and --time-format has to say what it means.
func (a *app) stampSize(text []byte) (size int, sure bool) {
	if len(text) == 0 || isLetter(text[0]) && a.times.Layout == nil && !mayStartTime(text) {
		return 0, false
	}
	if size := usualStampSize(text); size > 0 && a.times.Layout == nil {
		return size, true
	}
	span, readable := a.times.Span(text)
	if readable {
		return span, a.times.Layout != nil || bytes.IndexByte(text[:span], ':') >= 0
	}
	size = likeStampSize(text)
	if size == 0 || span <= size || text[size] != ' ' || !a.times.HadClock() {
		return size, false
	}
	// The word at fault is a zone or the like. Without it the rest would pass for another time.
	for size++; size < span && isLetter(text[size]); {
		size++
	}
	for size < span && text[size]-'+' <= ':'-'+' {
		size++
	}
	return size, true
}

// likeStampSize measures digits with the punctuation of a date and a clock.
func likeStampSize(text []byte) (size int) {
	bracket := 0
	if text[0] == '[' {
		bracket = 1
	}
	digits, spaces := 0, 0
	for at := bracket; at < len(text); at++ {
		if c := text[at]; isDigit(c) {
			digits, size = digits+1, at+1
		} else if c == ' ' && spaces == 0 && digits > 0 && bytes.IndexByte(text[:at], ':') < 0 {
			spaces++
		} else if c-',' > ':'-',' || digits == 0 {
			break
		}
	}
	if digits < len("150405") {
		return 0
	}
	if bracket > 0 && size < len(text) && text[size] == ']' {
		size++
	}
	return size
}

// usualStampSize knows 2026-03-14 10:00:00,123 by its punctuation, where no zone can follow.
func usualStampSize(text []byte) int {
	size := len("2006-01-02 15:04:05")
	if len(text) < size+8 || text[4] != '-' || text[7] != '-' || text[13] != ':' || text[16] != ':' || !isDigit(text[0]) || !isDigit(text[18]) {
		return 0
	}
	if (text[size] == ',' || text[size] == '.') && isDigit(text[size+1]) {
		size = skipDigits(text, size+1)
	}
	if size+6 > len(text) || text[size] != ' ' {
		return 0
	}
	switch string(text[size+1 : size+5]) {
	case "INFO", "DEBU", "WARN", "ERRO", " INF", " WAR":
		return size
	}
	if text[size+1] == '[' || text[size+1] == '|' || text[size+1] == '-' && text[size+2] == ' ' {
		return size
	}
	return 0
}

// mayStartTime spares most words a try: a month or a weekday has three letters, and glog's severity one.
func mayStartTime(text []byte) bool {
	return len(text) > 4 && text[0] <= 'Z' && (text[3] == ' ' || text[3] == ',' || isDigit(text[1]))
}

// readLevelFirst reads "WARN [main] TIME", Ruby's "W, [TIME #1] WARN", Python's "WARNING:root:"
// and, in a file without times, "WARN: " or "[warn] ".
func (a *app) readLevelFirst(line []byte, at int) (stamp, level []byte, end int) {
	if bytes.HasPrefix(line[min(at+1, len(line)):], []byte(", [")) {
		if size, sure := a.stampSize(line[at+3:]); sure {
			level, end = findLevel(line, at+2, true)
			return line[at+3 : at+3+size], level, end
		}
	}
	level, end, bracketed := token(line, at)
	if !isLevel(level) || !bracketed && !isCapitals(level) {
		return nil, nil, 0
	}
	if name := bytes.IndexAny(line[min(end+1, len(line)):], ": "); end < len(line) && line[end] == ':' && name > 0 && line[end+1+name] == ':' {
		return nil, level, end + 1 + name
	}
	for next, groups := skipDelimiters(line, end), 0; next < len(line) && groups < 3; groups++ {
		if size, sure := a.stampSize(line[next:]); sure {
			return line[next : next+size], level, next + size
		}
		if _, next, bracketed = token(line, next); !bracketed {
			break
		}
		next = skipDelimiters(line, next)
	}
	if !a.untimed {
		return nil, nil, 0
	}
	return nil, level, end
}
