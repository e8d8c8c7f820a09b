// Package cli is millrace's command line. Each command resolves its flags into
// one engine.Job, runs it, and turns the error into a message and an exit status.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"millrace/cmd/internal/screen"
	"millrace/engine/memory"
)

// commands are listed in --help in this order.
func commands() []*cobra.Command {
	return []*cobra.Command{
		newRunCommand(),
		newCountCommand(),
		newStreamingCommand(),
		newSortCommand(),
		newBenchCommand(),
		newJarCommand(),
		newFSCommand(),
		newHadoopVersionCommand(),
	}
}

// NewRoot returns the whole command tree.
func NewRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "millrace",
		Short: "Run MapReduce-style work on one machine, fast",
		Example: `  millrace run -m ./map.py -c sum -r ./reduce.py logs/
  millrace count -f 1 --top 10 access.log
  millrace sort -k2,2n big.txt
  millrace streaming -input in -output out -mapper ./map.py -reducer ./reduce.py
  millrace bench -m ./map.py sample.txt`,
		Version:           versionText(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.AddCommand(commands()...)
	root.SetFlagErrorFunc(explainFlag)
	root.SetHelpFunc(showHelp)
	return root
}

// Main runs a command line, with the program's name first, and returns the exit status.
func Main(args []string) int {
	root := NewRoot()
	root.SetArgs(args[1:])
	ctx, signals := watchSignals(context.Background())
	cmd := root
	err := memory.Guard(func() (err error) {
		if err = checkCommand(root, args[1:]); err == nil {
			cmd, err = root.ExecuteContextC(ctx)
		}
		return err
	})
	if err == nil {
		return 0
	}
	signals.dieIfCaught()
	return report(cmd, err)
}

// exitError is an error with an exit status of its own. With no err, nothing is printed.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

// usageError marks err, unless it is nil, as a wrong call.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{2, err}
}

func report(cmd *cobra.Command, err error) int {
	if errors.Is(err, errStdoutClosed) {
		return 128 + int(syscall.SIGPIPE)
	}
	status := 1
	if exit, ok := errors.AsType[*exitError](err); ok {
		if status = exit.status; exit.err == nil {
			return status
		}
	}
	// File names and children's words must not drive the terminal.
	var message strings.Builder
	for line := range strings.Lines(err.Error()) {
		message.WriteString(screen.Escape(strings.TrimSuffix(line, "\n")) + "\n")
	}
	if bug, ok := errors.AsType[*memory.Bug](err); ok && os.Getenv("MILLRACE_DEBUG") != "" {
		message.Write(bug.Stack)
	} else if ok {
		message.WriteString("  This is a bug in millrace; MILLRACE_DEBUG=1 shows where.\n")
	}
	cmd.PrintErr("millrace: ", message.String())
	return status
}
