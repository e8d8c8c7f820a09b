package pipeline

import (
	"bytes"
	"cmp"
	"fmt"
	"io"

	"millrace/engine"
	"millrace/engine/child"
	"millrace/engine/input"
	"millrace/engine/jobs/linesort"
)

// step is one checked set of Options.
type step struct {
	Options
	number int
	label  string // stands before a role in messages

	// sides has one entry, unless the step is a join.
	sides             []side
	combiner, reducer *child.Command
	// builtIn is what folds the numbers, if anything does.
	builtIn *builtIn
	// write turns records into the lines for the reducer, or into the result if there is none.
	write   engine.RangeReducer
	order   *linesort.Order
	shuffle *engine.Step // nil if MapOnly
	next    *step
}

func (st *step) newShuffle() *engine.Step {
	// A step without a sort has one mapper for each reducer before it, and so would notice.
	feedsMappers := st.next != nil && st.next.MapOnly
	if st.write = st.order.Write; st.builtIn != nil {
		st.write = st.builtIn.writeLines
	} else if st.reducer != nil && len(st.Keys) == 0 && !feedsMappers {
		if uniq := uniqInProcess(st.reducer); uniq != nil {
			st.write, st.reducer = uniq, nil
		}
	}
	shuffle := &engine.Step{Reducer: st.reduce}
	switch {
	case st.builtIn != nil:
		shuffle.Layout = st.builtIn.Layout()
	case st.reducer == nil || st.Reducers <= 1:
	case len(st.Keys) > 0:
		shuffle.Layout.Group = st.order.FirstKeyLen
	default:
		separator := cmp.Or(st.Separator, "\t")[0]
		shuffle.Layout.Group = func(line []byte) int {
			if i := bytes.IndexByte(line, separator); i >= 0 {
				return i
			}
			return len(line)
		}
	}
	if st.combiner != nil {
		shuffle.Combiner = &engine.Combiner{Run: st.combine, BuildsRecords: len(st.Keys) > 0 && st.builtIn == nil}
	}
	return shuffle
}

// collector emits whole lines as records.
type collector func(s *engine.Stage, lines []byte, out *engine.Emitter) error

// collect emits lines as the shuffle needs them.
func (st *step) collect(s *engine.Stage, lines []byte, out *engine.Emitter) error {
	if st.builtIn != nil {
		return st.builtIn.emitLines(lines, out)
	}
	return st.collectLines(s, lines, out)
}

// collectMapped is collect for lines that may meet a combiner command first.
func (st *step) collectMapped(s *engine.Stage, lines []byte, out *engine.Emitter) error {
	if st.combiner != nil {
		return st.collectLines(s, lines, out)
	}
	return st.collect(s, lines, out)
}

func (st *step) collectLines(s *engine.Stage, lines []byte, out *engine.Emitter) error {
	if err := st.order.Admit(lines, &s.Plan); err != nil {
		return err
	}
	st.order.Emit(lines, out)
	return nil
}

// collectFrom returns a drain that collects c's output.
func collectFrom(s *engine.Stage, c *child.Command, out *engine.Emitter, collect collector) func(io.Reader) error {
	return func(stdout io.Reader) error {
		return s.Scan(stdout, fmt.Sprintf("the output of %v", c), nil, func(lines []byte) error {
			if err := collect(s, lines, out); err != nil {
				return err
			}
			return out.Flush()
		})
	}
}

func (st *step) combine(s *engine.Stage, records *engine.Records, out *engine.Emitter) error {
	result, err := st.Counters.exec(s, *st.combiner,
		func(stdin *child.Stdin) error { return s.Render(stdin, records, st.order.Write) },
		collectFrom(s, st.combiner, out, st.collect))
	if err == nil && result.StoppedEarly {
		return fmt.Errorf("%v stopped reading before the end of its input, so records would be lost", st.combiner)
	}
	return err
}

func (st *step) reduce(s *engine.ReduceStage) error {
	if st.reducer == nil && st.next == nil {
		return engine.ReduceEach(st.write)(s)
	}
	ranges := max(st.Reducers, 1)
	if st.reducer == nil {
		// Each worker then feeds the next step, unless that wants one stream.
		if ranges = 1; !st.next.wantsOneStream(s.Stage) {
			ranges = int(min(s.Size()/input.LeastPiece+1, int64(s.Workers)))
		}
	}
	return st.deliver(s.Stage, func(output io.Writer, take taker) error {
		s.Output = output
		return s.Split(ranges, func(part *engine.ReduceStage) error {
			sorted := func(w io.Writer) error { return part.Reduce(w, func() engine.RangeReducer { return st.write }) }
			drain := func(r io.Reader) error { return take(r, part.Output) }
			if st.reducer == nil {
				return pipe(part.Stage, sorted, drain)
			}
			_, err := st.Counters.exec(part.Stage, *st.reducer, func(stdin *child.Stdin) error { return sorted(stdin) }, drain)
			return err
		})
	})
}
