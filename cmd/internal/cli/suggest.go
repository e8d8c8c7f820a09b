package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// checkCommand explains a first word that is no command.
func checkCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if found, _, _ := root.Find(args[:1]); found != root || strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return nil
	}
	if err := pointToStreaming(args); err != nil || strings.HasPrefix(args[0], "-") {
		return err
	}
	var names []string
	for _, cmd := range root.Commands() {
		names = append(names, cmd.Name())
	}
	return usageError(fmt.Errorf("unknown command %q; %ssee millrace --help", args[0], suggest("", args[0], names)))
}

func pointToStreaming(args []string) error {
	if !slices.ContainsFunc(args, func(arg string) bool {
		return arg == "-input" || arg == "-output" || arg == "-mapper" || arg == "-reducer"
	}) {
		return nil
	}
	return usageError(errors.New("these are Hadoop Streaming's options; put them after `millrace streaming`"))
}

// explainFlag adds the likely meaning to the error about a flag.
func explainFlag(cmd *cobra.Command, err error) error {
	hint := ""
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := unknown.GetSpecifiedName()
		if cluster := unknown.GetSpecifiedShortnames(); cluster != "" {
			typed = cluster
		}
		if err := pointToStreaming([]string{"-" + unknown.GetSpecifiedShortnames()}); err != nil {
			return err
		}
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				names = append(names, flag.Name)
			}
		})
		hint = suggest("--", typed, names)
	}
	return usageError(fmt.Errorf("%w; %ssee %s --help", err, hint, cmd.CommandPath()))
}

// suggest names what typed is a slip for, by cobra's measure of nearness.
func suggest(prefix, typed string, names []string) string {
	nearby := &cobra.Command{}
	for _, name := range names {
		nearby.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	for distance := 1; distance <= 2 && distance < len(typed); distance++ {
		nearby.SuggestionsMinimumDistance = distance
		if near := nearby.SuggestionsFor(typed); len(near) > 0 {
			return "did you mean " + prefix + near[0] + "? Or "
		}
	}
	return ""
}
