package screen

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"millrace/engine"
)

func TestProgressLine(t *testing.T) {
	start := time.Unix(0, 0)
	for _, c := range []struct {
		width int
		size  int64
		want  string
	}{
		{79, 1e9, "map ███████░░░░░░░░░░░░░░░░░░░░░░  25%   250 MB of 1.00 GB   125 MB/s  ETA 0:06"},
		{39, 1e9, "map ██░░░░░░░  25%   125 MB/s  ETA 0:06"},
		{19, 1e9, "map   25%  ETA 0:06"},
		{5, 1e9, "map …"},
		{79, -1, "map   250 MB   125 MB/s"},
	} {
		var meter engine.Meter
		meter.InputSize.Store(c.size)
		meter.InputBytes.Store(250e6)
		got := NewProgress(&meter, start).Line(Chart{Width: c.width}, start.Add(2*time.Second))
		if got != c.want || columns(got) > c.width {
			t.Errorf("in %d columns:\n got %q\nwant %q", c.width, got, c.want)
		}
	}
}

func TestProgressNamesWhatHasStalled(t *testing.T) {
	for want, wait := range map[string]func(*engine.Meter){
		"mapper stalled for 0:08": func(m *engine.Meter) { m.FullPipes.Add(1) },
		"no input for 0:08":       func(*engine.Meter) {},
		"B/s":                     func(m *engine.Meter) { m.FullPipes.Add(1); m.ChildBytes.Add(1) },
	} {
		var meter engine.Meter
		meter.InputSize.Store(-1)
		meter.InputBytes.Store(1000)
		start := time.Unix(0, 0)
		p, line := NewProgress(&meter, start), ""
		for second := range 9 {
			wait(&meter)
			line = p.Line(Chart{Width: 39}, start.Add(time.Duration(second+1)*time.Second))
		}
		if !strings.HasSuffix(line, want) {
			t.Errorf("got %q, want it to end in %q", line, want)
		}
	}
}

func TestProgressFollowsTheReducePhase(t *testing.T) {
	var meter engine.Meter
	start := time.Unix(0, 0)
	p, line := NewProgress(&meter, start), ""
	err := engine.Run(context.Background(), engine.Job{
		Resources: engine.Resources{Meter: &meter}, Output: io.Discard,
		Mapper: func(*engine.MapStage) error { return nil },
		Reducer: func(*engine.ReduceStage) error {
			meter.SortedBytes.Store(100e6)
			p.Line(Chart{Width: 79}, start.Add(time.Minute))
			meter.ReducedBytes.Store(10e6)
			line = p.Line(Chart{Width: 79}, start.Add(time.Minute+10*time.Second))
			return nil
		},
	})
	if err != nil || !strings.HasPrefix(line, "reduce ") || !strings.HasSuffix(line, "10%  10.0 MB of 100 MB  1.00 MB/s  ETA 1:30") {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestBottleneck(t *testing.T) {
	const s = time.Second
	for want, phase := range map[string]phaseStats{
		"the mapper, with 90%":                  {name: "map", wall: 5 * s, engineCPU: s, childCPU: 9 * s, children: 2},
		"try --reducers":                        {name: "reduce", wall: 5 * s, engineCPU: s, childCPU: 5 * s, children: 1},
		"engine's map phase, on 1.8 of 2 cores": {name: "map", wall: 5 * s, engineCPU: 9 * s},
		"A larger -S":                           {name: "sort", wall: s, engineCPU: s, runs: 3},
		"waiting":                               {name: "map", wall: 5 * s, engineCPU: s},
	} {
		if got := bottleneck(phase, 2); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}
