package sortx

import "math/bits"

// The first byte of a float's key.
const (
	floatNone = 1 + iota
	floatNegativeNaN
	floatNaN
	floatNegative
	floatZero
	floatPositive
)

// AppendFloat appends a key that orders text the way "sort -g" does on x86.
// The value is the longest prefix that C's strtold accepts (decimal or
// hexadecimal with an exponent, inf, nan), rounded to 80-bit precision. Text
// that is no number comes first, then NaNs, then numbers.
func AppendFloat(dst, text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0]-'\t' <= '\r'-'\t') {
		text = text[1:]
	}
	negative, text := cutSign(text)
	var value wide
	if n, ok := readHexadecimal(text); ok {
		value = n.hexadecimalValue()
	} else if n, ok := readNumeral(text, 10, 'e'); ok {
		value = n.decimalValue()
	} else if hasFoldedPrefix(text, "inf") {
		value = infinity()
	} else if !hasFoldedPrefix(text, "nan") {
		return append(dst, floatNone, keyEnd)
	} else if negative {
		return append(dst, floatNegativeNaN, keyEnd)
	} else {
		return append(dst, floatNaN, keyEnd)
	}
	return appendExtended(dst, negative, value.rounded())
}

// appendExtended writes the exponent in base 255 and the bits after the
// leading one in sevens, without trailing zeros.
func appendExtended(dst []byte, negative bool, w wide) []byte {
	if w.hi == 0 {
		return append(dst, floatZero, keyEnd)
	}
	start := len(dst)
	exp := w.exp - (minExponent - 64)
	dst = append(dst, floatPositive, byte(1+exp/255), byte(1+exp%255))
	for rest := w.hi << 1; rest != 0; rest <<= 7 {
		dst = append(dst, byte(2+rest>>57))
	}
	if negative {
		dst = append(dst, 1) // negated, this puts a shorter mantissa last
		dst[start] = floatNegative
		negate(dst[start+1:])
	}
	return append(dst, keyEnd)
}

// numeral is an unsigned number as it was written.
type numeral struct {
	whole, fraction []byte
	exp             int
}

func readHexadecimal(text []byte) (numeral, bool) {
	if len(text) < 3 || text[0] != '0' || lower(text[1]) != 'x' {
		return numeral{}, false
	}
	return readNumeral(text[2:], 16, 'p')
}

func readNumeral(text []byte, base, exponentMark byte) (n numeral, ok bool) {
	n.whole, text = cutDigits(text, base)
	if len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:], base)
	}
	if len(text) > 1 && lower(text[0]) == exponentMark {
		// No run of zeros that fits in memory can make up for more.
		const hugeExponent = 1 << 48
		negative, text := cutSign(text[1:])
		for _, c := range text[:skipDigits(text, 0)] {
			n.exp = min(n.exp*10+int(c-'0'), hugeExponent)
		}
		if negative {
			n.exp = -n.exp
		}
	}
	return n, len(n.whole)+len(n.fraction) > 0
}

// leadingDigits returns as an integer as many of n's digits as fit in 128
// bits. That integer is to be multiplied by base^scale; sticky says that a
// digit other than zero was left out.
func (n *numeral) leadingDigits(base uint64) (w wide, scale int, sticky bool) {
	const full = 1 << 60 // one more hexadecimal digit would overflow
	scale = -len(n.fraction)
	for _, digits := range [...][]byte{n.whole, n.fraction} {
		for _, c := range digits {
			if w.hi >= full {
				scale++
				sticky = sticky || c != '0'
				continue
			}
			high, low := bits.Mul64(w.lo, base)
			low, carry := bits.Add64(low, uint64(digitValue(c)), 0)
			w.hi, w.lo = w.hi*base+high+carry, low
		}
	}
	w.exp = 127
	return w.normalized(), scale, sticky
}

func (n *numeral) hexadecimalValue() wide {
	w, scale, sticky := n.leadingDigits(16)
	w.exp += 4*scale + n.exp
	if sticky {
		w.lo |= 1
	}
	return w
}

// decimalValue returns a value that rounds as n does.
func (n *numeral) decimalValue() wide {
	w, scale, _ := n.leadingDigits(10)
	scale += n.exp
	switch {
	case w.hi == 0 || scale < -maxPowerOfTen:
		return wide{}
	case scale > maxPowerOfTen:
		return infinity()
	case scale != 0:
		w = w.times(powersOfTen()[maxPowerOfTen+scale])
	}
	// A power of ten is off by at most 2^15 units of lo, which matters only
	// near a tie.
	const half, margin = 1 << 63, 1 << 20
	if w.exp < minExponent || w.lo-(half-margin) < 2*margin {
		return n.exactDecimalValue()
	}
	return w
}

func cutSign(text []byte) (negative bool, rest []byte) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[0] == '-', text[1:]
	}
	return false, text
}

func cutDigits(text []byte, base byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && digitValue(text[i]) < base {
		i++
	}
	return text[:i], text[i:]
}

// digitValue returns 16 or more for a byte that is no hexadecimal digit.
func digitValue(c byte) byte {
	switch {
	case isDigit(c):
		return c - '0'
	case isLetter(c):
		return lower(c) - 'a' + 10
	}
	return 16
}

func hasFoldedPrefix(text []byte, word string) bool {
	for i := range len(word) {
		if i == len(text) || lower(text[i]) != word[i] {
			return false
		}
	}
	return true
}
