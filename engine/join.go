package engine

import (
	"io"

	"millrace/engine/output"
)

// Join runs tasks on the stage's workers, and writes what they produce to Output
// in order. A task that runs ahead never waits: past its share of the memory, its
// output goes to a temporary file.
func (s *Stage) Join(tasks int, produce func(task int, out *Sink) error) error {
	window := min(2*s.Workers, tasks)
	joiner := output.NewJoiner(s.Context, s.Output, window, s.outputRoom(2*max(window, 1)), s.tempFile)
	defer joiner.Close()
	return s.parallel(tasks, s.Workers, func(_, task int) error {
		return joiner.Part(task, func(out *Sink) error { return produce(task, out) })
	})
}

// outputRoom is the memory of one among so many parts of the output.
func (s *Stage) outputRoom(parts int) int {
	return int(min(max(s.budget.Output()/int64(parts), 256<<10), 256<<20))
}

// Render has reduce write the result of records to w, as a combiner needs to.
func (s *Stage) Render(w io.Writer, records *Records, reduce RangeReducer) error {
	joiner := output.NewJoiner(s.Context, w, 1, 256<<10, nil)
	defer joiner.Close()
	return joiner.Part(0, func(out *Sink) error { return reduce(records, out) })
}
