package sortx

import (
	"encoding/binary"
	"math/big"
	"math/bits"
	"sync"
)

// wide is a number, not negative, with a 128-bit mantissa: hi:lo * 2^(exp-127).
// Unless it is zero, the top bit of hi is set.
type wide struct {
	hi, lo uint64
	exp    int
}

// The exponents of the x87's normal 80-bit numbers, whose mantissa is 64 bits.
const minExponent, maxExponent = -16382, 16383

// maxPowerOfTen scales any 128-bit integer out of that range, either way.
const maxPowerOfTen = 5000

func infinity() wide { return wide{hi: 1 << 63, exp: maxExponent + 1} }

// powersOfTen holds 10^n at maxPowerOfTen+n.
var powersOfTen = sync.OnceValue(func() *[2*maxPowerOfTen + 1]wide {
	ten := wide{hi: 0xA000000000000000, exp: 3}
	tenth := wide{hi: 0xCCCCCCCCCCCCCCCC, lo: 0xCCCCCCCCCCCCCCCD, exp: -4}
	powers := new([2*maxPowerOfTen + 1]wide)
	powers[maxPowerOfTen] = wide{hi: 1 << 63}
	for n := range maxPowerOfTen {
		powers[maxPowerOfTen+n+1] = powers[maxPowerOfTen+n].times(ten)
		powers[maxPowerOfTen-n-1] = powers[maxPowerOfTen-n].times(tenth)
	}
	return powers
})

func (w wide) normalized() wide {
	if w.hi == 0 {
		w = wide{hi: w.lo, exp: w.exp - 64}
	}
	n := bits.LeadingZeros64(w.hi)
	return wide{w.hi<<n | w.lo>>(64-n), w.lo << n, w.exp - n}
}

// times returns the product, short by at most six units of lo.
func (w wide) times(v wide) wide {
	hi, lo := bits.Mul64(w.hi, v.hi)
	a, _ := bits.Mul64(w.hi, v.lo)
	b, _ := bits.Mul64(w.lo, v.hi)
	lo, carryA := bits.Add64(lo, a, 0)
	lo, carryB := bits.Add64(lo, b, 0)
	return wide{hi + carryA + carryB, lo, w.exp + v.exp + 1}.normalized()
}

// rounded returns the nearest 80-bit number, the even one on a tie.
func (w wide) rounded() wide {
	if lost := minExponent - w.exp; w.hi == 0 || lost > 64 {
		return wide{}
	} else if lost > 0 {
		// A subnormal number has fewer bits. Those shifted out still break a tie.
		sticky := min(w.lo<<(64-lost), 1)
		w = wide{w.hi >> lost, w.hi<<(64-lost) | w.lo>>lost | sticky, minExponent}
	}
	if w.lo > 1<<63 || w.lo == 1<<63 && w.hi&1 == 1 {
		if w.hi++; w.hi == 0 {
			w.hi, w.exp = 1<<63, w.exp+1
		}
	}
	if w.exp > maxExponent {
		return infinity()
	}
	w.lo = 0
	return w.normalized()
}

// exactDecimalValue returns the first 128 bits of n, which is not zero, with
// the last one set if more follow.
func (n *numeral) exactDecimalValue() wide {
	// No tie between two 80-bit numbers has more significant digits.
	const maxDigits = 11600
	var digits []byte
	scale, sticky := n.exp-len(n.fraction), false
	for _, part := range [...][]byte{n.whole, n.fraction} {
		for _, c := range part {
			if len(digits) == maxDigits {
				scale++
				sticky = sticky || c != '0'
			} else if c != '0' || len(digits) > 0 {
				digits = append(digits, c)
			}
		}
	}
	whole, _ := new(big.Int).SetString(string(digits), 10)
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(scale, -scale))), nil)
	x, y := new(big.Float).SetInt(whole), new(big.Float).SetInt(power)
	value := new(big.Float).SetPrec(128).SetMode(big.ToZero)
	if scale < 0 {
		value.Quo(x, y)
	} else {
		value.Mul(x, y)
	}
	sticky = sticky || value.Acc() != big.Exact
	exp := value.MantExp(nil)
	mantissa, _ := value.SetMantExp(value, 128-exp).Int(nil)
	w := wide{exp: exp - 1}
	var b [16]byte
	mantissa.FillBytes(b[:])
	w.hi, w.lo = binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])
	if sticky {
		w.lo |= 1
	}
	return w
}
