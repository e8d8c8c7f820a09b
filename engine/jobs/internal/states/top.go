package states

import (
	"millrace/engine"
	"millrace/engine/internal/shuffle"
)

// IsCount reports whether an aggregate, numbered from 1, counts rows.
func (p *Plan) IsCount(column int) bool { return p.outputs[column-1].function == "count" }

// Candidates returns keys among which the top rows are sure to be, ranked by the count
// (column 0) or by one that IsCount. It returns nil if it cannot rule any out, as
// when some states have already become records.
func (p *Plan) Candidates(s *engine.MapStage, tables []*Table, top, column int) (keys [][]byte, err error) {
	word, room := 0, 0
	if column > 0 {
		word = p.tests[p.outputs[column-1].index].word
	}
	var counts []shuffle.Counts
	for _, t := range tables {
		if t.emitted >= 0 {
			return nil, nil
		}
		counts, room = append(counts, t.groups.Counts(word)), t.limit
	}
	return shuffle.Candidates(counts, top, room, func(tasks, _ int, do func(thread, task int) error) error {
		return s.Each(tasks, func(task int, _ *engine.Emitter) error { return do(0, task) })
	})
}
