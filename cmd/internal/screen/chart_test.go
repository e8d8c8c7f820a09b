package screen

import (
	"strings"
	"testing"
)

func draw(t *testing.T, chart Chart, bars ...Bar) string {
	t.Helper()
	var out strings.Builder
	if err := chart.Draw(&out, bars); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChartAlignsAndScales(t *testing.T) {
	got := draw(t, Chart{Width: 20},
		Bar{"日本", 100, "100"}, Bar{"a\tb", 50, "50"}, Bar{"tiny", 0.001, "0"}, Bar{"loss", -3, "-3"})
	want := "日本 100 ███████████\n" + `a\tb  50 █████▌` + "\ntiny   0 ▏\nloss  -3\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestChartFitsEveryWindow(t *testing.T) {
	for window := 8; window < 130; window++ {
		got := draw(t, Chart{Width: window}, Bar{strings.Repeat("語x", 60), 1234, "1234"}, Bar{"\x1b[2J", 7, "7"})
		for line := range strings.Lines(got) {
			if columns(strings.TrimSuffix(line, "\n")) > window || strings.Contains(line, "\x1b") {
				t.Fatalf("in %d columns: %q", window, line)
			}
		}
	}
}

func TestChartColorsOnlyTheBar(t *testing.T) {
	got := draw(t, Chart{Width: 6, Color: true}, Bar{"a", 1, "1"})
	if want := "a 1 \x1b[36m██\x1b[0m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"plain é\t語 \ufffd":  "plain é\t語 \ufffd",
		"\x1b]0;x\a\x7f\r\n": `\x1b]0;x\x07\x7f\r\n`,
		"\x9b\u009b\u202e":   `\x9b\u009b\u202e`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}
