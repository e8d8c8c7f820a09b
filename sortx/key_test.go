package sortx

import (
	"bytes"
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var keyEncodings = map[string]func(dst, text []byte) []byte{
	"text": AppendText, "number": AppendNumber, "float": AppendFloat,
	"human": AppendHuman, "month": AppendMonth, "version": AppendVersion,
}

// checkKeyOrder takes groups of equal values, in ascending order.
func checkKeyOrder(t *testing.T, encode func(dst, text []byte) []byte, groups ...[]string) {
	t.Helper()
	for i, left := range groups {
		for j, right := range groups {
			for _, a := range left {
				for _, b := range right {
					if got := compareKeys(encode, a, b); got != cmp.Compare(i, j) {
						t.Errorf("%.60q against %.60q gives %d", a, b, got)
					}
				}
			}
		}
	}
}

func compareKeys(encode func(dst, text []byte) []byte, a, b string) int {
	return bytes.Compare(encode(nil, []byte(a)), encode(nil, []byte(b)))
}

// keyGroups splits "a b=c" into the groups {a} and {b, c}.
func keyGroups(list string) (groups [][]string) {
	for group := range strings.FieldsSeq(list) {
		groups = append(groups, strings.Split(group, "="))
	}
	return groups
}

func TestKeyOrders(t *testing.T) {
	long := strings.Repeat("9", 125)
	for name, list := range map[string]string{
		"number": "-1" + long + "0 -1" + long + " -" + long + " -100 -12.51 -12.5 -12=-012.0 -.05 0=-0==x=+5=-=.=-.0 .001 .05 .5 1=1e9=1,000 10 10.01 101 " + long + " 1" + long + " 1" + long + "0",
		"human":  "-1Q -2M -1M -9999K -5 0=0K=x=K 1=1m=1..K 9999 .5K 1K=1k=1.K=1KiB 2000K 1M 1G 1T 1P 1E 1Z 1Y 1R 1Q",
		"month":  "=x=ja=1 jan=JAN=January feb Mar apr may jun jul aug sep oct nov dEc",
		"version": "= . .. .1 .a.b .b ~ 1 a~ a0~ a=a0=a00 a.~ a.tar a.tar.gz a1=a01 a1.b a2 a10 a" + long + " a1" + long +
			" ab a-1.b a.1 a\x80 b",
		"float": "=x=-=.=e5=in -nan nan=NAN(1) -inf=-1e5000 -1e4000 -1.5 -1 -1e-4940 0=-0=0x=1e-5000=0e99999=0x1p-16446 " +
			"0x1p-16445=0x1.00000000000000000000000000000000001p-16446=4e-4951 1e-4940 1e-300 .5=0x.8=5e-1 " +
			"1=+1=1e=1e+=1.00000000000000000001 1.0000000000000000002 " +
			"18446744073709551616=18446744073709551617=0x1p64 18446744073709551618=18446744073709551617." + strings.Repeat("0", 12000) + "1 " +
			"1e4932 inf=Infinity=2e4932=1e99999999999999999999",
	} {
		t.Run(name, func(t *testing.T) { checkKeyOrder(t, keyEncodings[name], keyGroups(list)...) })
	}
}

func TestTwelveDigitKeyFitsTheCachedPrefix(t *testing.T) {
	if key := AppendNumber(nil, []byte("-123456789012")); len(key) > 8 {
		t.Errorf("key is % x", key)
	}
}

// The table of powers must round as exact arithmetic does, near ties above all.
func TestFloatKeysRoundLikeBigFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		tie := new(big.Float).SetPrec(65).SetUint64(r.Uint64() | 1<<63)
		tie.Add(tie, big.NewFloat(0.5))
		reach := []int{70, 70, 1000, 16000}[r.IntN(4)]
		text := tie.SetMantExp(tie, r.IntN(2*reach)-reach).Text('e', r.IntN(60))
		exact, _ := new(big.Rat).SetString(text)
		want := new(big.Float).SetPrec(64).SetRat(exact).Text('p', 0)
		if compareKeys(AppendFloat, text, want) != 0 {
			t.Fatalf("%s is not read as %s", text, want)
		}
	}
}

func FuzzKeys(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	random := func() string {
		parts := []string{"0", "0", "1", "9", "50", "-", ".", "\x00", "\x01", "\x02", "\xff", "e", "0x", "K", "~", "abcdefg"}
		var text string
		for range r.IntN(7) {
			text += parts[r.IntN(len(parts))]
		}
		return text
	}
	for range 300 {
		f.Add(random(), random())
	}
	numberPrefix := regexp.MustCompile(`^(-?)([0-9]*)(\.[0-9]*)?`)
	value := func(text string) *big.Rat {
		m := numberPrefix.FindStringSubmatch(text)
		v, _ := new(big.Rat).SetString(m[1] + "0" + m[2] + cmp.Or(m[3], ".") + "0")
		return v
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if got := compareKeys(AppendText, a, b); got != strings.Compare(a, b) {
			t.Errorf("texts %q and %q compare as %d", a, b, got)
		}
		if got := compareKeys(AppendNumber, a, b); got != value(a).Cmp(value(b)) {
			t.Errorf("numbers %q and %q compare as %d", a, b, got)
		}
		for name, encode := range keyEncodings {
			key := encode([]byte("kept"), []byte(a))[4:]
			for _, reversed := range []bool{false, true} {
				record := slices.Concat(key, []byte(b))
				if n := KeyLen(record, reversed); n != len(key) {
					t.Errorf("%s key of %q is % x, but KeyLen is %d", name, a, key, n)
				}
				if name == "text" {
					if got := DecodeText([]byte("kept"), record, reversed); string(got) != "kept"+a {
						t.Errorf("%q decodes as %q", a, got)
					}
				}
				Reverse(key)
			}
		}
	})
}

func TestKeysDoNotAllocate(t *testing.T) {
	dst, text := make([]byte, 0, 64), []byte("-1234.5678e-120")
	for name, encode := range keyEncodings {
		if n := testing.AllocsPerRun(10, func() { encode(dst, text) }); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkKeys(b *testing.B) {
	texts := make([][]byte, 1024)
	for i := range texts {
		texts[i] = fmt.Appendf(nil, "%d.%dK", i*7919, i)
	}
	for name, encode := range keyEncodings {
		b.Run(name, func(b *testing.B) {
			var dst []byte
			for i := 0; b.Loop(); i++ {
				dst = encode(dst[:0], texts[i%len(texts)])
			}
		})
	}
}
