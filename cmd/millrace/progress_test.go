package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/creack/pty"
)

// A terminalRun is a shell script at work in a pseudo-terminal. It waits for a file
// named gate until the test has seen what it wants, so nothing depends on timing.
type terminalRun struct {
	*testing.T
	cmd      *exec.Cmd
	terminal *os.File
	raw      string
}

const gatedCat = `-m 'until [ -e gate ]; do sleep 0.05; done; echo warning >&2; cat'`

func startInTerminal(t *testing.T, columns uint16, script string) *terminalRun {
	t.Helper()
	cmd := exec.Command("bash", "-c", "printf 'b\\na\\n' > input; "+script)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), "TERM=xterm", "NO_COLOR=")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: columns})
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return &terminalRun{T: t, cmd: cmd, terminal: terminal}
}

func (r *terminalRun) await(pattern string) {
	r.Helper()
	for block := make([]byte, 4096); !regexp.MustCompile(pattern).MatchString(r.raw); {
		n, err := r.terminal.Read(block)
		if r.raw += string(block[:n]); err != nil {
			r.Fatalf("the terminal closed without showing %s: %q", pattern, r.raw)
		}
	}
}

// finish opens the gate, and returns what stays on the screen.
func (r *terminalRun) finish() string {
	r.Helper()
	if err := os.WriteFile(filepath.Join(r.cmd.Dir, "gate"), nil, 0o666); err != nil {
		r.Fatal(err)
	}
	rest, _ := io.ReadAll(r.terminal) // Linux ends it with EIO
	r.raw += string(rest)
	if err := r.cmd.Wait(); err != nil && !r.cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
		r.Fatalf("%v: %q", err, r.raw)
	}
	var screen strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(r.raw, "\r\n", "\n")) {
		// Only an erased line may be written over.
		if at := strings.LastIndex(line, "\r\x1b[K"); at >= 0 {
			line = line[at+len("\r\x1b[K"):]
		}
		screen.WriteString(line)
	}
	return screen.String()
}

func TestProgressLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]string{"to the terminal": "", "through a pipe": "| cat", "to a file": "-o result; cat result"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startInTerminal(t, 80, "millrace run "+gatedCat+" input "+ending)
			r.await(`\rmap \x1b\[36m█+\x1b\[0m +100% +4 B of 4 B +\d+ B/s +ETA 0:00\x1b\[K`)
			if screen := r.finish(); screen != "warning\na\nb\n" {
				t.Errorf("the screen shows %q", screen)
			}
		})
	}
}

func TestProgressInANarrowWindowWithoutColor(t *testing.T) {
	t.Parallel()
	r := startInTerminal(t, 30, "NO_COLOR=1 millrace run "+gatedCat+" input")
	r.await(`100%.*ETA.*\x1b\[K`)
	r.finish()
	for _, line := range strings.FieldsFunc(strings.ReplaceAll(r.raw, "\x1b[K", ""), func(c rune) bool { return c == '\r' || c == '\n' }) {
		if utf8.RuneCountInString(line) >= 30 || strings.Contains(line, "\x1b") {
			t.Errorf("drew %q", line)
		}
	}
}

func TestProgressOfAPipeHasNoETA(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"count", "sort"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			r := startInTerminal(t, 80, "{ cat input input input; until [ -e gate ]; do sleep 0.05; done; } | millrace "+command)
			r.await(`\rmap +12 B +\d+ B/s\x1b\[K`)
			if screen := r.finish(); strings.Contains(r.raw, "ETA") || strings.Contains(screen, "map") {
				t.Errorf("drew %q", r.raw)
			}
		})
	}
}

func TestProgressIsErasedOnInterrupt(t *testing.T) {
	t.Parallel()
	r := startInTerminal(t, 80, "exec millrace run -m 'sleep 600' input")
	r.await("ETA")
	if err := r.cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if screen := r.finish(); screen != "" {
		t.Errorf("the screen shows %q", screen)
	}
}

func TestNoProgress(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"quiet":            "millrace run -q -m 'sleep 1.3; cat' input",
		"stderr elsewhere": "millrace run -m 'sleep 1.3; cat' input 2>&1 | cat",
		"dumb terminal":    "TERM=dumb millrace run -m 'sleep 1.3; cat' input",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := startInTerminal(t, 80, script)
			if r.finish(); r.raw != "a\r\nb\r\n" {
				t.Errorf("drew %q", r.raw)
			}
		})
	}
}
