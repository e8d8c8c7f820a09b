package decimal

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
)

// Number is an exact decimal of any size that remembers its count of decimals.
// It is an immutable value; the zero value is 0.
type Number struct {
	units int64
	large *term // holds the value instead when the units pass 64 bits
	scale int
}

var powers = [smallDigits + 1]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// Number widens s.
func (s Small) Number() Number { return Number{units: s.Units, scale: int(s.Scale)} }

// ParseNumber reads what Parse reads, at any size.
func ParseNumber(text []byte) (Number, bool) {
	small, kind := Parse(text)
	if kind != Large {
		return small.Number(), kind == Fits
	}
	var n literal
	n.read(text)
	units, _ := new(big.Int).SetString(string(n.whole)+string(n.fraction), 10)
	if n.negative {
		units.Neg(units)
	}
	scale := max(n.scale(), 0)
	return fromBig(timesPower(units, scale-n.scale()), scale), true
}

// Scale is the count of decimals that Append prints.
func (n Number) Scale() int { return n.scale }

// Add returns n + m, with the more decimals of the two. It takes the time that the
// shorter one needs.
func (n Number) Add(m Number) Number {
	scale := max(n.scale, m.scale)
	if a, b, ok := align(n, m, scale); ok {
		if sum := a + b; (sum > a) == (b > 0) {
			return Number{units: sum, scale: scale}
		}
	}
	return Number{large: addTerms(n.terms(), m.terms()), scale: scale}
}

// Times returns n added up count times.
func (n Number) Times(count int64) Number {
	if units, ok := multiply(n.units, count); ok && n.large == nil {
		return Number{units: units, scale: n.scale}
	}
	product := n.largeAt(n.scale)
	return fromBig(product.Mul(product, big.NewInt(count)), n.scale)
}

// Cmp orders n and m by value: 1.5 equals 1.50.
func (n Number) Cmp(m Number) int {
	scale := max(n.scale, m.scale)
	if a, b, ok := align(n, m, scale); ok {
		return cmp.Compare(a, b)
	}
	if n.isLong() || m.isLong() {
		return n.spelled().compare(m.spelled())
	}
	return n.largeAt(scale).Cmp(m.largeAt(scale))
}

// Min returns the lesser number; of equals, the one with more decimals, so that
// the order of arrival does not show.
func (n Number) Min(m Number) Number { return n.pick(m, n.Cmp(m)) }

// Max is Min's opposite.
func (n Number) Max(m Number) Number { return n.pick(m, m.Cmp(n)) }

func (n Number) pick(m Number, order int) Number {
	if order < 0 || order == 0 && n.scale >= m.scale {
		return n
	}
	return m
}

// Div returns n / count for a positive count, rounded half away from zero to
// scale decimals or n's own, whichever is more.
func (n Number) Div(count int64, scale int) Number {
	scale = max(scale, n.scale)
	if units, ok := shift(n.units, scale-n.scale); ok && n.large == nil && max(units, -units) < math.MaxInt64-count {
		return Number{units: (units + int64(cmp.Compare(units, 0))*(count/2)) / count, scale: scale}
	}
	units := n.largeAt(scale)
	units.Add(units, big.NewInt(int64(units.Sign())*(count/2)))
	return fromBig(units.Quo(units, big.NewInt(count)), scale)
}

// Append prints n with all its decimals and no exponent.
func (n Number) Append(dst []byte) []byte {
	start := len(dst)
	if n.large != nil {
		dst = n.largeAt(n.scale).Append(dst, 10)
	} else {
		dst = strconv.AppendInt(dst, n.units, 10)
	}
	if n.scale == 0 {
		return dst
	}
	if dst[start] == '-' {
		start++
	}
	if zeros := n.scale + 1 - (len(dst) - start); zeros > 0 {
		dst = append(dst, make([]byte, zeros)...)
		copy(dst[start+zeros:], dst[start:])
		for i := range zeros {
			dst[start+i] = '0'
		}
	}
	return slices.Insert(dst, len(dst)-n.scale, '.')
}

func (n Number) String() string { return string(n.Append(nil)) }

func align(n, m Number, scale int) (a, b int64, ok bool) {
	if n.large != nil || m.large != nil {
		return 0, 0, false
	}
	if n.scale == m.scale {
		return n.units, m.units, true
	}
	a, okA := shift(n.units, scale-n.scale)
	b, okB := shift(m.units, scale-m.scale)
	return a, b, okA && okB
}

func shift(units int64, places int) (int64, bool) {
	if places > smallDigits {
		return 0, units == 0
	}
	return multiply(units, powers[places])
}

func multiply(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low <= math.MaxInt64
}

// AppendCount pads a count as uniq -c does. It is fmt's "%7d", many times faster.
func AppendCount(dst []byte, count int64) []byte {
	if count >= 1e7 {
		return strconv.AppendInt(dst, count, 10)
	}
	dst = append(dst, "      0"...)
	for at := len(dst) - 1; count > 0; at, count = at-1, count/10 {
		dst[at] = '0' + byte(count%10)
	}
	return dst
}
