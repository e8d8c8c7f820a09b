// Package bench measures mapper scripts on a sample of their input, and finds
// the bugs that give a wrong answer only when a job is split between workers.
//
// Run draws a sample (sample.go), times each mapper on it (timing.go), and then
// gets one result in two ways that must agree (check.go). Where they do not, it
// shrinks the input to a few lines (shrink.go). All of it runs on the engine (lab.go).
package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"millrace/engine"
	"millrace/engine/input"
)

// All is the Sample that leaves nothing out.
const All = math.MaxInt64

// poolSize is the most that is sampled by default: a few tenths of a second's
// work for a fast awk.
const poolSize = 64 << 20

// Options describe a job and how to measure it. Commands are as in `millrace run`.
type Options struct {
	Mappers           []string // at least one
	Combiner, Reducer string
	Files             []input.File
	SkipHeader        int
	Runs, Warmup      int // Runs is at least 1
	// Sample is how many bytes to use, or All. With 0 each mapper gets as much as
	// it handles in a fraction of a second.
	Sample int64
	// Resources.Workers is the most workers tried side by side.
	Resources engine.Resources
	// Doing, if set, is told of each step.
	Doing func(step string)
}

// Run measures and checks the mappers. A bug is a Finding, not an error; a
// command that fails on the sample as it stands is an error.
func Run(ctx context.Context, o Options) (report *Report, err error) {
	err = inLab(ctx, o, func(l *lab) error {
		report, err = l.study()
		return err
	})
	return report, err
}

func (l *lab) study() (*Report, error) {
	l.doing("sampling the input")
	pool, err := l.drawPool()
	if err != nil {
		return nil, err
	}
	r := &Report{Mappers: make([]Mapper, len(l.Mappers)), Agree: true}
	for i, command := range l.Mappers {
		l.doing("mapper %d: start-up", i+1)
		r.Mappers[i].Command = command
		if r.Mappers[i].Startup, err = l.startup(command, pool); err != nil {
			return nil, err
		}
	}
	checked, err := l.fitChecks(pool)
	if err != nil {
		return nil, err
	}
	c := &checker{lab: l, sample: checked.text(), findings: []Finding{}}
	r.Input = Input{Files: len(l.Files), Checked: sizeOf(c.sample), Sampled: checked.partial, HeadOnly: checked.headOnly}

	mapped := make([][]byte, len(l.Mappers))
	for i, command := range l.Mappers {
		l.doing("mapper %d: keys", i+1)
		if mapped[i], err = l.apply(mapStep(command), c.sample); err != nil {
			return nil, err
		}
	}
	nextSecond := time.Now().Truncate(time.Second).Add(time.Second + 20*time.Millisecond) // a coarse clock lags by a tick
	for i := range r.Mappers {
		if err := l.measure(i+1, &r.Mappers[i], pool); err != nil {
			return nil, err
		}
		if err := l.explain(&r.Mappers[i], mapped[i], r.Input.Checked); err != nil {
			return nil, err
		}
	}
	r.Ranking = rank(r.Mappers)

	time.Sleep(time.Until(nextSecond)) // so that a mapper that prints the time shows it
	if r.Agree, err = c.checkAll(mapped); err != nil {
		return nil, err
	}
	r.Findings = c.findings
	return r, l.stage.Context.Err()
}

func (l *lab) drawPool() (sample, error) {
	size := min(cmp.Or(l.Sample, poolSize), l.room)
	pool, err := draw(l.Files, l.SkipHeader, size, l.read)
	switch {
	case err != nil:
		return pool, err
	case pool.size == 0:
		return pool, errors.New("the input is empty, so there is nothing to measure")
	case pool.partial && l.Sample > l.room:
		return pool, errTooLarge("the sample")
	}
	return pool, nil
}

func errTooLarge(what string) error {
	return fmt.Errorf("%s does not fit in memory; give a smaller --sample or a larger -S", what)
}

// explain adds what the mapper's output says about the rest of the job.
func (l *lab) explain(m *Mapper, mapped []byte, checked Size) error {
	m.Output = describe(mapped, checked)
	if l.Combiner != "" {
		combined, err := l.apply(combineStep(l.Combiner), mapped)
		if err != nil {
			return err
		}
		m.Output.combinesTo(int64(len(combined)))
	}
	m.Advice = advise(m, l.Combiner != "")
	return nil
}

// rank goes by throughput, since each mapper may have had a sample of its own size.
func rank(mappers []Mapper) []Rank {
	mappers = slices.Clone(mappers)
	slices.SortStableFunc(mappers, func(a, b Mapper) int { return cmp.Compare(b.BytesPerSecond.Mean, a.BytesPerSecond.Mean) })
	ranks := []Rank{{Command: mappers[0].Command, Ratio: 1}}
	for _, m := range mappers[1:] {
		ratio, stdDev := mappers[0].BytesPerSecond.over(m.BytesPerSecond)
		ranks = append(ranks, Rank{m.Command, ratio, stdDev})
	}
	return ranks
}
