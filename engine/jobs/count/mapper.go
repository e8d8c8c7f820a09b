package count

import (
	"millrace/engine"
	"millrace/engine/input"
	"millrace/engine/internal/memory"
	"millrace/engine/jobs/internal/columns"
	"millrace/engine/jobs/internal/rows"
	"millrace/engine/jobs/internal/states"
)

// expressions are a query's, as one Evaluator has built them.
type expressions struct {
	tests []*columns.Test
	keys  []columns.Key
	table *states.Table // nil without aggregates
}

func (q *Query) build(e *columns.Evaluator) (x expressions) {
	for _, l := range q.limits {
		x.tests = append(x.tests, e.Since(l.Span, l.at, l.localOffset, l.until))
	}
	for _, test := range q.tests {
		x.tests = append(x.tests, e.Test(test))
	}
	for _, key := range q.keys {
		x.keys = append(x.keys, e.RewrittenKey(key))
	}
	if q.aggregates != nil {
		x.table = q.aggregates.NewTable(e)
	}
	return x
}

// A mapper turns one worker's records into keys and states.
type mapper struct {
	*scanner
	keyMaker rows.KeyMaker
	out      *engine.Emitter
}

func (s *scan) newMapper(stage *engine.Stage) engine.PieceMapper {
	m := s.buildMapper()
	if m.table != nil {
		m.table.Budget(stage)
		// States that are ruled out at the end cost too little for a backlog to pay.
		if !s.mayRuleOut() {
			m.table.AllowBacklog(stage)
		}
	}
	return m.mapPiece
}

func (s *scan) buildMapper() *mapper {
	m := new(mapper)
	m.scanner = s.newScanner(m.mapBlock)
	for _, key := range m.keys {
		m.keyMaker.Parts = append(m.keyMaker.Parts, key.Texts)
	}
	return m
}

func (m *mapper) mapPiece(p *input.Piece, out *engine.Emitter) error {
	m.out = out
	err := m.scanStrictly(p)
	if len(p.Data) > 2*memory.HugePage { // let go of the copies of a long line
		m.keyMaker.Keys(0, nil)
		memory.Collect(len(p.Data))
	}
	return err
}

func (m *mapper) mapBlock() error {
	b, p := m.block, m.piece
	if m.table == nil {
		m.out.EmitAll(m.keyMaker.Keys(b.Rows, nil))
		return nil
	}
	return m.table.Add(&m.keyMaker, b.Rows, states.Place{File: int64(p.File), Offset: p.Offset + int64(cap(p.Data)), Lines: &b.Lines}, m.out)
}
