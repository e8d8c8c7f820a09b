package bench

import "time"

// All in seconds.
const (
	// A run is long enough to time to a percent, and longer for a mapper that is
	// slow to start, so that start-up stays near a twentieth of it.
	shortestRun, longestRun = 0.4, 1.0
	// The checks run the job about six times.
	checkRun = 0.25
)

// Three runs are the fewest whose median drops an outlier. Scaling is timed for each
// number of workers, so it gets fewer.
const startupRuns, scalingRuns = 3, 2

// startup is the median time that a mapper takes over one line.
func (l *lab) startup(command string, pool sample) (float64, error) {
	line := pool.thin(1).text()
	times, _, err := l.repeat(startupRuns, command, line, 1)
	if err != nil {
		return 0, err
	}
	return spreadOf(times).Median, nil
}

// repeat returns the wall time of each run, and their mean CPU time.
func (l *lab) repeat(runs int, command string, text []byte, workers int) (times []float64, cpu float64, err error) {
	for range runs {
		u, err := l.time(command, text, workers)
		if err != nil {
			return nil, 0, err
		}
		times, cpu = append(times, u.wall.Seconds()), cpu+u.cpu.Seconds()/float64(runs)
	}
	return times, cpu, nil
}

// fitTo returns as much of pool as work gets through in about seconds, its fixed
// cost aside. Work also says how much it printed, which must fit in memory.
func (l *lab) fitTo(pool sample, seconds float64, work func(text []byte) (printed int, err error)) (sample, error) {
	if l.Sample != 0 {
		return pool, nil
	}
	start := time.Now()
	if _, err := work(pool.thin(1).text()); err != nil {
		return sample{}, err
	}
	fixed := time.Since(start).Seconds()
	seconds = max(seconds, min(4*fixed, longestRun)) // or the jitter of a slow start would pass for work
	return pool.fit(func(text []byte) (float64, error) {
		start := time.Now()
		printed, err := work(text)
		return max((time.Since(start).Seconds()-fixed)/seconds, float64(printed)/float64(min(poolSize, l.room)/2)), err
	})
}

// fitChecks returns the sample that all the checks share.
func (l *lab) fitChecks(pool sample) (_ sample, err error) {
	for i, command := range l.Mappers {
		l.doing("mapper %d: sizing the sample", i+1)
		pool, err = l.fitTo(pool, checkRun, func(text []byte) (int, error) {
			mapped, err := l.apply(mapStep(command), text)
			if last, ok := l.lastStep(); ok && err == nil {
				_, err = l.apply(last, mapped)
			}
			return len(mapped), err
		})
		if err != nil {
			break
		}
	}
	return pool, err
}

// measure times one mapper by itself, with its output thrown away.
func (l *lab) measure(number int, m *Mapper, pool sample) error {
	l.doing("mapper %d: warming up", number)
	timed, err := l.fitTo(pool, min(max(20*m.Startup, shortestRun), longestRun), func(text []byte) (int, error) {
		_, err := l.time(m.Command, text, 1)
		return 0, err
	})
	if err != nil {
		return err
	}
	text := timed.text()
	m.Timed = sizeOf(text)
	// Watching costs a little, so it is done in the first warm-up run.
	if err := l.watch(m, text); err != nil {
		return err
	}
	if _, _, err := l.repeat(l.Warmup-1, m.Command, text, 1); err != nil {
		return err
	}

	l.doing("mapper %d: timing", number)
	if m.Times, m.CPU, err = l.repeat(l.Runs, m.Command, text, 1); err != nil {
		return err
	}
	m.Seconds = spreadOf(m.Times)
	m.BytesPerSecond, m.LinesPerSecond = m.Seconds.rate(m.Timed.Bytes), m.Seconds.rate(m.Timed.Lines)

	// Each worker gets the whole sample, as it would get plenty of a large input.
	m.Scaling = []Speedup{{1, 1}}
	for workers := 1; workers < l.Resources.Workers; {
		workers = min(2*workers, l.Resources.Workers)
		l.doing("mapper %d: %d workers", number, workers)
		times, _, err := l.repeat(min(l.Runs, scalingRuns), m.Command, text, workers)
		if err != nil {
			return err
		}
		m.Scaling = append(m.Scaling, Speedup{workers, float64(workers) * m.Seconds.Mean / spreadOf(times).Mean})
	}
	return nil
}
