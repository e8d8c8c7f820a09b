// Package child runs mappers, combiners and reducers as subprocesses: it starts
// them in one process group that dies with the job, moves their three streams,
// and turns the ways in which they fail into errors that name the cause.
package child

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command says how to start a child.
type Command struct {
	// Role and Text name it in messages: mapper "./map.py".
	Role, Text string
	// Path is the program; without a slash it is sought on PATH. Args starts with
	// the program's own name. A file without #! is run by /bin/sh. Both are
	// empty in a plain pipeline made by Shell.
	Path string
	Args []string
	Dir  string
	// Env is the whole environment; nil means ours. Either way it gains
	// MILLRACE_WORKER, a number from 0 that no other child of the Group has.
	Env []string
	// IgnoreStatus accepts any way of exiting.
	IgnoreStatus bool
	// OnStderr sees each line of stderr, without its end, and may keep it from
	// being passed on. It is called from another goroutine.
	OnStderr func(line []byte) (handled bool)
	// HoldStderr delays stderr for a moment, so that a failure's last words show once:
	// in its Error, and not also as they are written, or from each child with this Text.
	HoldStderr bool
	// OnStart is told the id of each process that is started, before any input is written.
	OnStart func(pid int)

	shell *shell
}

func (c *Command) String() string { return fmt.Sprintf("%s %q", c.Role, c.Text) }

func (c *Command) isPlain() bool { return c.shell != nil && c.shell.plain != nil }

// Program returns the name and arguments of a command that is one program on PATH, with
// plain arguments and no variables of its own. For any other it returns nil.
func (c *Command) Program() []string {
	if !c.isPlain() || len(c.shell.plain) > 1 || c.shell.plain[0].env != nil {
		return nil
	}
	return c.shell.plain[0].args
}

// Result describes a child that has ended.
type Result struct {
	// NoProgram says that it could not start, or ended as a shell does that finds nothing to start.
	NoProgram bool
	// StoppedEarly says that it was seen to leave some of its input unread.
	StoppedEarly bool
	// Unread is how many of the bytes written to it, at least, were left in the pipe.
	Unread int
	CPU    time.Duration
	// PeakMemory is its largest resident size, in bytes.
	PeakMemory int64
}

// Error is a child's failure.
type Error struct {
	Role, Text string
	// Problem completes a sentence about the child: "exited with status 1".
	Problem string
	// Input names what it was last given, if the caller knows.
	Input string
	// Hint is the likely cause, if one was found.
	Hint string
	// Stderr is the end of what it wrote there.
	Stderr string
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s %q %s", e.Role, e.Text, e.Problem)
	if e.Input != "" {
		text += " on " + e.Input
	}
	if e.Hint != "" {
		text += ": " + e.Hint
	}
	for line := range strings.Lines(e.Stderr) {
		text += "\n  " + strings.TrimSuffix(line, "\n")
	}
	return text
}

func (c *Command) failure(problem, stderr string) *Error {
	e := &Error{Role: c.Role, Text: c.Text, Problem: problem, Stderr: stderr}
	calls := []Call{{Words: []string{c.Path}}}
	if c.shell != nil {
		calls = Calls(c.Text)
	}
	for _, call := range calls {
		if e.Hint == "" {
			e.Hint = c.diagnose(call.Words[0])
		}
	}
	return e
}

// diagnose looks for the usual reasons why a script does not start.
func (c *Command) diagnose(program string) string {
	path := program
	if !strings.Contains(program, "/") {
		var err error
		if path, err = exec.LookPath(program); err != nil {
			if info, err := os.Stat(filepath.Join(c.Dir, program)); err == nil && !info.IsDir() {
				return fmt.Sprintf("%s is not on PATH; write ./%[1]s for the file in this directory", program)
			}
			return ""
		}
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(c.Dir, path)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return ""
	case !info.Mode().IsRegular():
		return fmt.Sprintf("%s is not a file", program)
	case info.Mode()&0o111 == 0:
		return fmt.Sprintf("%s is not executable; chmod +x it, or name its interpreter", program)
	}
	line := firstLine(path)
	if strings.HasPrefix(line, "\ufeff#!") {
		return fmt.Sprintf("%s has a byte order mark before its #! line; save it without one", program)
	}
	words := strings.Fields(strings.TrimPrefix(line, "#!"))
	if !strings.HasPrefix(line, "#!") || len(words) == 0 {
		return ""
	}
	if strings.HasSuffix(line, "\r") {
		return fmt.Sprintf("the #! line of %s ends in a carriage return (CR); save it with Unix line endings, as dos2unix does", program)
	}
	if filepath.Base(words[0]) == "env" && len(words) == 2 && words[1][0] != '-' {
		words = words[1:]
	}
	if _, err := exec.LookPath(words[0]); err != nil {
		return fmt.Sprintf("the interpreter %q in the #! line of %s is not installed", words[0], program)
	}
	return ""
}

func firstLine(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = f.Close() }()
	head := make([]byte, 256)
	n, _ := f.Read(head)
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return string(line)
}

func describeSignal(signal syscall.Signal) string {
	text := fmt.Sprintf("was killed by signal %d (%v)", signal, signal)
	if signal == syscall.SIGKILL {
		text += ", perhaps for want of memory"
	}
	return text
}
