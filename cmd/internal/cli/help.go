package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// showHelp leads with the examples, which is what most readers came for.
func showHelp(cmd *cobra.Command, _ []string) {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			text.WriteString("\n" + title + strings.TrimRight(body, "\n") + "\n")
		}
	}
	text.WriteString(cmd.Short + "\n")
	section("Examples:\n", cmd.Example)
	if cmd.Runnable() {
		section("Usage:\n", "  "+cmd.UseLine())
	}
	section("", cmd.Long)
	var list strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-11s %s\n", sub.Name(), sub.Short)
		}
	}
	section("Commands:\n", list.String())
	if !cmd.DisableFlagParsing || cmd.LocalFlags().Lookup("jobs") != nil {
		section("Flags:\n", cmd.LocalFlags().FlagUsagesWrapped(100))
	}
	_, _ = fmt.Fprint(cmd.OutOrStdout(), text.String()) // there is nowhere else to say so
}

// addHelpCommands adds cobra's own commands, with examples like the others'.
func addHelpCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  millrace help count"
		case "completion":
			cmd.Example = "  source <(millrace completion bash)\n  millrace completion fish | source"
		}
	}
}
