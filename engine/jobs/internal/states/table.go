package states

import (
	"iter"
	"slices"

	"millrace/engine"
	"millrace/engine/internal/fields"
	"millrace/engine/internal/shuffle"
	"millrace/engine/jobs/internal/columns"
	"millrace/engine/jobs/internal/rows"
)

// Table is one worker's states. It belongs to one goroutine, which must Close it.
type Table struct {
	*Plan
	block     block
	distincts []distinctValues
	edges     []*columns.Texts

	groups         *shuffle.Dictionary
	entries, found [fields.MaxRows]uint32
	recent         *recent
	backlog        *backlog
	// round tells a group from those that had its entry before the Table was emptied.
	round  int64
	logs   []valueLog     // for each measure
	texts  region[byte]   // of first and last values
	chosen region[uint32] // the groups to emit
	counts [][]int32      // of partition's buckets, for each depth
	rows   int64
	// emitted is the size of the values that it has been emptied of, or -1 before the first time.
	emitted int
	sketch  *Sketch
	least   int64 // the count below which keys are being shed

	reserved       engine.Reservation
	granted, limit int
	// chunk is how many values go into one record.
	chunk, largestChunk int
	// fills is how often it has been full.
	fills int
	out   *engine.Emitter
	err   error
}

type distinctValues struct {
	// known has one word for each value: the round and the group that it was last seen in.
	known *shuffle.Dictionary
	log   valueLog
	short [][]byte // a block's values, if any has a stand-in
}

const (
	// largestTable is well within what a Dictionary's entries can address.
	largestTable = 16 << 30
	// enoughValues are emptied while they are still in the caches, unless the states are
	// so many that emptying those would cost more.
	enoughValues = 4 << 20
)

// NewTable builds the Plan's expressions with e. The Checker's Table cannot be used.
func (p *Plan) NewTable(e *columns.Evaluator) *Table {
	t := &Table{Plan: p, groups: shuffle.NewDictionary(p.width), logs: make([]valueLog, len(p.measures)), emitted: -1}
	for _, s := range p.tests {
		t.block.tests = append(t.block.tests, e.Test(s.of))
	}
	for _, m := range p.measures {
		t.block.measures = append(t.block.measures, e.Number(m.of, m.sum == 0))
	}
	for _, s := range p.distincts {
		t.distincts = append(t.distincts, distinctValues{known: shuffle.NewDictionary(1)})
		t.block.texts = append(t.block.texts, e.Key(s.of).Texts)
	}
	for _, s := range p.edges {
		t.edges = append(t.edges, e.Text(s.of))
	}
	return t
}

// Budget gives the Table its memory.
func (t *Table) Budget(s *engine.Stage) { t.Share(s, 1) }

// Share is Budget for one of so many Tables of a worker.
func (t *Table) Share(s *engine.Stage, tables int) {
	if t.recent = (&recent{credit: mostCredit}); t.Sketch != nil {
		t.sketch = new(Sketch)
	}
	t.reserved, t.limit = s.Reserve(), int(min(s.Plan.Buffer/int64(tables), largestTable))
	t.largestChunk = min(t.limit>>15, 2048, max(16<<10/s.Workers, 128))
	t.sizeChunks()
}

// sizeChunks makes them smaller as the fills add up, since a Tally holds about one
// chunk from each time that any worker's Table was emptied.
func (t *Table) sizeChunks() {
	const fewFills = 16
	t.chunk = max(t.largestChunk*fewFills/max(t.fills, fewFills), 16)
}

// Eval works out the Table's columns, and passes on their problems.
func (t *Table) Eval(report func([]columns.Problem)) {
	for _, c := range t.block.tests {
		c.Eval()
		report(c.Problems)
	}
	for _, c := range t.block.measures {
		c.Eval()
		report(c.Problems)
	}
	for _, c := range t.block.texts {
		c.Eval()
		report(c.Problems)
	}
	for _, c := range t.edges {
		c.Eval()
		report(c.Problems)
	}
}

// Place tells where a block's lines are in the input: a line is at Offset less its capacity.
type Place struct {
	File, Offset int64
	Lines        *fields.Column
}

// Add takes in so many rows, which have been evaluated. Records go to out if the Table fills.
func (t *Table) Add(keys *rows.KeyMaker, count int, at Place, out *engine.Emitter) error {
	if t.out, t.rows = out, t.rows+int64(count); t.putsBy(count) {
		return t.putBy(keys.Keys(count, nil))
	}
	entries := t.entries[:count]
	if err := t.findEntries(keys, entries); err != nil {
		return err
	}
	for i, texts := range t.edges {
		t.addEdge(t.Plan.edges[i], texts, entries, at)
	}
	return t.add(&t.block, entries)
}

func (t *Table) add(b *block, entries []uint32) error {
	words := t.groups.Words
	for _, entry := range entries {
		words[entry]++
	}
	for i, test := range b.tests {
		counts := words[t.tests[i].word:]
		for row, entry := range entries {
			counts[entry] += int64(test.Verdicts[row%fields.MaxRows] / columns.True)
		}
	}
	for i, numbers := range b.measures {
		t.addNumbers(i, numbers, entries)
	}
	for i, texts := range b.texts {
		t.addDistinct(&t.distincts[i], texts, words[t.Plan.distincts[i].word:], entries)
	}
	if t.err != nil {
		return t.err
	}
	return t.makeRoom(entries)
}

// eachLog yields each log that is in use, with its word.
func (t *Table) eachLog() iter.Seq2[*valueLog, int] {
	return func(yield func(*valueLog, int) bool) {
		for i, m := range t.measures {
			if m.list > 0 && !yield(&t.logs[i], m.list) {
				return
			}
		}
		for i, d := range t.Plan.distincts {
			if !yield(&t.distincts[i].log, d.word) {
				return
			}
		}
	}
}

func (t *Table) size() (states, values int) {
	states = t.groups.Size() + 4*t.groups.Len() + t.texts.size()
	for i := range t.distincts {
		states += t.distincts[i].known.Size()
		values += t.distincts[i].log.size()
	}
	for i := range t.logs {
		values += t.logs[i].size()
	}
	return states, values
}

func (t *Table) makeRoom(entries []uint32) error {
	states, values := t.size()
	if states+values > t.granted {
		t.granted = min((states+values)/8*9, max(states+values, t.limit))
		if err := t.reserved.Resize(int64(t.granted)); err != nil {
			return err
		}
	}
	switch {
	case t.isCrowded():
		return t.shed()
	case states+values > t.limit:
		t.fills++
		t.sizeChunks()
		return t.Empty(t.out, nil)
	// Each time adds to what a Tally holds, so the times grow apart.
	case values > max(enoughValues, 8*t.groups.Size(), t.emitted/16) && (values > 8*states || t.movesOn(entries)):
		return t.emit(nil)
	}
	return nil
}

// movesOn reports whether the older half of the groups is no longer met, as with buckets of
// time. Emptying a group that goes on means emitting its distinct values again.
func (t *Table) movesOn(entries []uint32) bool {
	return len(entries) > 0 && int(slices.Min(entries)) > t.groups.End()/2
}

// Empty turns the states into records, and gives the memory back. Given some keys, it
// drops all others.
func (t *Table) Empty(out *engine.Emitter, only [][]byte) error {
	t.out = out
	defer t.reserved.Release()
	defer t.free()
	return t.emit(only)
}

// Close frees the memory.
func (t *Table) Close() {
	t.free()
	t.backlog.free()
}

func (t *Table) free() {
	t.groups.Close()
	t.recent.forget()
	for _, d := range t.distincts {
		d.known.Close()
	}
	for log := range t.eachLog() {
		log.free()
	}
	t.texts.free()
	t.chosen.free()
	t.granted = 0
}
