package main

import (
	"fmt"
	"strings"
	"testing"
)

var childRoles = []string{"mapper", "combiner", "reducer"}

func (s *site) cast(role, command string) {
	s.mapper, s.combiner, s.reducer = "cat", "", "cat"
	*map[string]*string{"mapper": &s.mapper, "combiner": &s.combiner, "reducer": &s.reducer}[role] = command
}

// childFaults are scripts that fail, and what the message must say.
var childFaults = []struct{ script, cause string }{
	{`head -c 20000; echo 'KeyError: user' >&2; exit 3`, "status 3"},
	{`cat; exit 1`, "status 1"},
	{`exit 7`, "status 7"},
	{`head -c 20000; kill -KILL $$`, "signal 9"},
	{`ulimit -c 0; cat; kill -SEGV $$`, "signal 11"},
	{`head -c 20000; kill -PIPE $$`, "signal 13"},
	// The first to start fails, while the others and their children would go on.
	{`sleep 200 & mkdir "$MARKS/$PPID" 2>/dev/null && exit 4; wait`, "status 4"},
}

func TestFailingChild(t *testing.T) {
	t.Parallel()
	forCommands(t, childCommands, func(s *site) {
		s.addInput("in", s.newLines(400_000))
		for _, role := range childRoles {
			for _, fault := range childFaults {
				s.cast(role, s.script("child", fault.script))
				s.run().wantFailure(role, fault.cause)
			}
		}
	})
}

func TestFailingEarlyStage(t *testing.T) {
	t.Parallel()
	s := newSite(t, "run")
	s.addInput("in", s.newLines(400_000))
	for _, role := range childRoles {
		s.cast(role, s.script("child", childFaults[0].script)+" | cat")
		s.run().wantFailure(role, "status 3", "KeyError: user")
	}
}

func TestUntidyChildSucceeds(t *testing.T) {
	t.Parallel()
	forCommands(t, childCommands, func(s *site) {
		s.addInput("in", s.newLines(400_000))
		for _, role := range childRoles {
			for _, script := range []string{
				`sleep 200 >/dev/null & cat`,
				`exec 3<&0; (sleep 0.05; cat <&3) &`,
				`exec 2>&-; cat`,
				`all=$(cat); printf %s "$all"`,
			} {
				if role == "reducer" && s.command == "run" && strings.Contains(script, "printf") {
					continue // its bytes are the result, as they are
				}
				s.cast(role, s.script("child", script))
				s.run().wantSuccess()
			}
		}
	})
}

func TestFloodOnStderr(t *testing.T) {
	t.Parallel()
	forCommands(t, childCommands, func(s *site) {
		s.addInput("one", s.newLines(200_000))
		s.addInput("two", s.newLines(200_000))
		const line, lines = "a warning that is said again and again", 100_000
		s.mapper = s.script("child", fmt.Sprintf(`yes %s | head -n %d >&2; cat`, line, lines))
		a := s.run()
		a.wantSuccess()
		if said := a.stderr.String(); strings.Count(said, line+"\n") != 2*lines {
			a.fail("%d whole lines came through", strings.Count(said, line+"\n"))
		}
		s.mapper = s.script("child", `head -c 5000000 /dev/zero | tr '\0' x >&2; echo 'last words' >&2; exit 3`)
		s.run().wantFailure("last words")
	})
}

func TestChildThatNeverReads(t *testing.T) {
	t.Parallel()
	forCommands(t, childCommands, func(s *site) {
		s.addInput("in", s.newLines(spills))
		deaf := s.script("child", `printf 'key\tvalue\n'`)
		s.lines = []string{"key\tvalue\n"}
		s.cast("reducer", deaf)
		if a := s.run(); a.command == "run" || a.status == 0 {
			a.wantSuccess()
		} else {
			a.wantFailure("reducer")
		}
		if s.command == "run" {
			s.cast("combiner", deaf)
			s.run().wantFailure("combiner", "stopped reading")
			s.cast("mapper", deaf)
			s.run().wantFailure("mapper", "stopped reading", "-j 1")
			s.workers = 1
			s.run().wantSuccess()
		}
	})
}

func TestBackgroundProcessHoldsTheOutput(t *testing.T) {
	t.Parallel()
	forCommands(t, childCommands, func(s *site) {
		s.addInput("in", s.newLines(1000))
		s.mapper = s.script("child", `sleep 200 & cat`)
		s.run().wantFailure("background process")
	})
}
