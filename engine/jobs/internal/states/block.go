package states

import (
	"slices"

	"millrace/engine/internal/fields"
	"millrace/engine/jobs/internal/columns"
)

// A block is the columns that aggregates take in.
type block struct {
	tests    []*columns.Test
	measures []*columns.Numbers
	texts    []*columns.Texts // of distincts
}

// shape gives b columns of its own, as many as like has.
func (b *block) shape(like *block) {
	for range like.tests[len(b.tests):] {
		b.tests = append(b.tests, new(columns.Test))
	}
	for range like.measures[len(b.measures):] {
		b.measures = append(b.measures, new(columns.Numbers))
	}
	for range like.texts[len(b.texts):] {
		b.texts = append(b.texts, &columns.Texts{Values: new(fields.Column)})
	}
}

// hasLarge reports whether some number is past 64 bits, and so not in its column's arrays.
func (b *block) hasLarge(rows int) bool {
	return slices.ContainsFunc(b.measures, func(c *columns.Numbers) bool {
		return c.Unusual && slices.Contains(c.Scales[:rows], columns.Large)
	})
}

// pick copies some rows of a block that has no large number.
func (b *block) pick(from *block, rows []uint16) {
	b.shape(from)
	for i, c := range from.tests {
		fields.Pick(&b.tests[i].Verdicts, &c.Verdicts, rows)
	}
	for i, c := range from.measures {
		fields.Pick(&b.measures[i].Units, &c.Units, rows)
		fields.Pick(&b.measures[i].Scales, &c.Scales, rows)
		b.measures[i].Unusual = c.Unusual
	}
	for i, c := range from.texts {
		fields.Pick(b.texts[i].Values, c.Values, rows)
	}
}
