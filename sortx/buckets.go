package sortx

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"unsafe"
)

const (
	// SpacePerRecord is the room that Distribute needs: an Item and a bucket number.
	SpacePerRecord = 18
	// A bucket of bucketItems, with its spare copy, fits a 512 KiB second-level
	// cache; one of bucketBytes keeps its records there or close by.
	bucketItems = 8192
	bucketBytes = 1 << 20
	// maxBuckets keeps one cache line for each of them in that cache while dealing.
	maxBuckets = 4096
	// oversampling makes a bucket of twice the average size rare.
	oversampling = 6
)

// Buckets is a set of records dealt into ordered buckets, each sorted when it is
// first asked for. Goroutines may share it.
type Buckets struct {
	// Splitters are the least possible records of buckets 1 and up.
	Splitters [][]byte
	items     []Item
	starts    []int
	depths    []int // how many bytes all records of a bucket share
	sorted    []sync.Once
}

// Parallel calls do once for each task from 0 up, possibly side by side.
type Parallel func(tasks int, do func(task int)) error

// Distribute deals the records of lists, size bytes in all, into buckets on the
// given number of threads. The result lives in space, which needs SpacePerRecord
// bytes for each record and must start on a word.
func Distribute(lists [][]Ref, size int64, space []byte, threads int, parallel Parallel) (*Buckets, error) {
	offsets := make([]int, len(lists)+1)
	for i, list := range lists {
		offsets[i+1] = offsets[i] + len(list)
	}
	n := offsets[len(lists)]
	// The caller owns the memory, so that it can count and reuse it.
	items := unsafe.Slice((*Item)(unsafe.Pointer(unsafe.SliceData(space[:n*SpacePerRecord]))), n)
	homes := unsafe.Slice((*uint16)(unsafe.Pointer(unsafe.SliceData(space[n*16:]))), n)

	want := max(n/bucketItems, int(size/bucketBytes), min(16*threads, n/2048))
	b := &Buckets{items: items}
	err := parallel(1, func(int) { b.Splitters = sample(lists, offsets, min(want, maxBuckets, n/2)) })
	if err != nil {
		return nil, err
	}
	count := len(b.Splitters) + 1
	b.starts, b.depths, b.sorted = make([]int, count+1), make([]int, count), make([]sync.Once, count)
	for i := 1; i < count-1; i++ {
		b.depths[i] = CommonPrefix(b.Splitters[i-1], b.Splitters[i])
	}

	threads = max(min(threads, n/bucketItems), 1)
	eachList := func(thread int, do func(refs []Ref, homes []uint16)) {
		for i, list := range lists {
			if offsets[i]*threads/max(n, 1) == thread {
				do(list, homes[offsets[i]:offsets[i+1]])
			}
		}
	}
	classify := func(_ []Ref, homes []uint16) { clear(homes) }
	if count > 1 {
		classify = newClassifier(b.Splitters, 0).buckets
	}
	cursors := make([][]int, threads)
	err = parallel(threads, func(thread int) {
		sizes := make([]int, count)
		eachList(thread, func(refs []Ref, homes []uint16) {
			classify(refs, homes)
			for _, home := range homes {
				sizes[home]++
			}
		})
		cursors[thread] = sizes
	})
	if err != nil {
		return nil, err
	}
	for bucket := range count {
		at := b.starts[bucket]
		for _, cursor := range cursors {
			at, cursor[bucket] = at+cursor[bucket], at
		}
		b.starts[bucket+1] = at
	}
	return b, parallel(threads, func(thread int) {
		eachList(thread, func(refs []Ref, homes []uint16) { deal(refs, homes, b.depths, cursors[thread], items) })
	})
}

func deal(refs []Ref, homes []uint16, depths, cursors []int, items []Item) {
	for i, ref := range refs {
		home := homes[i]
		items[cursors[home]] = Item{ref.prefix(depths[home]), ref}
		cursors[home]++
	}
}

// sample picks the splitters of up to count buckets.
func sample(lists [][]Ref, offsets []int, count int) [][]byte {
	if count < 2 {
		return nil
	}
	// One pick from each stretch: even cover, and no rhythm for the input to match.
	picks := make([]Item, count*oversampling)
	n, list := offsets[len(lists)], 0
	for i := range picks {
		at := i*n/len(picks) + rand.IntN(max(n/len(picks), 1))
		for at >= offsets[list+1] {
			list++
		}
		picks[i].Ref = lists[list][at-offsets[list]]
	}
	new(Sorter).sort(picks, reload(picks, 0))
	splitters := make([][]byte, count-1)
	for i := range splitters {
		splitters[i] = picks[(i+1)*oversampling].Ref.Bytes()
	}
	return slices.CompactFunc(splitters, bytes.Equal)
}

// Len is the number of buckets.
func (b *Buckets) Len() int { return len(b.depths) }

// Find returns the bucket in which record belongs.
func (b *Buckets) Find(record []byte) int {
	return sort.Search(len(b.Splitters), func(i int) bool { return bytes.Compare(b.Splitters[i], record) > 0 })
}

// Unsorted returns a bucket in any order. It must not run beside Sorted.
func (b *Buckets) Unsorted(bucket int) []Item { return b.items[b.starts[bucket]:b.starts[bucket+1]] }

// Sorted returns a bucket in order, sorting it with s if nobody has yet.
func (b *Buckets) Sorted(bucket int, s *Sorter) []Item {
	items := b.Unsorted(bucket)
	b.sorted[bucket].Do(func() { s.sort(items, b.depths[bucket]) })
	return items
}

// Search counts the sorted items that are below record.
func Search(items []Item, record []byte) int {
	return sort.Search(len(items), func(i int) bool { return bytes.Compare(items[i].Ref.Bytes(), record) >= 0 })
}
