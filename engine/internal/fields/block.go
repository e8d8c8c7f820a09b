package fields

import (
	"slices"

	"millrace/engine/internal/memory"
	"millrace/engine/internal/scan"
	"millrace/engine/internal/values"
)

const (
	// MaxRows is the most records in a Block.
	MaxRows = 1024
	// A Block is full at enoughRows, which hide the cost of each step's start, or at
	// enoughBytes, which stay in the second-level cache through all the steps.
	enoughRows, enoughBytes = 256, 64 << 10
)

// A Column has one value for each record of a Block, or nil where it has none. Values
// point into the input, or into the Block if they had to be decoded.
type Column = [MaxRows][]byte

// A Block is some records, as a column for each wanted field. Blank lines are left out.
type Block struct {
	Rows int
	// Lines are the records as they stand, without their line ends.
	Lines   Column
	Columns []*Column // one for each Ref, and then those that they are made from
	Units   []Unit    // one for each Ref
	// Problems complete the sentence "the line ...". Unless HasProblems, all are nil.
	Problems    [MaxRows]error
	HasProblems bool
	// LineCount is how many lines of the input the records came from.
	LineCount int
	// Commas says what a comma in a number is.
	Commas values.Commas

	row Row
}

// NewBlock returns an empty Block for so many Refs.
func NewBlock(refs int) *Block {
	b := &Block{Units: make([]Unit, refs)}
	b.setWidth(refs)
	return b
}

// Reset empties the Block, and ends the life of its decoded values.
func (b *Block) Reset() {
	if b.HasProblems {
		clear(b.Problems[:])
	}
	if memory.Poison(b.row.decoded); cap(b.row.decoded) > keptScratch {
		for _, column := range b.Columns {
			clear(column[:]) // or they would keep a long value alive
		}
	}
	b.Rows, b.LineCount, b.HasProblems, b.row.decoded = 0, 0, false, Reuse(b.row.decoded)
}

// Full reports whether the Block has enough to be worked on.
func (b *Block) Full() bool { return b.Rows >= enoughRows || len(b.row.decoded) > keptScratch/2 }

// Keep drops all but the given rows, which are in rising order.
func (b *Block) Keep(rows []uint16) {
	Pick(&b.Lines, &b.Lines, rows)
	for _, column := range b.Columns {
		Pick(column, column, rows)
	}
	if b.HasProblems {
		Pick(&b.Problems, &b.Problems, rows)
		clear(b.Problems[len(rows):b.Rows])
	}
	b.Rows = len(rows)
}

// Pick copies some rows to the start of a column. If they are in rising order, that may be their own.
func Pick[T any](to, from *[MaxRows]T, rows []uint16) {
	for i, row := range rows {
		to[i%MaxRows] = from[row%MaxRows]
	}
}

// addLines adds lines without parsing them.
func (b *Block) addLines(text []byte) (size int) {
	rows := b.Rows
	for line := range scan.Lines(text, '\n') {
		size += len(line) + 1
		b.Lines[rows%MaxRows] = withoutCR(line)
		if rows++; rows == MaxRows {
			break
		}
	}
	b.Rows, b.LineCount = rows, b.LineCount+rows-b.Rows
	return size
}

// addRow adds a record whose values are in the Row.
func (b *Block) addRow(record []byte) {
	for i, value := range b.row.Values {
		b.Columns[i][b.Rows%MaxRows] = value
	}
	b.Lines[b.Rows%MaxRows] = record
	b.Rows++
}

// setWidth keeps the columns that there are, which their users point at.
func (b *Block) setWidth(columns int) {
	for b.Columns = b.Columns[:cap(b.Columns)]; len(b.Columns) < columns; {
		b.Columns = slices.Clip(append(b.Columns, new(Column)))
	}
	b.Columns, b.row.Values = b.Columns[:columns], make([][]byte, columns)
}
