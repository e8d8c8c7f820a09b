package rows

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"

	"millrace/engine/decimal"
	"millrace/sortx"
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
	// marks are the printable characters that need quotes or escapes, and leaders those that
	// do so at the start. Text without them stands between two of quote.
	marks, leaders, quote string
}

func formatNamed(name string) (f format, ok bool) {
	switch name {
	case "", "uniq":
		return format{countFirst: true, separator: " ", end: "\n", noValue: "-", escape: appendOneLine}, true
	case "tsv":
		return format{header: true, separator: "\t", end: "\n", escape: appendTSV, marks: `\`}, true
	case "csv":
		return format{header: true, separator: ",", end: "\n", quotes: openCSV, escape: appendCSV, marks: `,;"`, leaders: " =+-@"}, true
	case "json":
		quotes := func([]byte) (string, string) { return `"`, `"` }
		return format{named: true, start: "{", separator: ",", end: "}\n", noValue: "null", quotes: quotes, escape: appendJSON, marks: `\"`, quote: `"`}, true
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
	// joined says that a key of several parts is printed as it is held.
	joined bool
	names  [][]byte // of the keys, the count and the values
	// leads are what goes before each cell.
	leads []string
	// special flags the bytes that text cannot have, or start with, and still be printed as it is.
	special [256]uint8

	parts         [][]byte
	text, escaped []byte

	sink   Sink
	buffer []byte
	cells  int // of this row so far
	err    error
}

// NewPrinter returns a Printer of a format. oneLine promises that no key has a line break.
func (l *Layout) NewPrinter(name string, forScreen func(dst, text []byte) []byte, oneLine bool) *Printer {
	p := l.newPrinter(name, forScreen)
	isText := p.countFirst && !slices.ContainsFunc(l.Keys, func(key KeyColumn) bool { return key.Kind != nil })
	p.verbatim, p.joined = isText && oneLine && forScreen == nil && len(l.Keys) == 1 && len(l.Values) == 0, isText && len(l.Keys) > 1
	numbers := []string{"count"}
	for _, value := range l.Values {
		numbers = append(numbers, value.Name)
	}
	for _, key := range l.Keys {
		if p.named && slices.Contains(numbers, key.Name) {
			key.Name = "key." + key.Name // a reader would keep only one of two equal names
		}
		p.addColumn(key.Name)
	}
	for _, name := range numbers {
		p.addColumn(name)
	}
	return p
}

// NewFieldPrinter returns a Printer of records' fields, which have no count.
func (l *Layout) NewFieldPrinter(name string, forScreen func(dst, text []byte) []byte) *Printer {
	p := l.newPrinter(name, forScreen)
	for _, key := range l.Keys {
		p.addColumn(key.Name)
	}
	return p
}

const specialAnywhere, specialFirst = 1, 2

func (l *Layout) newPrinter(name string, forScreen func(dst, text []byte) []byte) *Printer {
	p := &Printer{Layout: l, forScreen: forScreen, parts: make([][]byte, len(l.Keys))}
	p.format, _ = formatNamed(name)
	for c := range p.special {
		if c < ' ' || c == 0x7f || c > 0x7f && (p.named || forScreen != nil) {
			p.special[c] = specialAnywhere
		}
	}
	for _, c := range p.marks {
		p.special[c] |= specialAnywhere
	}
	for _, c := range p.leaders {
		p.special[c] |= specialFirst
	}
	return p
}

func (p *Printer) addColumn(name string) {
	if p.buffer = []byte(p.separator); p.names == nil {
		p.buffer = []byte(p.start)
	}
	if p.named {
		p.buffer = append(p.buffer, p.quote...)
		p.appendText([]byte(name))
		p.buffer = append(p.buffer, p.quote+":"...)
	}
	p.names, p.leads = append(p.names, []byte(name)), append(p.leads, string(p.buffer))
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
	if p.joined {
		p.cell(textOf(r.Key[:sortx.KeyLen(r.Key, false)]), true)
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
	p.sink, p.buffer, p.cells = sink, sink.Buffer(), 0
}

func (p *Printer) finish() error { return cmp.Or(p.err, p.sink.Commit(appendShort(p.buffer, p.end))) }

func (p *Printer) cell(text []byte, isText bool) {
	buffer := appendShort(p.buffer, p.leads[p.cells])
	switch p.cells++; {
	case text == nil:
		p.buffer = append(buffer, p.noValue...)
	case !isText:
		p.buffer = append(buffer, text...)
	case p.isPlain(text):
		p.buffer = appendShort(append(appendShort(buffer, p.quote), text...), p.quote)
	default:
		p.buffer = buffer
		p.quoted(text)
	}
}

// appendShort spares a call where text has one byte or none.
func appendShort(dst []byte, text string) []byte {
	switch len(text) {
	case 0:
		return dst
	case 1:
		return append(dst, text[0])
	}
	return append(dst, text...)
}

// isPlain reports whether text is short, and needs no escapes.
func (p *Printer) isPlain(text []byte) bool {
	if len(text) == 0 || len(text) > longText {
		return len(text) == 0
	}
	special, found := &p.special, uint8(0)
	first := special[text[0]]
	for ; len(text) >= 4; text = text[4:] {
		found |= special[text[0]] | special[text[1]] | special[text[2]] | special[text[3]]
	}
	if last := len(text) - 1; last >= 0 {
		found |= special[text[0]] | special[text[last/2]] | special[text[last]]
	}
	return first|found&specialAnywhere == 0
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
