package pipeline

import (
	"bytes"
	"compress/gzip"
	"context"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"millrace/engine"
	"millrace/engine/input"
	"millrace/engine/testkit"
)

var seeds = flag.Int("seeds", 60, "how many random jobs to compare with the model")

// stage is a command beside the slow, obvious way to do the same.
type stage struct {
	text  string
	model func(lines []string) []string
}

func same(lines []string) []string { return lines }

var mappers = []stage{
	{"", same},
	{"cat", same},
	{"cat | cat", same},
	{"sed p", func(lines []string) (out []string) {
		for _, line := range lines {
			out = append(out, line, line)
		}
		return out
	}},
	{"grep -a 7", func(lines []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, "7") })
	}},
}

func fold(name string) stage {
	return stage{name, func(lines []string) (out []string) {
		results, decimals := map[string]*big.Rat{}, map[string]int{}
		for _, line := range lines {
			key, text, _ := strings.Cut(line, "\t")
			_, fraction, _ := strings.Cut(text, ".")
			value, _ := new(big.Rat).SetString(text)
			switch kept := results[key]; {
			case kept != nil && name == "sum":
				kept.Add(kept, value)
				fallthrough
			case kept != nil && value.Cmp(kept) == 0:
				decimals[key] = max(decimals[key], len(fraction))
			case kept == nil || (value.Cmp(kept) < 0) == (name == "min"):
				results[key], decimals[key] = value, len(fraction)
			}
		}
		for key := range maps.Keys(results) {
			out = append(out, key+"\t"+results[key].FloatString(decimals[key]))
		}
		slices.Sort(out)
		return out
	}}
}

func countRepeats(lines []string) (out []string) {
	for start, end := 0, 0; start < len(lines); start = end {
		for end < len(lines) && lines[end] == lines[start] {
			end++
		}
		out = append(out, fmt.Sprintf("%7d %s", end-start, lines[start]))
	}
	return out
}

// reductions pair a combiner and a reducer with what both do to the sorted lines.
var reductions = []struct {
	combiner string
	stage
}{
	{"", stage{"", same}},
	{"", stage{"cat", same}},
	{"cat", stage{"", same}},
	{"uniq", stage{"uniq", slices.Compact[[]string]}},
	{"", fold("sum")},
	{"", fold("max")},
	{"cat", fold("sum")},
	{"min", fold("min")},
	{"sum", stage{"cat", fold("sum").model}},
}

func randomLines(r *rand.Rand, longest int) []string {
	keys, prefix := 1<<r.Intn(22), []string{"", "k", "\x00\xff \r", strings.Repeat("shared/", 8)}[r.Intn(4)]
	lines := make([]string, r.Intn(1<<(2+r.Intn(4)*5)))
	if r.Intn(5) == 0 { // enough to spill
		keys, lines = 1<<20, make([]string, 30_000)
	}
	for i := range lines {
		value := fmt.Sprint(r.Intn(3))
		switch r.Intn(30) {
		case 0:
			value = fmt.Sprintf("-%d.%d", 1+r.Intn(9), r.Intn(200))
		case 1:
			value = fmt.Sprint(r.Uint64() >> r.Intn(8))
		}
		key := fmt.Sprint(prefix, r.Intn(1+r.Intn(keys)))
		if r.Intn(8000) == 0 {
			key += strings.Repeat("long", r.Intn(longest/4))
		}
		lines[i] = key + "\t" + value
	}
	return lines
}

// store spreads lines over files of every kind.
func store(t *testing.T, r *rand.Rand, lines []string) (paths []string) {
	dir := t.TempDir()
	for left := 1 + r.Intn(4); left > 0; left-- {
		n := len(lines)
		if left > 1 {
			n = r.Intn(n + 1)
		}
		data := []byte(text(lines[:n]))
		if lines = lines[n:]; r.Intn(2) == 0 {
			data = bytes.TrimSuffix(data, []byte("\n"))
		}
		switch r.Intn(6) {
		case 0:
			var packed bytes.Buffer
			z, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
			_, _ = z.Write(data)
			_ = z.Close()
			data = packed.Bytes()
		case 1:
			data = zstd.EncodeTo(nil, data)
		}
		path := filepath.Join(dir, fmt.Sprint(left))
		paths = append(paths, path)
		if r.Intn(5) == 0 && syscall.Mkfifo(path, 0o600) == nil {
			go func() { _ = os.WriteFile(path, data, 0o600) }() // a failure shows in the result
		} else if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

func text(lines []string) string { return strings.Join(append(slices.Clip(lines), ""), "\n") }

func run(t *testing.T, options Options, resources engine.Resources, paths []string) string {
	t.Helper()
	var err error
	if options.Files, err = input.Resolve(paths); err != nil {
		t.Fatal(err)
	}
	job, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	resources.TempDir = t.TempDir()
	job.Resources, job.Output = resources, &out
	if err := engine.Run(context.Background(), job); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestAgainstTheModel(t *testing.T) {
	t.Setenv("LC_ALL", "C")
	ran, spilled := 0, 0
	for seed := range int(testkit.Seeds(uint64(*seeds))) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := rand.New(rand.NewSource(int64(seed)))
			lines, mapper, reduction := randomLines(r, 240_000), mappers[r.Intn(len(mappers))], reductions[r.Intn(len(reductions))]
			if seed%6 == 0 { // not among the reductions, since no step could follow it
				reduction.combiner, reduction.stage = "", stage{"uniq -c", countRepeats}
			}
			options := Options{Mapper: mapper.text, PerFile: r.Intn(5) == 0, MapOnly: r.Intn(6) == 0}
			want := mapper.model(lines)
			if !options.MapOnly {
				options.Combiner, options.Reducer, options.Reducers = reduction.combiner, reduction.text, 1+r.Intn(2)*r.Intn(9)
				want = reduction.model(slices.Sorted(slices.Values(want)))
			}
			resources := engine.Resources{Workers: []int{1, 2, 3, 16}[r.Intn(4)], Memory: 1 << []int{20, 20, 22, 28}[r.Intn(4)], Meter: new(engine.Meter)}
			if got := run(t, options, resources, store(t, r, lines)); got != text(want) {
				t.Errorf("%+v, %d workers, %d bytes of memory: got %d bytes, want %d", options, resources.Workers, resources.Memory, len(got), len(text(want)))
			}
			if ran++; resources.Meter.Phases[engine.Mapping].Runs.Load() > 0 {
				spilled++
			}
		})
	}
	if *seeds >= 60 && ran == *seeds && spilled < ran/10 {
		t.Errorf("only %d of %d jobs spilled, so the merge is hardly tested", spilled, ran)
	}
}

func writeNumbers(t *testing.T, n int) (path string, lines []string) {
	r := rand.New(rand.NewSource(1))
	for range n {
		lines = append(lines, fmt.Sprintf("%d\t%d", r.Intn(n/4), r.Intn(3)))
	}
	path = filepath.Join(t.TempDir(), "numbers")
	if err := os.WriteFile(path, []byte(text(lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, lines
}

func TestManyRunsAreMergedInSeveralPasses(t *testing.T) {
	path, lines := writeNumbers(t, 900_000)
	resources := engine.Resources{Workers: 2, Memory: 1 << 20, Meter: new(engine.Meter)}
	slices.Sort(lines)
	if run(t, Options{}, resources, []string{path}) != text(lines) {
		t.Error("wrong result")
	}
	if runs := resources.Meter.Phases[engine.Sorting].Runs.Load(); runs <= 2 {
		t.Errorf("only %d runs were written after the mapping, so nothing was merged early", runs)
	}
}

func TestRangesDoNotDependOnTheResources(t *testing.T) {
	path, _ := writeNumbers(t, 120_000)
	options := Options{Reducer: "wc -l", Reducers: 5}
	want := run(t, options, engine.Resources{Workers: 1}, []string{path})
	if counts := strings.Fields(want); len(counts) != 5 || slices.Min(counts) < "23980" || slices.Max(counts) > "24020" {
		t.Errorf("the ranges hold %v lines, not five times 24000", counts)
	}
	for _, resources := range []engine.Resources{{Workers: 7}, {Memory: 1 << 20}, {Memory: 3 << 20}} {
		if got := run(t, options, resources, []string{path}); got != want {
			t.Errorf("%+v: the ranges hold %q lines, not %q", resources, got, want)
		}
	}
}
