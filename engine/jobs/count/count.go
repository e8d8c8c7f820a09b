// Package count groups and aggregates log lines in process: it is
// "awk | sort | uniq -c" and more, as one engine.Job.
//
//	piece ─► block of columns ─► tests ─► keys ─► states ─► shuffle ─► rows ─► ranking ─► printer
//	         fields              columns   rows    states                       (a second step)
//
// Without aggregates there are no states: a key is a record, which the shuffle counts.
package count

import (
	"millrace/engine"
	"millrace/engine/input"
	"millrace/engine/jobs/internal/states"
)

// Job returns the job that answers the query about files. The caller adds its
// Resources and Output.
func (q *Query) Job(files []input.File) engine.Job {
	job := engine.Job{Inputs: files, Reducer: q.printAll}
	job.Mapper = func(s *engine.MapStage) error { return q.mapFiles(s, files) }
	if q.aggregates != nil {
		job.Layout = engine.Layout{Distinct: true, Group: q.layout.KeySize}
	}
	if q.top > 0 {
		ranking := q.rankingStep()
		job.Reducer = func(s *engine.ReduceStage) error { return q.rank(s, ranking) }
		job.Then = []*engine.Step{ranking}
	}
	return job
}

// Unusable tells which lines the finished job left out.
func (q *Query) Unusable() Unusable { return q.leftOut }

// ListMemory is what the lists of its tests take, whatever the input.
func (q *Query) ListMemory() int64 { return q.columns.ListMemory }

// mayRuleOut reports whether a key that is far from the top by a count can be dropped early.
func (q *Query) mayRuleOut() bool {
	return q.top > 0 && q.per < 0 && (q.by == 0 || q.options.MinCount <= 1 && q.aggregates.IsCount(q.by))
}

func (q *Query) mapFiles(s *engine.MapStage, files []input.File) error {
	scan, err := q.newScan(s.Stage, files)
	if err != nil {
		return err
	}
	defer scan.close()
	err = s.Pieces(s.Open(files, scan.readOptions), func() engine.PieceMapper { return scan.newMapper(s.Stage) })
	if err = scan.finish(err); err == nil && q.aggregates == nil && q.mayRuleOut() {
		err = s.KeepTop(q.top)
	}
	if err != nil || q.aggregates == nil {
		return err
	}
	var tables []*states.Table
	for _, w := range scan.scanners {
		tables = append(tables, w.table)
	}
	if err := q.aggregates.Settle(tables); err != nil {
		return err
	}
	if err := q.aggregates.ClearBacklogs(s, tables); err != nil {
		return err
	}
	var only [][]byte
	if q.mayRuleOut() {
		if only, err = q.aggregates.Candidates(s, tables, q.top, q.by); err != nil {
			return err
		}
	}
	return s.Each(len(tables), func(i int, out *engine.Emitter) error { return tables[i].Empty(out, only) })
}
