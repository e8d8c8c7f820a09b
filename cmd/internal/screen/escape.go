// Package screen draws on a terminal, and keeps users' text from being taken
// there for anything but text.
package screen

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Escape returns text in a form that is safe to show; see AppendEscaped.
func Escape(text string) string {
	return string(AppendEscaped(nil, []byte(text)))
}

// AppendEscaped appends text with everything that a terminal would obey spelled
// out as in Go source: control characters, the marks that reorder text, and
// bytes that are not UTF-8. Tabs are harmless and stay.
func AppendEscaped(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r >= ' ' && r <= '~', r == '\t':
			dst = append(dst, text[0])
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, text[:size]...)
		}
		text = text[size:]
	}
	return dst
}
