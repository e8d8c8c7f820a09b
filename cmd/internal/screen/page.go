package screen

import (
	"io"
	"strings"
)

const (
	bold   = "\x1b[1m"
	red    = "\x1b[1;31m"
	green  = "\x1b[1;32m"
	yellow = "\x1b[33m"

	widestPage = 100 // longer lines of prose are hard to read
	labelRoom  = 12  // for a row's label and the gap after it
)

// A page collects text that is wrapped to a window.
type page struct {
	Chart
	text strings.Builder
}

func newPage(c Chart) *page {
	c.Width = min(c.Width, widestPage)
	return &page{Chart: c}
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *page) gap() { p.text.WriteByte('\n') }

func (p *page) paint(color, text string) string {
	if !p.Color || color == "" {
		return text
	}
	return color + text + plainColor
}

// line adds one line, cut short if it must be.
func (p *page) line(color, text string) {
	p.text.WriteString(p.paint(color, shorten(printable(text), p.Width)) + "\n")
}

// flow adds lead and then phrases, breaking lines only between phrases. Later lines hang under the first.
func (p *page) flow(color, lead string, phrases []string) {
	hang := columns(lead)
	p.text.WriteString(p.paint(color, lead))
	used := hang
	for i, phrase := range phrases {
		phrase = printable(phrase)
		switch {
		case i == 0:
		case used+1+columns(phrase) > p.Width:
			p.text.WriteString("\n" + strings.Repeat(" ", hang))
			used = hang
		default:
			p.text.WriteByte(' ')
			used++
		}
		p.text.WriteString(phrase)
		used += columns(phrase)
	}
	p.gap()
}

func (p *page) prose(color, lead, text string) { p.flow(color, lead, strings.Split(text, " ")) }

// row adds a label and a list of facts.
func (p *page) row(label string, facts ...string) {
	var phrases []string
	for i, fact := range facts {
		if i < len(facts)-1 {
			fact += ","
		}
		if len("  ")+labelRoom+columns(fact) > p.Width {
			phrases = append(phrases, strings.Split(fact, " ")...)
		} else {
			phrases = append(phrases, fact)
		}
	}
	p.flow("", "  "+label+strings.Repeat(" ", labelRoom-len(label)), phrases)
}

// bars adds a chart, indented.
func (p *page) bars(indent string, bars []Bar) {
	var drawn strings.Builder
	_ = Chart{Width: p.Width - len(indent), Color: p.Color}.Draw(&drawn, bars) // a Builder cannot fail
	for line := range strings.Lines(drawn.String()) {
		p.text.WriteString(indent + line)
	}
}
