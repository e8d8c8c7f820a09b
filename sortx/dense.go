package sortx

import "math/bits"

const (
	// denseMin is the size from which building the tables pays.
	denseMin = 1024
	// mostBins keeps the counters within the second-level cache, and a digit in 16 bits.
	mostBins = 1 << 14
)

// dense is a radix pass over four bytes at once. Text uses few of a byte's values, so it numbers
// only those that occur: of hexadecimal, one such digit tells apart as much as three plain ones.
type dense struct {
	// weights are what each value of each byte adds to the digit.
	weights [4][256]uint16
	ends    [mostBins]uint32
	digits  [spareMax]uint16
}

// deal puts items into bins, and returns the ends of those, or nil if they are in order already.
func (d *dense) deal(items, spare []item) []uint32 {
	differ := unsortedBits(items)
	if differ == 0 {
		return nil
	}
	shift := uint(max(bits.Len64(differ)-25, 0)&^7) & 63
	ends, digits := d.ends[:d.weigh(items, shift)], d.digits[:len(items)]
	clear(ends)
	for i := range items {
		word := items[i].prefix >> shift
		digit := d.weights[0][byte(word>>24)] + d.weights[1][byte(word>>16)] + d.weights[2][byte(word>>8)] + d.weights[3][byte(word)]
		digits[i] = digit
		d.ends[digit%mostBins]++
	}
	sumUp(ends)
	copy(spare, items)
	for i, digit := range digits {
		end := &d.ends[digit%mostBins]
		items[*end] = spare[i]
		*end++
	}
	return ends
}

// weigh returns the number of digits. The byte that would make them too many counts only
// coarsely, and those after it not at all.
func (d *dense) weigh(items []item, shift uint) (bins int) {
	d.weights = [4][256]uint16{}
	for i := range items {
		word := items[i].prefix >> shift
		d.weights[0][byte(word>>24)], d.weights[1][byte(word>>16)], d.weights[2][byte(word>>8)], d.weights[3][byte(word)] = 1, 1, 1, 1
	}
	var values, kept [4]int
	bins, most := 1, min(2*len(items), mostBins)
	for at := range d.weights {
		for _, seen := range &d.weights[at] {
			values[at] += int(seen)
		}
		kept[at] = min(values[at], most/bins)
		if bins *= kept[at]; kept[at] < values[at] {
			most = bins
		}
	}
	for at, unit := 0, bins; at < len(kept); at++ {
		unit /= kept[at]
		for value, rank := 0, 0; rank < values[at]; value++ {
			if weight := &d.weights[at][value]; *weight != 0 {
				*weight, rank = uint16(rank*kept[at]/values[at]*unit), rank+1
			}
		}
	}
	return bins
}
