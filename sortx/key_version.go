package sortx

// The bytes of a version key. A name is a series of pairs, each some text and
// then a number (0 if absent). In text, '~' comes first, then the text's end,
// then letters, then everything else; a number's head byte gives its length
// and doubles as the end of the text before it.
const (
	versionTilde  = 0x01
	versionNumber = 0x02 // plus the count of digits
	versionLong   = 0x40 // too many digits for the head: their count follows
	versionOther  = 0x7F // plus an ASCII byte; letters stand for themselves
	versionHigh   = 0xFF // a byte beyond ASCII follows
)

// The first byte of a version key.
const (
	nameEmpty = 1 + iota
	nameDot
	nameDotDot
	nameHidden
	namePlain
)

// AppendVersion appends a key that orders names the way "sort -V" does: runs
// of digits compare as numbers, and file extensions only break ties.
func AppendVersion(dst, text []byte) []byte {
	switch {
	case len(text) == 0:
		return append(dst, nameEmpty, keyEnd)
	case string(text) == ".":
		return append(dst, nameDot, keyEnd)
	case string(text) == "..":
		return append(dst, nameDotDot, keyEnd)
	case text[0] == '.':
		dst = append(dst, nameHidden)
	default:
		dst = append(dst, namePlain)
	}
	stem := stemLen(text)
	dst = appendVersionPairs(dst, text[:stem])
	// Among equal stems the bare one comes first, so it needs nothing more.
	if stem < len(text) {
		dst = appendVersionPairs(dst, text)
	}
	return append(dst, keyEnd)
}

// stemLen returns the length of name without its extensions, each of which is
// a dot, a letter or '~', and then letters, digits and '~'. The first byte
// always belongs to the stem.
func stemLen(name []byte) int {
	stem := len(name)
	for i := stem - 1; i > 0; i-- {
		switch c := name[i]; {
		case c == '.' && i+1 < stem && !isDigit(name[i+1]):
			stem = i
		case !isLetter(c) && !isDigit(c) && c != '~':
			return stem
		}
	}
	return stem
}

func appendVersionPairs(dst, text []byte) []byte {
	for i := 0; i < len(text); {
		for ; i < len(text) && !isDigit(text[i]); i++ {
			switch c := text[i]; {
			case isLetter(c):
				dst = append(dst, c)
			case c == '~':
				dst = append(dst, versionTilde)
			case c < 0x80:
				dst = append(dst, versionOther+c)
			default:
				dst = append(dst, versionHigh, c)
			}
		}
		for i < len(text) && text[i] == '0' {
			i++
		}
		end := skipDigits(text, i)
		if head := versionNumber + end - i; head < versionLong {
			dst = append(dst, byte(head))
		} else {
			dst = appendLongCount(append(dst, versionLong), end-i)
		}
		dst = appendDigitPairs(dst, text[i:end])
		i = end
	}
	return append(dst, versionNumber) // the end, which follows '~'
}
