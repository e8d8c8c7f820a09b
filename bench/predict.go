package bench

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"millrace/engine"
)

// A forecast is the work of a whole job, in seconds, and the cores that it has.
type forecast struct {
	cores, workers float64

	// mappers run side by side, and each is followed by another until tasks have run.
	mappers, tasks float64
	// Each takes startup, and together they take mapping if one did it all at their pace.
	startup, mapping, mappingCPU float64
	// unpacking is shared by as many cores as there are files.
	unpacking, files float64
	collecting       float64

	combinerStartup, combining float64
	sorting                    float64
	// reducing is with as many reducers side by side as the job has.
	reducerStartup, reducing, reducingCPU float64

	keys   float64
	spills bool
}

// recordOverhead is about what the shuffle holds for a record beside its bytes.
const recordOverhead = 32

// forecast scales the measurements of m up to the whole input.
func (l *lab) forecast(m *candidate, in Input, whole survey) forecast {
	tasks := l.mapTasks(m.Command, in.Bytes)
	mappers := max(min(tasks, l.Resources.Workers), 1)
	crew := m.crews[slices.IndexFunc(m.crews, func(c crew) bool { return c.workers >= mappers })]
	f := forecast{
		cores: float64(engine.Cores()), workers: float64(l.Resources.Workers), mappers: float64(mappers), tasks: float64(tasks),
		startup: crew.startup, mapping: crew.pace * whole.bytes, mappingCPU: crew.cpu * whole.bytes,
		unpacking: whole.unpacking, files: float64(in.Files),
	}
	f.follow(m, whole.bytes/float64(in.Checked.Bytes), l.stage.Plan.Pool)
	f.spills = f.spills && !l.MapOnly
	return f
}

// follow adds the work behind the mappers, for scale times the checked sample. The
// shuffle has pool bytes.
func (f *forecast) follow(m *candidate, scale float64, pool int64) {
	d := m.downstream
	// Each of these says how many times as much there is as in the sample.
	lines := f.tasks * math.Pow(scale/f.tasks, m.outputGrowth)
	keys := min(d.keys.growth(scale), math.Pow(scale, m.outputGrowth))
	reduced, folded := lines, d.lines // the shuffle folds equal lines into one record
	switch {
	case m.Combiner != nil && !m.Combiner.BuiltIn:
		reduced = min(lines, max(keys, f.mappers*d.keys.growth(scale/f.mappers))) // each worker's keys
		f.combinerStartup, f.combining = m.Combiner.Startup, m.Combiner.Seconds*lines
	case m.Combiner != nil, m.Reducer != nil && m.Reducer.BuiltIn && !strings.Contains(m.Reducer.Command, "uniq"): // which folds whole lines
		reduced, folded = keys, d.keys
	}
	held, records := folded.distinct, folded.growth(scale)
	if sampled := float64(m.Output.Lines); held > sampled/2 {
		// A worker folds so few repeats only once it has met each record about three times.
		held, records = sampled, f.mappers*3*held*folded.growth(scale/f.mappers)/sampled
	}
	records = min(records, lines)
	f.collecting, f.sorting, f.keys = d.collect*lines, d.sort*records, float64(m.Output.Keys)*keys
	if r := m.Reducer; r != nil && !r.BuiltIn {
		f.reducerStartup, f.reducing, f.reducingCPU = r.Startup, r.Seconds*reduced, r.cpu*reduced
	}
	if m.Output.Lines > 0 && (m.Combiner == nil || m.Combiner.BuiltIn) {
		f.spills = held*records*float64(m.Output.Bytes/m.Output.Lines+recordOverhead) > float64(pool)
	}
}

// feeding is the share of the cores that moving a mapper's bytes keeps busy. It was
// spent when the mappers were timed, but is not part of their CPU.
const feeding = 0.1

// predict adds up the phases, which follow one another.
func (f forecast) predict() Prediction {
	p := Prediction{Mappers: int(f.mappers), Keys: int64(math.Round(f.keys)), Spills: f.spills}
	p.Startup = f.startup*math.Ceil(f.tasks/f.mappers) + f.combinerStartup + f.reducerStartup

	// The engine's own work takes the cores that the mappers leave idle, and then theirs.
	p.Map = f.mapping / f.mappers
	idle := max(p.Map*f.cores*(1-feeding)-f.mappingCPU, 0)
	p.Map += max(f.collecting+f.unpacking-idle, 0) / f.cores
	p.Map = max(p.Map, f.collecting/f.mappers, f.unpacking/min(f.files, f.workers))

	p.Combine = f.combining / min(f.mappers, f.cores)
	// Ranges of keys are sorted while the reducer reads earlier ones.
	p.Reduce = max(f.reducing, (f.reducingCPU+f.sorting)/f.cores, f.sorting/f.workers)
	p.Seconds = p.Startup + p.Map + p.Combine + p.Reduce
	return p
}

// rank goes by the time of the job on size bytes.
func rank(mappers []Mapper, size int64) []Rank {
	mappers = slices.Clone(mappers)
	slices.SortStableFunc(mappers, func(a, b Mapper) int { return cmp.Compare(a.Prediction.Seconds, b.Prediction.Seconds) })
	best := &mappers[0]
	ranks := []Rank{{Command: best.Command, Ratio: 1, Seconds: best.Prediction.Seconds}}
	for i := range mappers[1:] {
		m := &mappers[i+1]
		ratio, stdDev := m.predicted().over(best.predicted())
		ranks = append(ranks, Rank{m.Command, ratio, stdDev, m.Prediction.Seconds, breakEven(best, m, size)})
	}
	return ranks
}

// predicted is the job's time, as uncertain as the mapper's own runs were.
func (m *Mapper) predicted() Spread {
	runs := m.Seconds
	if m.Steady != nil && m.Prediction.Map > m.Prediction.Startup {
		runs = m.Steady.BytesPerSecond
	}
	return Spread{Mean: m.Prediction.Seconds, StdDev: m.Prediction.Seconds * runs.StdDev / runs.Mean}
}

// breakEven is the size of input on which the job takes as long with a as with b, or 0
// unless one of them clearly starts sooner and the other clearly works faster.
func breakEven(a, b *Mapper, size int64) int64 {
	const clearly, leastLead = 1.05, 0.005 // seconds
	if a.Prediction.Startup > b.Prediction.Startup {
		a, b = b, a
	}
	early, late := a.Prediction, b.Prediction
	slow, fast := early.Seconds-early.Startup, late.Seconds-late.Startup
	if a.Steady == nil || late.Startup < early.Startup*clearly+leastLead || slow <= fast*clearly {
		return 0
	}
	return int64(float64(size) * (late.Startup - early.Startup) / (slow - fast))
}
