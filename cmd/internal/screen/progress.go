package screen

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"millrace/engine"
)

const (
	rateWindow = 5 * time.Second // long enough to even out pieces, short enough to follow a change
	stallAfter = 5 * time.Second
	longestBar = 30
)

// Progress turns a job's Meter into a status line.
type Progress struct {
	meter *engine.Meter
	phase engine.Phase
	marks []mark // of this phase, covering rateWindow

	activity  int64 // a sum of counters that stands still only when the job does
	lastMoved time.Time
	fullPipes int64
}

// A mark is how many bytes were done at some time.
type mark struct {
	at   time.Time
	done int64
}

// The parts of the line, from the least needed.
const (
	needBytes = iota
	needRate
	needBar
	needETA
	needPercent
	needStall
)

// NewProgress follows a job that starts at the given time.
func NewProgress(meter *engine.Meter, start time.Time) *Progress {
	return &Progress{meter: meter, phase: engine.Mapping, marks: []mark{{start, 0}}, lastMoved: start}
}

// A field is a part of the line; in a narrow window the least needed go first.
type field struct {
	text string
	room int // it is padded to this, so that the bar keeps its length
	need int
}

// Line returns the status at this moment: phase, bar, bytes, rate and time left in the phase.
func (p *Progress) Line(window Chart, now time.Time) string {
	phase := max(p.meter.Phase(), engine.Mapping)
	done, total := p.meter.InputBytes.Load(), p.meter.InputSize.Load()
	if phase == engine.Reducing {
		done, total = p.meter.ReducedBytes.Load(), p.meter.SortedBytes.Load()
	}
	rate := p.rate(phase, mark{now, done})
	stall := p.stall(phase, now)
	switch {
	case phase == engine.Done:
		return ""
	case phase == engine.Sorting:
		return window.Fit("sort  " + clock(now.Sub(p.marks[0].at)))
	case total <= 0 || done > total+total/8: // a pipe, or a file whose size says nothing
		fields := []field{{byteSize(done), 7, needBytes}, {byteSize(int64(rate)) + "/s", 9, needRate}}
		if stall != "" {
			fields[1] = field{stall, 0, needStall}
		}
		return layOut(window, phase, -1, fields)
	}
	done = min(done, total)
	fields := []field{{fmt.Sprintf("%d%%", int(100*float64(done)/float64(total))), 4, needPercent}}
	if stall != "" {
		return layOut(window, phase, float64(done)/float64(total), append(fields, field{stall, 0, needStall}))
	}
	left := "-:--"
	if seconds := float64(total-done) / max(rate, 1e-9); seconds < 100*3600 {
		left = clock(time.Duration(seconds * float64(time.Second)))
	}
	return layOut(window, phase, float64(done)/float64(total), append(fields,
		field{byteSize(done) + " of " + byteSize(total), 11 + len(byteSize(total)), needBytes},
		field{byteSize(int64(rate)) + "/s", 9, needRate},
		field{"ETA " + left, 8, needETA}))
}

// rate returns the recent bytes per second.
func (p *Progress) rate(phase engine.Phase, now mark) float64 {
	if phase != p.phase {
		p.phase, p.marks = phase, nil
	}
	p.marks = append(p.marks, now)
	for phase != engine.Sorting && len(p.marks) > 2 && now.at.Sub(p.marks[1].at) >= rateWindow {
		p.marks = p.marks[1:]
	}
	if span := now.at.Sub(p.marks[0].at); span > 0 {
		return float64(now.done-p.marks[0].done) / span.Seconds()
	}
	return 0
}

// stall says what the job is waiting for, once nothing has moved for a while.
func (p *Progress) stall(phase engine.Phase, now time.Time) string {
	m := p.meter
	if activity := int64(phase) + m.InputBytes.Load() + m.ReducedBytes.Load() + m.ChildBytes.Load(); activity != p.activity {
		p.activity, p.lastMoved = activity, now
	}
	before := p.fullPipes
	p.fullPipes = m.FullPipes.Load()
	onChild := p.fullPipes != before || m.Finishing.Load() > 0
	still := now.Sub(p.lastMoved)
	switch {
	case still < stallAfter:
		return ""
	case onChild && phase == engine.Mapping:
		return "mapper stalled for " + clock(still)
	case onChild:
		return "reducer stalled for " + clock(still)
	case phase == engine.Mapping && m.InputSize.Load() < 0:
		return "no input for " + clock(still)
	}
	return ""
}

// layOut fits the fields into the window, with a bar in what is left unless share is negative.
func layOut(window Chart, phase engine.Phase, share float64, fields []field) string {
	var text string
	var room int
	for {
		text = ""
		for _, f := range fields {
			text += fmt.Sprintf("  %*s", f.room, f.text)
		}
		room = min(window.Width-len(phase.String())-len(text), longestBar)
		least := slices.MinFunc(fields, func(a, b field) int { return a.need - b.need })
		crowdsBar := share >= 0 && room < shortestBar && least.need < needBar
		if room >= 0 && !crowdsBar || len(fields) == 1 {
			break
		}
		fields = slices.DeleteFunc(fields, func(f field) bool { return f == least })
	}
	if share < 0 || room < shortestBar {
		return window.Fit(phase.String() + text)
	}
	filled := strings.Repeat("█", int(share*float64(room)))
	rest := strings.Repeat("░", room-columns(filled))
	if window.Color {
		filled = barColor + filled + plainColor
	}
	return phase.String() + " " + filled + rest + text[1:]
}
