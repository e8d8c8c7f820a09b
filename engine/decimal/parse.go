// Package decimal is exact decimal arithmetic: sums never wrap, round or depend
// on the order of their terms. Numbers that fit 64 bits cost no allocation.
package decimal

// Small is the number Units / 10^Scale. Scale is how many decimals were written.
type Small struct {
	Units int64
	Scale uint8
}

// Kind says what Parse made of a text.
type Kind uint8

const (
	Invalid Kind = iota // not a number
	Fits                // a Small holds it
	Large               // a number that only a Number holds
)

const (
	// MaxScale is the largest Scale that Parse returns.
	MaxScale = 200
	// smallDigits is how many decimal digits always fit an int64.
	smallDigits = 18
	// maxExponent and maxLength admit every long double, and keep a stray
	// "1e999999999" from becoming a gigabyte of zeros.
	maxExponent = 5000
	maxLength   = 100_000
)

// Parse reads an optional sign, digits with an optional point, and an optional
// exponent, such as "-12", ".50" or "1e+06". Nothing may stand around them.
func Parse(text []byte) (Small, Kind) {
	if len(text) == 0 || len(text) > smallDigits {
		return parseGeneral(text)
	}
	var units int64
	for _, c := range text {
		if c -= '0'; c > 9 {
			return parseGeneral(text)
		}
		units = units*10 + int64(c)
	}
	return Small{Units: units}, Fits
}

func parseGeneral(text []byte) (Small, Kind) {
	var n literal
	if !n.read(text) {
		return Small{}, Invalid
	}
	var units int64
	for _, digits := range [2][]byte{n.whole, n.fraction} {
		for _, c := range digits {
			if units >= powers[smallDigits-1] {
				return Small{}, Large
			}
			units = units*10 + int64(c-'0')
		}
	}
	scale := n.scale()
	if scale < 0 {
		var ok bool
		if units, ok = shift(units, -scale); !ok {
			return Small{}, Large
		}
		scale = 0
	}
	if scale > MaxScale {
		return Small{}, Large
	}
	if n.negative {
		units = -units
	}
	return Small{units, uint8(scale)}, Fits
}

// literal is a number's text, taken apart.
type literal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func (n *literal) scale() int { return len(n.fraction) - n.exponent }

func (n *literal) read(text []byte) bool {
	if len(text) > maxLength {
		return false
	}
	n.negative, text = cutSign(text)
	n.whole, text = cutDigits(text)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(n.whole)+len(n.fraction) == 0 {
		return false
	}
	if len(text) == 0 {
		return true
	}
	negative, signless := cutSign(text[1:])
	digits, rest := cutDigits(signless)
	if text[0]|0x20 != 'e' || len(digits) == 0 || len(rest) > 0 {
		return false
	}
	for _, c := range digits {
		if n.exponent = n.exponent*10 + int(c-'0'); n.exponent > maxExponent {
			return false
		}
	}
	if negative {
		n.exponent = -n.exponent
	}
	return true
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}
