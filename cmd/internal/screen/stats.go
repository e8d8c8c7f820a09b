package screen

import (
	"fmt"
	"io"
	"strings"
	"time"

	"millrace/engine"
)

// phaseStats is one column of --stats.
type phaseStats struct {
	name                        string
	wall, engineCPU, childCPU   time.Duration
	children, records           int64
	bytes                       int64
	runs, runBytes, storedBytes int64
}

func readPhase(m *engine.Meter, phase engine.Phase, bytes int64) phaseStats {
	p := &m.Phases[phase]
	return phaseStats{
		phase.String(), p.Wall, p.EngineCPU, time.Duration(p.ChildCPU.Load()), p.Children.Load(), p.Records.Load(),
		bytes, p.Runs.Load(), p.RunBytes.Load(), p.StoredBytes.Load(),
	}
}

// DrawStats writes where a finished job's time went. Written is the size of its result.
func (c Chart) DrawStats(w io.Writer, m *engine.Meter, written int64) error {
	phases := []phaseStats{readPhase(m, engine.Mapping, m.InputBytes.Load())}
	if m.Phases[engine.Reducing].Wall > 0 {
		phases = append(phases, readPhase(m, engine.Sorting, m.SortedBytes.Load()), readPhase(m, engine.Reducing, m.SortedBytes.Load()))
	}
	p := newPage(c)
	// Phases are the columns: three of them fit a narrow window, where eight figures would not.
	row := func(color, label string, cell func(phaseStats) string) {
		line, blank := fmt.Sprintf("%-12s", label), true
		for _, phase := range phases {
			text := cell(phase)
			if blank = blank && text == ""; text == "" {
				text = "-"
			}
			line += fmt.Sprintf(" %8s", text)
		}
		if !blank {
			p.text.WriteString(p.paint(color, line) + "\n")
		}
	}
	row(bold, "", func(s phaseStats) string { return s.name })
	row("", "time", func(s phaseStats) string { return timeSpan(s.wall.Seconds()) })
	row("", "engine CPU", func(s phaseStats) string { return timeSpan(s.engineCPU.Seconds()) })
	row("", "children CPU", func(s phaseStats) string { return unlessZero(s.children, timeSpan(s.childCPU.Seconds())) })
	row("", "children", func(s phaseStats) string { return unlessZero(s.children, quantity(s.children)) })
	row("", "bytes in", func(s phaseStats) string { return byteSize(s.bytes) })
	row("", "records out", func(s phaseStats) string { return unlessZero(s.records, quantity(s.records)) })
	row("", "spills", func(s phaseStats) string { return quantity(s.runs) })
	row("", "spilled", func(s phaseStats) string { return unlessZero(s.runs, byteSize(s.runBytes)) })
	row("", "  on disk", func(s phaseStats) string { return unlessZero(s.runs, byteSize(s.storedBytes)) })

	var wall time.Duration
	longest := phases[0]
	for _, phase := range phases {
		if wall += phase.wall; phase.wall > longest.wall {
			longest = phase
		}
	}
	workers := m.Workers.Load()
	p.flow(bold, "Total: ", []string{
		timeSpan(wall.Seconds()) + " on " + plural(workers, "worker") + ",",
		byteSize(int64(float64(m.InputBytes.Load())/wall.Seconds())) + "/s in,", byteSize(written) + " out",
	})
	p.prose(bold, "Bottleneck: ", bottleneck(longest, min(workers, int64(engine.Cores()))))
	return p.flush(w)
}

func unlessZero(n int64, text string) string {
	if n == 0 {
		return ""
	}
	return text
}

// bottleneck says which side held up the job's longest phase.
func bottleneck(s phaseStats, cores int64) string {
	cpu := s.engineCPU + s.childCPU
	busy := cpu.Seconds() / s.wall.Seconds()
	script := map[string]string{"map": "mapper", "reduce": "reducer"}[s.name]
	var text strings.Builder
	switch {
	case s.wall < 20*time.Millisecond: // a few ticks of the scheduler
		return "none; the job was too short to have one."
	case busy < 0.5:
		suspects := map[string]string{"map": "the input", "sort": "the temporary directory", "reduce": "the output"}[s.name]
		if s.children > 0 {
			suspects += ", a " + script + " that sleeps"
		}
		return fmt.Sprintf("waiting. The %s phase kept %.1f cores busy; look at %s or other load on the machine.", s.name, busy, suspects)
	case s.childCPU > s.engineCPU:
		fmt.Fprintf(&text, "the %s, with %.0f%% of the %s phase's CPU.", script, 100*s.childCPU.Seconds()/cpu.Seconds(), s.name)
		if script == "mapper" {
			text.WriteString(" millrace bench can help to tune it.")
		} else if s.children == 1 && cores > 1 {
			text.WriteString(" If it works key by key, try --reducers or a combiner.")
		}
	default:
		fmt.Fprintf(&text, "the engine's %s phase, on %.1f of %s.", s.name, min(busy, float64(cores)), plural(cores, "core"))
		if s.runs > 0 {
			text.WriteString(" A larger -S would spill less.")
		}
	}
	return text.String()
}
