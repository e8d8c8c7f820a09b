package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWritesPagesAndCompletions(t *testing.T) {
	share := t.TempDir()
	if err := write(share); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"man/man1/millrace.1":                     "millrace-sort(1)",
		"man/man1/millrace-sort.1":                `\fB--key\fP \fIKEY\fP`,
		"bash-completion/completions/millrace":    "__start_millrace",
		"zsh/site-functions/_millrace":            "#compdef millrace",
		"fish/vendor_completions.d/millrace.fish": "complete -c millrace",
	} {
		if text, err := os.ReadFile(filepath.Join(share, path)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v)", path, want, err)
		}
	}
}
