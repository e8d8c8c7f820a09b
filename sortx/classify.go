package sortx

import (
	"bytes"
	"math"
	"math/bits"
)

// classifier finds a record's bucket: the count of splitters at or below it.
// It searches the splitters' prefixes, taken after what they all share, and
// hands a tie to a classifier for just the splitters with that prefix.
type classifier struct {
	shared   []byte
	prefixes []uint64 // distinct, padded with the maximum to a power of two
	before   []uint16 // the bucket of a record just below each prefix
	tied     []*classifier
}

// newClassifier takes sorted, distinct splitters, the first of which ends
// bucket first.
func newClassifier(splitters [][]byte, first int) *classifier {
	c := &classifier{shared: splitters[0][:CommonPrefix(splitters[0], splitters[len(splitters)-1])]}
	depth := len(c.shared)
	for i := 0; i < len(splitters) && len(splitters) > 1; {
		start, prefix := i, prefixOf(splitters[i][depth:])
		for i < len(splitters) && prefixOf(splitters[i][depth:]) == prefix {
			i++
		}
		c.prefixes = append(c.prefixes, prefix)
		c.before = append(c.before, uint16(first+start))
		c.tied = append(c.tied, newClassifier(splitters[start:i], first+start))
	}
	if len(splitters) == 1 {
		c.before = []uint16{uint16(first)}
	}
	c.before = append(c.before, uint16(first+len(splitters)))
	for size := 1 << bits.Len(uint(len(c.prefixes))); len(c.prefixes) < size; {
		c.prefixes = append(c.prefixes, math.MaxUint64)
	}
	return c
}

func (c *classifier) bucket(ref Ref) uint16 {
	for record := ref.Bytes(); ; {
		depth := len(c.shared)
		order := bytes.Compare(record[:min(depth, len(record))], c.shared)
		if order < 0 {
			return c.before[0]
		}
		if order > 0 || c.tied == nil {
			return c.before[len(c.before)-1]
		}
		prefix, at := ref.prefix(depth), uint64(0)
		for step := uint64(len(c.prefixes) / 2); step > 0; step /= 2 {
			at += step & -below(c.prefixes[at+step-1], prefix)
		}
		if c.prefixes[at] != prefix {
			return c.before[at]
		}
		c = c.tied[at]
	}
}

// classifyBatch is how many searches advance in step, so that the processor
// overlaps their loads instead of waiting for each.
const classifyBatch = 128

// buckets is bucket for many records.
func (c *classifier) buckets(refs []Ref, out []uint16) {
	var prefixes [classifyBatch]uint64
	var places [classifyBatch]uint64
	depth, sorted := len(c.shared), c.prefixes
	for len(refs) > 0 {
		n := min(len(refs), classifyBatch)
		for i, ref := range refs[:n] {
			prefixes[i], places[i] = ref.prefix(depth), 0
		}
		for step := uint64(len(sorted) / 2); step > 0; step /= 2 {
			for i, at := range places[:n] {
				places[i] = at + step&-below(sorted[at+step-1], prefixes[i])
			}
		}
		for i, ref := range refs[:n] {
			switch at := places[i]; {
			case c.tied == nil || depth > 0 && !bytes.HasPrefix(ref.Bytes(), c.shared):
				out[i] = c.bucket(ref)
			case sorted[at] == prefixes[i]:
				out[i] = c.tied[at].bucket(ref)
			default:
				out[i] = c.before[at]
			}
		}
		refs, out = refs[n:], out[n:]
	}
}
