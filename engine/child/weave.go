package child

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// reportMark starts a line in which the shell tells how a pipeline's stages ended.
const reportMark = "\x1emillrace-stages "

// prelude defines the checks that are woven into a command. The report goes to
// a copy of stderr, which the command's own redirections leave alone.
const prelude = `exec 19>&2; ` +
	`__millrace_grep() { [ "$1" = 1 ] || return "$1"; }; ` +
	`__millrace_check() { local s IFS=" "; for s in "${@:2}"; do [ "$s" = 0 ] || { printf '\036millrace-stages %s\n' "$*" >&19; break; }; done; return "${!#}"; }; `

// place says what becomes of a statement's status and output.
type place struct {
	// final: the status is that of a stage, or of the whole command.
	final bool
	// tested: the script may act on the status, so it is no failure in itself. That
	// does not excuse a pipeline's early stages, whose statuses the script never sees.
	tested bool
	// piped: the output goes to a later stage, which may stop reading.
	piped bool
}

// pipeline is one that reports how its stages ended.
type pipeline struct {
	place
	stages []string
	whole  bool // it is all of the command
}

type weaver struct {
	pipelines []pipeline
	// seesStages says that the script can test early stages for itself.
	seesStages bool
	// lendsFunctions says that they may be run by a shell without the prelude.
	lendsFunctions bool
}

// weave adds a check after each pipeline of script, and returns those pipelines.
// It leaves alone whatever stands before ||, which is how a script accepts a failure.
func weave(script *syntax.File, text string) []pipeline {
	has := func(part string) bool { return strings.Contains(text, part) }
	w := weaver{
		seesStages:     has("PIPESTATUS") || has("pipefail"),
		lendsFunctions: has("export -f") || has("declare -f") || has("typeset -f") || has("set -a"),
	}
	whole := len(script.Stmts) == 1 && len(stages(script.Stmts[0])) > 1
	w.list(script.Stmts, place{final: true})
	if last := len(w.pipelines) - 1; whole && last >= 0 {
		w.pipelines[last].whole = true
	}
	return w.pipelines
}

func (w *weaver) list(stmts []*syntax.Stmt, at place) {
	for i, stmt := range stmts {
		here := at
		if i < len(stmts)-1 {
			next := show(stmts[i+1])
			here.final = false
			here.tested = at.tested || strings.Contains(next, "$?") || strings.Contains(next, "${?}") || strings.Contains(next, "PIPESTATUS")
		}
		w.stmt(stmt, here)
	}
}

func (w *weaver) stmt(stmt *syntax.Stmt, at place) {
	tested := place{tested: true, piped: at.piped}
	if stmt.Negated {
		at = tested
	}
	if at.tested && w.seesStages {
		return
	}
	w.substitutions(stmt)
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if words := literals(cmd); at.final && len(words) > 1 && words[0] == "exec" && isGrep(words[1:]) {
			cmd.Args = cmd.Args[1:] // the shell must stay to see the status
		}
		if at.final && isGrep(literals(cmd)) {
			// The redirections stay outside, so that their failure is not forgiven.
			stmt.Cmd = &syntax.Block{Stmts: []*syntax.Stmt{{Cmd: &syntax.BinaryCmd{Op: syntax.OrStmt, X: &syntax.Stmt{Cmd: cmd}, Y: call("__millrace_grep $?")}}}}
		}
	case *syntax.BinaryCmd:
		if isPipe(cmd) {
			w.pipeline(stmt, at)
			break
		}
		if cmd.Op == syntax.AndStmt {
			w.stmt(cmd.X, tested)
		}
		w.stmt(cmd.Y, at)
	case *syntax.Block:
		w.list(cmd.Stmts, at)
	case *syntax.Subshell:
		w.list(cmd.Stmts, at)
	case *syntax.WhileClause:
		w.list(cmd.Cond, tested)
		w.list(cmd.Do, at)
	case *syntax.ForClause:
		w.list(cmd.Do, at)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			w.list(cmd.Cond, tested)
			w.list(cmd.Then, at)
		}
	case *syntax.CaseClause:
		for _, item := range cmd.Items {
			w.list(item.Stmts, at)
		}
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			w.stmt(cmd.Stmt, at)
		}
	case *syntax.FuncDecl:
		if !w.lendsFunctions {
			w.stmt(cmd.Body, place{tested: true, piped: true}) // it may be called anywhere
		}
	}
}

// substitutions weaves the $(...) and <(...) in stmt's own words.
func (w *weaver) substitutions(stmt *syntax.Stmt) {
	syntax.Walk(stmt, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			w.list(node.Stmts, place{tested: true})
		case *syntax.ProcSubst:
			w.list(node.Stmts, place{tested: true, piped: true})
		case *syntax.Stmt:
			return node == stmt
		}
		return true
	})
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func stages(stmt *syntax.Stmt) []*syntax.Stmt {
	if cmd, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && isPipe(cmd) {
		return append(stages(cmd.X), stages(cmd.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

func (w *weaver) pipeline(stmt *syntax.Stmt, at place) {
	p, all := pipeline{place: at}, stages(stmt)
	for i, stage := range all {
		p.stages = append(p.stages, strings.TrimSpace(show(stage)))
		if i < len(all)-1 {
			w.stmt(stage, place{final: true, piped: true})
		} else {
			w.stmt(stage, place{final: !at.tested, tested: at.tested, piped: at.piped})
		}
	}
	check := call(fmt.Sprintf(`__millrace_check %d "${PIPESTATUS[@]}"`, len(w.pipelines)))
	w.pipelines = append(w.pipelines, p)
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
	index, err := strconv.Atoi(number)
	if err != nil || index < 0 || index >= len(f.pipelines) {
		return
	}
	p := f.pipelines[index]
	last := len(p.stages) - 1
	for i, field := range strings.Fields(statuses) {
		switch status, _ := strconv.Atoi(field); {
		case status == 0 || i > last || i == last && p.tested:
		case status == 128+int(syscall.SIGPIPE) && (i < last || p.piped):
			log.brokenPipe = log.brokenPipe || p.whole
		case log.failedStage != "":
		case status > 128 && status < 128+32:
			log.failedStage = fmt.Sprintf("failed: its stage %q %s", p.stages[i], describeSignal(syscall.Signal(status-128)))
		default:
			log.failedStage = fmt.Sprintf("failed: its stage %q exited with status %d", p.stages[i], status)
		}
	}
}
