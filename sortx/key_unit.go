package sortx

// AppendHuman appends a key that orders sizes such as 900K and 1.5G the way
// "sort -h" does: by sign, then by unit, then by number. The number is read as
// by AppendNumber, and zero has no unit.
func AppendHuman(dst, text []byte) []byte {
	const noUnit = 0x80
	n, rest := readNumber(text)
	var unit byte
	if len(rest) > 0 && !n.isZero() {
		unit = unitRank[rest[0]]
	}
	if n.negative {
		unit = -unit
	}
	return n.appendKey(append(dst, noUnit+unit))
}

var unitRank = [256]byte{
	'k': 1, 'K': 1, 'M': 2, 'G': 3, 'T': 4, 'P': 5, 'E': 6, 'Z': 7, 'Y': 8, 'R': 9, 'Q': 10,
}

// AppendMonth appends a key that orders text by the English month that its
// first three letters name, in either case. Other text comes before January.
func AppendMonth(dst, text []byte) []byte {
	const months = "janfebmaraprmayjunjulaugsepoctnovdec"
	if len(text) >= 3 {
		a, b, c := lower(text[0]), lower(text[1]), lower(text[2])
		for i := 0; i < len(months); i += 3 {
			if months[i] == a && months[i+1] == b && months[i+2] == c {
				return append(dst, byte(2+i/3), keyEnd)
			}
		}
	}
	return append(dst, 1, keyEnd)
}

// lower gives a small letter for either case of it, and for no other byte.
func lower(c byte) byte { return c | 0x20 }

func isLetter(c byte) bool { return lower(c)-'a' < 26 }
