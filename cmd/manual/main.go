// Command manual writes millrace's man pages and shell completions under a
// directory, laid out as /usr/local/share is. It is a program of its own so
// that millrace does not link a Markdown renderer.
//
//	go run ./cmd/manual DIR
package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"millrace/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr, "usage: manual DIR")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func write(share string) error {
	const man, bash, zsh, fish = "man/man1", "bash-completion/completions", "zsh/site-functions", "fish/vendor_completions.d"
	for _, dir := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(filepath.Join(share, dir), 0o755); err != nil {
			return err
		}
	}
	root := cli.NewRoot()
	quoteHelp(root)
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: "millrace", Manual: "User Commands"}, filepath.Join(share, man)),
		root.GenBashCompletionFileV2(filepath.Join(share, bash, "millrace"), true),
		root.GenZshCompletionFile(filepath.Join(share, zsh, "_millrace")),
		root.GenFishCompletionFile(filepath.Join(share, fish, "millrace.fish"), true),
	)
}

// markdown escapes what would be taken for markup.
var markdown = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, ">", `\>`, "[", `\[`, "]", `\]`, "`", "\\`")

// quoteHelp prepares help, which is plain text, for a renderer that reads
// Markdown and would drop the likes of <TAB>.
func quoteHelp(cmd *cobra.Command) {
	paragraphs := strings.Split(cmp.Or(cmd.Long, cmd.Short), "\n\n")
	for i, text := range paragraphs {
		if strings.HasPrefix(text, " ") || strings.Contains(text, "\n ") {
			paragraphs[i] = "```\n" + text + "\n```" // laid out by hand
		} else {
			paragraphs[i] = markdown.Replace(text)
		}
	}
	cmd.Long = strings.Join(paragraphs, "\n\n") + optionsSection(cmd)
	cmd.Use = markdown.Replace(cmd.Use)
	for _, sub := range cmd.Commands() {
		quoteHelp(sub)
	}
}

// optionsSection lists the flags as --help does, and hides them from cobra, which
// would show Go's zero values in place of their arguments.
func optionsSection(cmd *cobra.Command) (section string) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		flag.Hidden = true
		term := "**--" + flag.Name + "**"
		if flag.Shorthand != "" {
			term = "**-" + flag.Shorthand + "**, " + term
		}
		argument, usage := pflag.UnquoteUsage(flag)
		if argument != "" {
			term += " *" + markdown.Replace(argument) + "*"
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			usage += " (default: " + flag.DefValue + ")"
		}
		section += "\n\n" + term + "\n: " + markdown.Replace(usage)
	})
	return "\n\n# OPTIONS" + section
}
