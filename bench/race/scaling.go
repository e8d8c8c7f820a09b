package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// manyThreads is the machine that millrace is designed for.
const manyThreads = 64

// spanTag builds a millrace that says how long its longest chain of tasks is.
const spanTag = "span"

// A scaling is how one job bears many threads, in seconds of CPU. Few cores can measure all of it.
type scaling struct {
	Workload string  `json:"workload"`
	Size     int64   `json:"size"`
	Command  string  `json:"command"`
	TwoCPU   float64 `json:"cpuWith2Threads"`
	ManyCPU  float64 `json:"cpuWith64Threads"`
	Work     float64 `json:"work"`
	Span     float64 `json:"span"`
}

func scalingWorkloads() []workload {
	return []workload{
		{name: "scale-top", input: "access", ours: "count -f 1 --top 10 {in}"},
		{name: "scale-percentiles", input: "access", ours: "count -f path -a p50:bytes,p99:bytes {in}"},
		{name: "scale-sort", input: "access", ours: "sort {in}"},
		{name: "scale-sort-spill", input: "ids", ours: "sort -S 1G -T tmp {in}"},
		{name: "scale-count-spill", input: "ids", ours: "count -S 1G -T tmp {in}"},
	}
}

// scale fails if the number of threads changes the result.
func (t *track) scale(w workload, size int64) (r scaling, err error) {
	h := &heat{track: t, workload: w, size: size}
	if h.dir, err = t.prepare(w, size); err != nil {
		return r, err
	}
	defer clean(h.dir) //nolint:errcheck // the next race cleans too
	newLane := func(binary string, threads int) *lane {
		return &lane{contestant: contestant{command: fmt.Sprintf("GOMAXPROCS=%d exec %s %s -j %[1]d -o tmp/result", threads, binary, w.ours)}}
	}
	two, many, watched := newLane("millrace", 2), newLane("millrace", manyThreads), newLane(spanTag, manyThreads)
	if _, err = h.time(two, 0); err == nil {
		h.want, err = h.digestResult(false)
	}
	var works, spans, shells []time.Duration
	for range 3 * t.runs {
		for _, l := range []*lane{two, many, watched} {
			if err == nil {
				err = h.run(l, 0)
			}
		}
		if err != nil {
			return r, err
		}
		work, span, err := readSpan(filepath.Join(h.dir, "stderr"), watched.samples[len(watched.samples)-1].cpu)
		if err != nil {
			return r, err
		}
		// The process's CPU time begins with that of the shell that it replaced.
		shell, err := h.measure(h.dir, ":", 0)
		if err != nil {
			return r, err
		}
		works, spans, shells = append(works, work), append(spans, span), append(shells, shell.cpu)
	}
	// A hiccup in any of a thousand tasks lengthens the span, so the quietest run tells most.
	// Being watched must not add to the work.
	shell := slices.Min(shells).Seconds()
	work, span := min(slices.Min(works).Seconds(), many.entry().CPU)-shell, slices.Min(spans).Seconds()-shell
	return scaling{w.name, size, "millrace " + w.summary(), two.entry().CPU, many.entry().CPU, work, span}, nil
}

// readSpan takes all that the process did after its report, its exit too, for serial.
func readSpan(stderr string, cpu time.Duration) (work, span time.Duration, err error) {
	text, err := os.ReadFile(stderr)
	if err != nil {
		return 0, 0, err
	}
	var reportedAt time.Duration
	_, report, _ := strings.Cut(string(text), "span:")
	if _, err := fmt.Sscan(report, &work, &span, &reportedAt); err != nil {
		return 0, 0, fmt.Errorf("no span in %q: %w", text, err)
	}
	rest := max(cpu-reportedAt, 0)
	return work + rest, span + rest, nil
}

// row is its line of the table.
func (s scaling) row() string {
	return fmt.Sprintf("| `%s` | %s | %s | %s | %.2fx | %s | %.0f |", s.Command, sizeText(s.Size),
		secondsText(s.TwoCPU), secondsText(s.ManyCPU), s.ManyCPU/s.TwoCPU, secondsText(s.Span), s.Work/s.Span)
}

// runScaling measures at the largest size.
func runScaling(t *track, all *results, chosen []workload) error {
	if len(chosen) == 0 {
		return nil
	}
	if err := t.build("millrace/cmd/millrace", spanTag); err != nil {
		return err
	}
	for _, w := range chosen {
		s, err := t.scale(w, t.sizes[len(t.sizes)-1])
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		fmt.Println(s.row())
		all.mergeScaling(s)
		if err := all.save(t.results); err != nil {
			return err
		}
	}
	return nil
}
