package bench

import (
	"math"
	"slices"
)

// A Spread sums up repeated measurements of one quantity.
type Spread struct {
	Mean   float64 `json:"mean"`
	StdDev float64 `json:"stddev"` // of the sample; 0 for a single run
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

// spreadOf needs at least one value.
func spreadOf(values []float64) Spread {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	s := Spread{Min: sorted[0], Max: sorted[n-1], Median: (sorted[(n-1)/2] + sorted[n/2]) / 2}
	for _, v := range sorted {
		s.Mean += v / float64(n)
	}
	if n > 1 {
		var squares float64
		for _, v := range sorted {
			squares += (v - s.Mean) * (v - s.Mean)
		}
		s.StdDev = math.Sqrt(squares / float64(n-1))
	}
	return s
}

// rate turns seconds into amount per second. Its mean is the amount over the
// mean time, which is what a longer run would show; a mean of rates is higher.
func (s Spread) rate(amount int64) Spread {
	a := float64(amount)
	return Spread{Mean: a / s.Mean, StdDev: a / s.Mean * s.StdDev / s.Mean, Median: a / s.Median, Min: a / s.Max, Max: a / s.Min}
}

// over returns the ratio of two means and its uncertainty, taking their errors as independent.
func (s Spread) over(other Spread) (ratio, stdDev float64) {
	ratio = s.Mean / other.Mean
	return ratio, ratio * math.Hypot(s.StdDev/s.Mean, other.StdDev/other.Mean)
}
