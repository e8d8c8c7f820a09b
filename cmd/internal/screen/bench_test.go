package screen

import (
	"strings"
	"testing"

	"millrace/bench"
)

func TestBenchReportFitsAndStaysText(t *testing.T) {
	hostile := "\x1b[2J\a日本 " + strings.Repeat("long", 30)
	spread := bench.Spread{Mean: 123456, StdDev: 1234, Min: 120000, Max: 130000}
	mapper := bench.Mapper{
		Command: hostile, Times: []float64{1, 2}, Seconds: bench.Spread{Mean: 1.5, StdDev: 0.7, Min: 1, Max: 2},
		BytesPerSecond: spread, LinesPerSecond: spread, PeakMemory: 1 << 30,
		Scaling: []bench.Speedup{{Workers: 1, Factor: 1}, {Workers: 64, Factor: 51}},
		Output:  bench.Output{Lines: 9, Keys: 2, Hottest: []bench.Key{{Key: hostile, Lines: 8}, {Lines: 1}}},
		Advice:  []bench.Advice{{Text: "the key \x1b[2J " + strings.Repeat("x", 32) + " is hot"}},
	}
	report := &bench.Report{
		Mappers: []bench.Mapper{mapper, mapper}, Ranking: []bench.Rank{{Command: hostile}, {Command: hostile}},
		Findings: []bench.Finding{{Command: hostile, Example: []bench.Excerpt{{Title: "input", Lines: []string{hostile}, Omitted: 3}}}},
	}
	for _, width := range []int{40, 80} {
		var text strings.Builder
		if err := (Chart{Width: width}).DrawBench(&text, report); err != nil {
			t.Fatal(err)
		}
		for _, line := range strings.Split(text.String(), "\n") {
			if columns(line) > width || strings.ContainsAny(line, "\x1b\a") {
				t.Errorf("in %d columns: %q", width, line)
			}
		}
		if !strings.Contains(text.String(), "123 ± 1 kB/s") {
			t.Errorf("no throughput in\n%s", &text)
		}
	}
}
