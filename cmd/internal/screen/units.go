package screen

import (
	"fmt"
	"strconv"
	"time"
)

// scaled prints n to three digits, with the SI prefix that keeps it under 1000.
func scaled(n float64) (digits, prefix string) {
	factor, prefix := magnitude(n)
	if prefix == "" && n == float64(int64(n)) {
		return strconv.Itoa(int(n)), ""
	}
	return threeDigits(n / factor), prefix
}

func magnitude(n float64) (factor float64, prefix string) {
	factor = 1
	for _, next := range []string{"k", "M", "G", "T", "P"} {
		if n/factor < 999.5 {
			break
		}
		factor, prefix = factor*1000, next
	}
	return factor, prefix
}

func threeDigits(n float64) string { return strconv.FormatFloat(n, 'f', decimals(n), 64) }

func decimals(n float64) int {
	switch {
	case n < 9.995:
		return 2
	case n < 99.95:
		return 1
	}
	return 0
}

// byteSize prints 1.23 MB.
func byteSize[N int64 | float64](n N) string {
	digits, prefix := scaled(float64(n))
	return digits + " " + prefix + "B"
}

// quantity prints 1.23M.
func quantity(n int64) string {
	digits, prefix := scaled(float64(n))
	return digits + prefix
}

// timeUnit picks the unit in which some seconds are best read.
func timeUnit(seconds float64) (factor float64, name string) {
	if seconds < 0.9995 {
		return 1e-3, "ms"
	}
	return 1, "s"
}

// timeSpan prints 12.3 ms or 1.23 s.
func timeSpan(seconds float64) string {
	factor, name := timeUnit(seconds)
	return threeDigits(seconds/factor) + " " + name
}

// clock prints 1:05 or 1:02:05.
func clock(d time.Duration) string {
	s := int(d.Round(time.Second).Seconds())
	if s >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
	}
	return fmt.Sprintf("%d:%02d", s/60, s%60)
}

func plural(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return quantity(n) + " " + noun + "s"
}
