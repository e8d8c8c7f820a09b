package child

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shellFacts is what was learnt from parsing a command.
type shellFacts struct {
	programs  []string // every program named outright
	pipelines []pipeline
	loneGrep  bool
}

// Shell turns bash text into a Command. A failure in any stage of a pipeline
// fails it, except for a grep that found nothing and for SIGPIPE from a later
// stage. A plain command with its arguments is started without a shell.
func Shell(role, text string) (Command, error) {
	c := Command{Role: role, Text: text, shell: new(shellFacts)}
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return c, fmt.Errorf("%v is not valid shell text: %w", &c, err)
	}
	if len(script.Stmts) == 0 {
		return c, fmt.Errorf("the %s is empty", role)
	}
	var functions []string
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			if program, ok := literal(call.Args[0]); ok {
				c.shell.programs = append(c.shell.programs, program)
			}
		}
		if function, ok := node.(*syntax.FuncDecl); ok && function.Name != nil {
			functions = append(functions, function.Name.Value)
		}
		return true
	})
	c.shell.programs = slices.DeleteFunc(c.shell.programs, func(name string) bool { return slices.Contains(functions, name) })
	if c.Args = plainWords(script); c.Args != nil {
		c.Path, c.shell.loneGrep = c.Args[0], isGrep(c.Args)
		return c, nil
	}
	c.shell.pipelines = weave(script, text)
	c.Path, c.Args = "bash", []string{"bash", "-c", prelude + show(script), role}
	return c, nil
}

func (*shellFacts) interpreter() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// plainWords returns the words of a script that needs no shell, or nil.
func plainWords(script *syntax.File) []string {
	stmt := script.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(script.Stmts) > 1 || len(call.Assigns)+len(stmt.Redirs) > 0 || stmt.Negated || stmt.Background {
		return nil
	}
	words := literals(call)
	if len(words) < len(call.Args) || slices.Contains([]string{"echo", "printf", "test", "kill", "pwd", "cd", "read", "command"}, words[0]) {
		return nil
	}
	// What is not on PATH may be a builtin or an exported function.
	if _, err := exec.LookPath(words[0]); err != nil && !strings.Contains(words[0], "/") {
		return nil
	}
	return words
}

// literals returns a call's words up to the first that the shell would expand.
func literals(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		word, ok := literal(arg)
		if !ok {
			break
		}
		words = append(words, word)
	}
	return words
}

func literal(word *syntax.Word) (text string, ok bool) {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = text+part.Value, !strings.ContainsAny(part.Value, `\*?[{~`)
		case *syntax.SglQuoted:
			text, ok = text+part.Value, !part.Dollar
		case *syntax.DblQuoted:
			var inner string
			inner, ok = literal(&syntax.Word{Parts: part.Parts})
			text, ok = text+inner, ok && !part.Dollar
		default:
			ok = false
		}
		if !ok {
			break
		}
	}
	return text, ok
}

func isGrep(words []string) bool {
	for i, word := range words {
		name := path.Base(word)
		if wrapper := name == "env" || name == "command" || name == "nice" || name == "stdbuf"; !wrapper &&
			(i == 0 || !strings.HasPrefix(word, "-") && !strings.Contains(word, "=")) {
			return slices.Contains([]string{"grep", "egrep", "fgrep", "zgrep", "rg"}, name)
		}
	}
	return false
}
