package child

import (
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// reportMark starts a line in which the shell tells how a pipeline's stages ended.
const reportMark = "\x1emillrace-stages "

// prelude defines the checks that Shell weaves into a command. The report goes to
// a copy of stderr, which the command's own redirections leave alone.
const prelude = `exec 19>&2; ` +
	`__millrace_grep() { [ "$1" = 1 ] || return "$1"; }; ` +
	`__millrace_check() { local s; for s in "${@:2}"; do [ "$s" = 0 ] || { printf '\036millrace-stages %s\n' "$*" >&19; break; }; done; return "${!#}"; }; `

// shellFacts is what was learnt from parsing a command.
type shellFacts struct {
	programs  []string   // every program named outright
	pipelines [][]string // the text of each checked pipeline's stages
	loneGrep  bool
	// onePipeline says that the last of pipelines is the whole command.
	onePipeline bool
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
	syntax.Walk(script, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			if program, ok := literal(call.Args[0]); ok {
				c.shell.programs = append(c.shell.programs, program)
			}
		}
		return true
	})
	if c.Args = plainWords(script); c.Args != nil {
		c.Path, c.shell.loneGrep = c.Args[0], isGrep(c.Args)
		return c, nil
	}
	c.shell.onePipeline = len(script.Stmts) == 1 && len(stages(script.Stmts[0])) > 1
	c.shell.weave(script.Stmts, true)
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

// weave adds the checks to a list of statements. It leaves alone conditions, and
// whatever has its status read from $?: those failures are the script's to handle.
// With final, the status of the last statement is the status of a stage.
func (f *shellFacts) weave(stmts []*syntax.Stmt, final bool) {
	for i, stmt := range stmts {
		if last := i == len(stmts)-1; last {
			f.weaveStmt(stmt, final)
		} else if next := show(stmts[i+1]); !strings.Contains(next, "$?") && !strings.Contains(next, "PIPESTATUS") {
			f.weaveStmt(stmt, false)
		}
	}
}

func (f *shellFacts) weaveStmt(stmt *syntax.Stmt, final bool) {
	if stmt.Negated {
		return
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if final && isGrep(literals(cmd)) {
			// The redirections stay outside, so that their failure is not forgiven.
			stmt.Cmd = &syntax.Block{Stmts: []*syntax.Stmt{{Cmd: &syntax.BinaryCmd{Op: syntax.OrStmt, X: &syntax.Stmt{Cmd: cmd}, Y: call("__millrace_grep $?")}}}}
		}
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			f.weavePipeline(stmt)
		} else {
			f.weaveStmt(cmd.Y, final)
		}
	case *syntax.Block:
		f.weave(cmd.Stmts, final)
	case *syntax.Subshell:
		f.weave(cmd.Stmts, final)
	case *syntax.WhileClause:
		f.weave(cmd.Do, final)
	case *syntax.ForClause:
		f.weave(cmd.Do, final)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			f.weave(cmd.Then, final)
		}
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			f.weave(item.Stmts, final)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			f.weaveStmt(cmd.Stmt, final)
		}
	}
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func stages(stmt *syntax.Stmt) []*syntax.Stmt {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && isPipe(cmd) {
		return append(stages(cmd.X), stages(cmd.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

func (f *shellFacts) weavePipeline(stmt *syntax.Stmt) {
	var texts []string
	for _, stage := range stages(stmt) {
		texts = append(texts, strings.TrimSpace(show(stage)))
		f.weaveStmt(stage, true)
	}
	check := call(fmt.Sprintf(`__millrace_check %d "${PIPESTATUS[@]}"`, len(f.pipelines)))
	f.pipelines = append(f.pipelines, texts)
	stmt.Cmd = &syntax.Block{Stmts: []*syntax.Stmt{{Cmd: stmt.Cmd}, check}}
}

// call is a statement that prints as text.
func call(text string) *syntax.Stmt {
	return &syntax.Stmt{Cmd: &syntax.CallExpr{Args: []*syntax.Word{{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}}}}
}

func show(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // a Builder takes everything
	return text.String()
}

// readReport takes in a pipeline's number and the status of each stage.
func (f *shellFacts) readReport(report string, log *stderrLog) {
	number, statuses, _ := strings.Cut(report, " ")
	pipeline, err := strconv.Atoi(number)
	if err != nil || pipeline < 0 || pipeline >= len(f.pipelines) {
		return
	}
	texts := f.pipelines[pipeline]
	for i, field := range strings.Fields(statuses) {
		switch status, _ := strconv.Atoi(field); {
		case status == 0 || i >= len(texts):
		case status == 128+int(syscall.SIGPIPE) && i < len(texts)-1:
			log.brokenPipe = log.brokenPipe || f.onePipeline && pipeline == len(f.pipelines)-1
		case log.failedStage != "":
		case status > 128 && status < 128+32:
			log.failedStage = fmt.Sprintf("failed: its stage %q %s", texts[i], describeSignal(syscall.Signal(status-128)))
		default:
			log.failedStage = fmt.Sprintf("failed: its stage %q exited with status %d", texts[i], status)
		}
	}
}
