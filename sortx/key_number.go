package sortx

// A number's key is a head byte for its sign and its count of whole digits,
// then its digits two to a byte, without leading or trailing zeros. Twelve
// digits thus fit the eight bytes that the sorter caches. A digit byte is
// 1 + 2*pair, plus 1 if another follows. A negative number has the negation,
// modulo 256, of each byte of its magnitude, which keeps zeros out.
//
//	-12.5   7D E6 9B 00
//	0       80 00
//	0.05    81 0B 00
//	12      83 19 00
//	12.5    83 1A 65 00
const (
	numberZero = 0x80
	numberLong = 0xFF // too many whole digits for the head: their count follows
)

// AppendNumber appends a key that orders decimal numbers, exactly and at any
// length. The number is the longest prefix of text made of an optional '-',
// digits, and an optional '.' with more digits. With no digits it is zero.
func AppendNumber(dst, text []byte) []byte {
	n, _ := readNumber(text)
	return n.appendKey(dst)
}

// number is a decimal with no zeros before whole or after fraction.
type number struct {
	negative        bool
	whole, fraction []byte
}

// readNumber splits text into its leading number and the rest.
func readNumber(text []byte) (n number, rest []byte) {
	i := 0
	if len(text) > 0 && text[0] == '-' {
		n.negative = true
		i++
	}
	for i < len(text) && text[i] == '0' {
		i++
	}
	end := skipDigits(text, i)
	n.whole = text[i:end]
	if end < len(text) && text[end] == '.' {
		i = end + 1
		end = skipDigits(text, i)
		n.fraction = trimZeros(text[i:end])
	}
	return n, text[end:]
}

func (n *number) isZero() bool { return len(n.whole) == 0 && len(n.fraction) == 0 }

func (n *number) appendKey(dst []byte) []byte {
	if n.isZero() {
		return append(dst, numberZero, keyEnd)
	}
	start := len(dst)
	if head := numberZero + 1 + len(n.whole); head < numberLong {
		dst = append(dst, byte(head))
	} else {
		dst = appendLongCount(append(dst, numberLong), len(n.whole))
	}
	// Numbers with one head have equally many whole digits, so the fraction
	// may start on a byte of its own.
	if len(n.fraction) == 0 {
		dst = appendDigitPairs(dst, trimZeros(n.whole))
	} else {
		dst = appendDigitPairs(appendDigitPairs(dst, n.whole), n.fraction)
	}
	dst[len(dst)-1]-- // no pair follows the last
	if n.negative {
		negate(dst[start:])
	}
	return append(dst, keyEnd)
}

func appendDigitPairs(dst, digits []byte) []byte {
	for ; len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, 2+20*(digits[0]-'0')+2*(digits[1]-'0'))
	}
	if len(digits) == 1 {
		dst = append(dst, 2+20*(digits[0]-'0'))
	}
	return dst
}

// appendLongCount appends n as nine ordered bytes, none of them zero.
func appendLongCount(dst []byte, n int) []byte {
	for shift := 56; shift >= 0; shift -= 7 {
		dst = append(dst, 0x80|byte(n>>shift))
	}
	return dst
}

// negate reverses the order of bytes that are not zero, and leaves them so.
func negate(b []byte) {
	for i, c := range b {
		b[i] = -c
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipDigits(text []byte, i int) int {
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return i
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}
