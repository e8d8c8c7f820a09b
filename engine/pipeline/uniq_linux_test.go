package pipeline

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"millrace/engine"
)

func TestUniqInProcessGivesTheProgramsBytes(t *testing.T) {
	t.Setenv("PATH", "/usr/bin:/bin")
	path := filepath.Join(t.TempDir(), "lines")
	if err := os.WriteFile(path, []byte("b\n\na\x00b\nb\r\n\xff\n\na\x00c\nB\nb\n b\nb"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, reducer := range []string{"uniq", "uniq -c"} {
		meter := new(engine.Meter)
		got := run(t, Options{Reducer: reducer}, engine.Resources{Meter: meter}, []string{path})
		if want := run(t, Options{Reducer: "env " + reducer}, engine.Resources{}, []string{path}); got != want {
			t.Errorf("%s gave %q, not %q", reducer, got, want)
		}
		if children := meter.Phases[engine.Reducing].Children.Load(); children != 0 {
			t.Errorf("%s started %d children", reducer, children)
		}
	}
}

func TestAnotherUniqIsRun(t *testing.T) {
	path, _ := writeNumbers(t, 8)
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "uniq"), []byte("#!/bin/sh\nwc -l\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{"PATH": dir + ":/usr/bin:/bin", "BASH_FUNC_uniq%%": "() { wc -l; }"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv(name, value)
			if got := run(t, Options{Reducer: "uniq"}, engine.Resources{}, []string{path}); got != "8\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestOneUniqFeedsOneMapper(t *testing.T) {
	path, _ := writeNumbers(t, 120_000)
	options := Options{Reducer: "uniq", Then: []Options{{Mapper: "wc -l", MapOnly: true}}}
	if got := run(t, options, engine.Resources{Workers: 4}, []string{path}); strings.Count(got, "\n") != 1 {
		t.Errorf("got %q", got)
	}
}
