package sortx

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"unsafe"
)

const (
	// spareMax bounds a Sorter's own memory, at 2 MiB. Longer stretches are
	// first partitioned in place.
	spareMax = 1 << 16
	// fetchAhead is about how many cache misses a core keeps in flight.
	fetchAhead = 32
)

// Sorter holds the spare room that sorting a bucket needs. The zero value is
// ready; each goroutine needs its own.
type Sorter struct {
	items, spare []item
	dense        *dense
	few          ranker
}

// atLeast returns the first n of room, which grows to hold them.
func atLeast(room *[]item, n int) []item {
	if len(*room) < n {
		*room = make([]item, min(2*n, spareMax))
	}
	return (*room)[:n]
}

// sort orders items whose records share depth bytes, and whose prefixes were
// taken there. It sorts by prefix alone, then takes each stretch of tied
// prefixes deeper. Looping on the longest stretch keeps the stack logarithmic.
func (s *Sorter) sort(items []item, depth int) {
	for len(items) > 1 {
		s.sortPrefixes(items)
		depth += prefixBytes
		var longest []item
		fetched := 0
		for i := 1; i < len(items); i++ {
			prefix := items[i].prefix
			if prefix != items[i-1].prefix || byte(prefix) != goesOn {
				continue
			}
			start := i - 1
			for i < len(items) && items[i].prefix == prefix {
				i++
			}
			if i+fetchAhead/2 > fetched && i-start < fetchAhead {
				from := min(max(fetched, start), len(items)-1)
				fetched = min(i+fetchAhead, len(items))
				prefetch(&items[from].ref, fetched-from, unsafe.Sizeof(item{}), depth, depth+Padding)
			}
			tied := items[start:i]
			if len(tied) == 2 {
				if bytes.Compare(tied[0].ref.Bytes(), tied[1].ref.Bytes()) > 0 {
					tied[0], tied[1] = tied[1], tied[0]
				}
				continue
			}
			if len(tied) > len(longest) {
				tied, longest = longest, tied
			}
			if len(tied) > 0 {
				s.sort(tied, reload(tied, depth))
			}
		}
		if items = longest; len(items) > 0 {
			depth = reload(items, depth)
		}
	}
}

// reload takes new prefixes at depth or, while they all tie, further on. It
// returns the depth at which it stopped.
func reload(items []item, depth int) int {
	for window := 32; ; window *= 2 {
		first, differ := items[0].ref.prefix(depth), uint64(0)
		for i := range items {
			prefix := items[i].ref.prefix(depth)
			items[i].prefix = prefix
			differ |= prefix ^ first
		}
		if differ != 0 || byte(first) != goesOn {
			return depth
		}
		// A window that doubles keeps the work in proportion to what is skipped.
		depth += prefixBytes
		shared := items[0].ref.Bytes()[depth:]
		shared = shared[:min(window, len(shared))]
		for _, other := range items[1:] {
			if shared = shared[:CommonPrefix(shared, other.ref.Bytes()[depth:])]; len(shared) == 0 {
				break
			}
		}
		depth += len(shared)
	}
}

func (s *Sorter) sortPrefixes(items []item) {
	for len(items) > spareMax {
		less, more := partition(items)
		if len(less) > len(more) {
			less, more = more, less
		}
		s.sortPrefixes(less)
		items = more
	}
	switch {
	case len(items) <= mostRanked:
		s.few.sort(items)
	case len(items) < denseMin:
		s.radix(items, atLeast(&s.spare, len(items)))
	default:
		if s.dense == nil {
			s.dense = new(dense)
		}
		spare := atLeast(&s.spare, len(items))
		s.sortBins(items, spare, s.dense.deal(items, spare))
	}
}

// partition splits items three ways around a random prefix.
func partition(items []item) (less, more []item) {
	pivot := items[rand.IntN(len(items))].prefix
	low, high := 0, len(items)
	for i := 0; i < high; {
		switch prefix := items[i].prefix; {
		case prefix < pivot:
			items[low], items[i] = items[i], items[low]
			low++
			i++
		case prefix > pivot:
			high--
			items[high], items[i] = items[i], items[high]
		default:
			i++
		}
	}
	return items[:low], items[high:]
}

// radix takes for its digit the eight bits from the highest in which any two prefixes differ.
func (s *Sorter) radix(items, spare []item) {
	differ := unsortedBits(items)
	if differ == 0 {
		return
	}
	shift := uint(max(bits.Len64(differ)-8, 0)) & 63
	var ends [256]uint32
	for i := range items {
		ends[byte(items[i].prefix>>shift)]++
	}
	sumUp(ends[:])
	copy(spare, items)
	for _, item := range spare {
		digit := byte(item.prefix >> shift)
		items[ends[digit]] = item
		ends[digit]++
	}
	s.sortBins(items, spare, ends[:])
}

// unsortedBits returns the bits in which any two prefixes differ, or 0 if they are in order.
func unsortedBits(items []item) uint64 {
	first, last := items[0].prefix, items[0].prefix
	var differ, descents uint64
	for i := range items {
		prefix := items[i].prefix
		differ |= prefix ^ first
		descents |= below(prefix, last)
		last = prefix
	}
	return differ & -descents
}

// sumUp turns the sizes of bins into their starts.
func sumUp(counts []uint32) {
	sum := uint32(0)
	for digit, count := range counts {
		counts[digit] = sum
		sum += count
	}
}

// sortBins takes small bins together, as many as fill the ranker's lanes.
func (s *Sorter) sortBins(items, spare []item, ends []uint32) {
	start, last := uint32(0), uint32(0)
	for _, end := range ends {
		if end-start > rankLanes {
			s.few.sort(items[start:last])
			if start = last; end-start > mostRanked {
				s.radix(items[start:end], spare[:end-start])
				start = end
			} else if end-start > rankLanes {
				s.few.sort(items[start:end])
				start = end
			}
		}
		last = end
	}
	s.few.sort(items[start:last])
}
