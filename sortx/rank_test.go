package sortx

import (
	"cmp"
	"math/rand"
	"slices"
	"testing"
)

func TestRankerIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	var r ranker
	for n := range mostRanked + 1 {
		// The masks make prefixes that tie, and that differ only in the sign bit.
		for _, mask := range []uint64{0, 3, 1<<63 | 1, 1<<64 - 1} {
			items := make([]item, n)
			for i := range items {
				items[i] = item{random.Uint64() & mask, Ref(i)}
			}
			want := slices.SortedStableFunc(slices.Values(items), func(a, b item) int { return cmp.Compare(a.prefix, b.prefix) })
			if r.sort(items); !slices.Equal(items, want) {
				t.Fatalf("%d items under %x: got %v", n, mask, items)
			}
			if n > 1 {
				ranks := r.ranks
				if r.countPortable(n); !slices.Equal(ranks[:n], r.ranks[:n]) {
					t.Fatalf("%d items under %x: the portable ranks are %v, not %v", n, mask, r.ranks[:n], ranks[:n])
				}
			}
		}
	}
}
