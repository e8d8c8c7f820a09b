package bench

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
)

// roundingError is how far apart, relatively, two fractions may be and still
// count as one. A script that adds floats in another order moves their last
// digits, and awk prints only six, at each of up to three stages.
const roundingError = 3e-5

// agree reports whether two outputs have the same lines, in any order, rounding aside.
func agree(a, b []byte) bool {
	onlyA, onlyB := difference(a, b)
	return len(onlyA)+len(onlyB) == 0
}

// difference returns, in byte order, the lines that each output has more often than the other.
func difference(a, b []byte) (onlyA, onlyB []string) {
	if bytes.Equal(a, b) {
		return nil, nil
	}
	as, bs := splitLines(a), splitLines(b)
	slices.Sort(as)
	slices.Sort(bs)
	as, bs = unmatched(as, bs, func(a, b string) bool { return a == b })
	return unmatched(as, bs, roundsAlike)
}

// unmatched drops the pairs of alike lines from two sorted lists.
func unmatched(as, bs []string, alike func(a, b string) bool) (onlyA, onlyB []string) {
	for len(as) > 0 && len(bs) > 0 {
		switch {
		case alike(as[0], bs[0]):
			as, bs = as[1:], bs[1:]
		case as[0] < bs[0]:
			onlyA, as = append(onlyA, as[0]), as[1:]
		default:
			onlyB, bs = append(onlyB, bs[0]), bs[1:]
		}
	}
	return append(onlyA, as...), append(onlyB, bs...)
}

// roundsAlike reports whether two lines have one key and differ only by rounding after it.
func roundsAlike(a, b string) bool {
	keyA, valueA, keyed := strings.Cut(a, "\t")
	if keyed {
		keyB, valueB, _ := strings.Cut(b, "\t")
		if keyA != keyB {
			return false
		}
		a, b = valueA, valueB
	}
	between := func(c rune) bool { return strings.ContainsRune(" \t,;[](){}", c) }
	return a != b && slices.EqualFunc(strings.FieldsFunc(a, between), strings.FieldsFunc(b, between), closeNumbers) &&
		withoutNumbers(a) == withoutNumbers(b)
}

func withoutNumbers(text string) string {
	return strings.Map(func(c rune) rune {
		if strings.ContainsRune("0123456789+-.eE", c) {
			return -1
		}
		return c
	}, text)
}

// closeNumbers never forgives whole numbers: a count that is off by one is wrong.
func closeNumbers(a, b string) bool {
	if a == b {
		return true
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && strings.ContainsAny(a+b, ".eE") &&
		math.Abs(x-y) <= roundingError*max(math.Abs(x), math.Abs(y))
}

// splitLines returns the lines of data, which ends in a newline unless it is empty.
func splitLines(data []byte) []string {
	lines := strings.Split(string(data), "\n")
	return lines[:len(lines)-1]
}

func joinLines(lines []string) []byte {
	if len(lines) == 0 {
		return nil
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
