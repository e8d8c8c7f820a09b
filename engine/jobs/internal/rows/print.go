package rows

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"millrace/engine/decimal"
)

// Sink is where rows go. An engine.Sink is one.
type Sink interface {
	Buffer() []byte
	Commit(buffer []byte) error
}

// A format is one choice of -O.
type format struct {
	// countFirst puts the numbers before the key, as uniq -c does.
	countFirst, header, named      bool
	start, separator, end, noValue string
	quotes                         func(text []byte) (before, after string)
	escape                         escaper
}

func formatNamed(name string) (f format, ok bool) {
	switch name {
	case "", "uniq":
		return format{countFirst: true, separator: " ", end: "\n", noValue: "-", escape: appendOneLine}, true
	case "tsv":
		return format{header: true, separator: "\t", end: "\n", escape: appendTSV}, true
	case "csv":
		return format{header: true, separator: ",", end: "\n", quotes: openCSV, escape: appendCSV}, true
	case "json":
		quotes := func([]byte) (string, string) { return `"`, `"` }
		return format{named: true, start: "{", separator: ",", end: "}\n", noValue: "null", quotes: quotes, escape: appendJSON}, true
	}
	return f, false
}

// IsFormat reports whether a Printer knows name.
func IsFormat(name string) bool {
	_, ok := formatNamed(name)
	return ok
}

// A Printer writes rows. It belongs to one goroutine.
type Printer struct {
	*Layout
	format
	// forScreen, if set, makes text safe on a terminal.
	forScreen func(dst, text []byte) []byte
	// verbatim says that a row is a count and a key that is text on one line.
	verbatim bool
	names    [][]byte // of the keys, the count and the values

	parts         [][]byte
	text, escaped []byte

	sink   Sink
	buffer []byte
	cells  int // of this row so far
	err    error
}

// NewPrinter returns a Printer of a format. oneLine promises that no key has a line break.
func (l *Layout) NewPrinter(name string, forScreen func(dst, text []byte) []byte, oneLine bool) *Printer {
	p := &Printer{Layout: l, forScreen: forScreen, parts: make([][]byte, len(l.Keys))}
	p.format, _ = formatNamed(name)
	p.verbatim = oneLine && p.countFirst && forScreen == nil && len(l.Keys) == 1 && l.Keys[0].Kind == nil && len(l.Values) == 0
	numbers := []string{"count"}
	for _, value := range l.Values {
		numbers = append(numbers, value.Name)
	}
	for _, key := range l.Keys {
		if p.named && slices.Contains(numbers, key.Name) {
			key.Name = "key." + key.Name // a reader would keep only one of two equal names
		}
		p.names = append(p.names, []byte(key.Name))
	}
	for _, name := range numbers {
		p.names = append(p.names, []byte(name))
	}
	return p
}

// NewFieldPrinter returns a Printer of records' fields, which have no count.
func (l *Layout) NewFieldPrinter(name string, forScreen func(dst, text []byte) []byte) *Printer {
	p := &Printer{Layout: l, forScreen: forScreen}
	p.format, _ = formatNamed(name)
	for _, key := range l.Keys {
		p.names = append(p.names, []byte(key.Name))
	}
	return p
}

// PrintFields prints a value for each of the Keys.
func (p *Printer) PrintFields(parts [][]byte, sink Sink) error {
	p.begin(sink)
	p.printParts(parts)
	return p.finish()
}

// Header prints the line above the rows, if the format has one.
func (p *Printer) Header(sink Sink) error {
	if !p.header {
		return nil
	}
	p.begin(sink)
	for _, name := range p.names {
		p.cell(name, true)
	}
	return p.finish()
}

// Print prints a row.
func (p *Printer) Print(r *Row, sink Sink) error {
	if p.verbatim && len(r.Key) < longText && string(r.Key) != missingKey {
		return sink.Commit(append(append(append(decimal.AppendCount(sink.Buffer(), r.Count), ' '), r.Key...), '\n'))
	}
	if p.begin(sink); !p.countFirst {
		p.printKey(r)
	}
	if p.cell([]byte{}, false); p.countFirst {
		p.buffer = decimal.AppendCount(p.buffer, r.Count)
	} else {
		p.buffer = strconv.AppendInt(p.buffer, r.Count, 10)
	}
	cells := r.Cells
	for i := range p.Values {
		var text []byte
		text, cells = NextCell(cells)
		p.cell(text, !p.Values[i].IsNumber())
	}
	if p.countFirst {
		p.printKey(r)
	}
	return p.finish()
}

func (p *Printer) printKey(r *Row) {
	if len(p.parts) == 0 {
		return
	}
	p.SplitKey(p.parts, r.Key)
	p.printParts(p.parts)
	clear(p.parts) // or they would keep a long key alive
}

func (p *Printer) printParts(parts [][]byte) {
	for i, part := range parts {
		if kind := p.Keys[i].Kind; kind != nil && part != nil {
			p.text = kind.AppendText(p.text[:0], part)
			part = p.text
		}
		p.cell(part, true)
	}
}

func (p *Printer) begin(sink Sink) {
	p.sink, p.buffer, p.cells = sink, append(sink.Buffer(), p.start...), 0
}

func (p *Printer) finish() error { return cmp.Or(p.err, p.sink.Commit(append(p.buffer, p.end...))) }

func (p *Printer) cell(text []byte, isText bool) {
	if p.cells > 0 {
		p.buffer = append(p.buffer, p.separator...)
	}
	if p.named {
		p.quoted(p.names[p.cells])
		p.buffer = append(p.buffer, ':')
	}
	switch p.cells++; {
	case text == nil:
		p.buffer = append(p.buffer, p.noValue...)
	case isText:
		p.quoted(text)
	default:
		p.buffer = append(p.buffer, text...)
	}
}

// longText is the length of the slices in which a text is written, since it may be a
// quarter of the memory and is not to be copied again.
const longText = 16 << 10

func (p *Printer) quoted(text []byte) {
	var before, after string
	if p.quotes != nil {
		before, after = p.quotes(text)
	}
	for p.buffer = append(p.buffer, before...); len(text) > longText; {
		size := longText
		for back := range utf8.UTFMax {
			if utf8.RuneStart(text[longText-back]) {
				size -= back
				break
			}
		}
		p.appendText(text[:size])
		p.err = cmp.Or(p.err, p.sink.Commit(p.buffer))
		if p.buffer, text = p.sink.Buffer(), text[size:]; p.err != nil {
			return
		}
	}
	p.appendText(text)
	p.buffer = append(p.buffer, after...)
}

func (p *Printer) appendText(text []byte) {
	if p.forScreen == nil {
		p.buffer = p.escape(p.buffer, text)
		return
	}
	p.escaped = p.escape(p.escaped[:0], text)
	p.buffer = p.forScreen(p.buffer, p.escaped)
}
