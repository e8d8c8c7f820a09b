package sortx

const (
	// mostRanked is the size up to which a radix pass costs more than it saves.
	mostRanked = 128
	// rankLanes is how many prefixes a kernel takes at once.
	rankLanes = 16
)

// A ranker sorts few items by counting, for each, the prefixes below its own. That compares all
// with all, but without a branch, where an insertion sort would mispredict one for each item.
type ranker struct {
	items [mostRanked]item
	ranks [mostRanked]uint64
}

func (r *ranker) sort(items []item) {
	if len(items) < 2 {
		return
	}
	n := copy(r.items[:], items)
	r.count(n)
	var taken [mostRanked]uint8 // equal prefixes have one rank
	for i, item := range r.items[:n] {
		rank := r.ranks[i] % mostRanked
		items[rank+uint64(taken[rank])] = item
		taken[rank]++
	}
}

// countPortable sets the ranks of the first n items.
func (r *ranker) countPortable(n int) {
	for i := 0; i < n; i += 4 {
		four := (*[4]item)(r.items[i:])
		a, b, c, d := four[0].prefix, four[1].prefix, four[2].prefix, four[3].prefix
		var ra, rb, rc, rd uint64
		for j := range r.items[:n] {
			other := r.items[j].prefix
			ra, rb, rc, rd = addBelow(ra, other, a), addBelow(rb, other, b), addBelow(rc, other, c), addBelow(rd, other, d)
		}
		*(*[4]uint64)(r.ranks[i:]) = [4]uint64{ra, rb, rc, rd}
	}
}
