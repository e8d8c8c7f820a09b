package cli

import (
	"cmp"
	"runtime/debug"
	"strings"
)

// A release sets these with the linker's -X.
var version, commit string

// versionText is what --version prints after the program's name.
func versionText() string {
	built, revision := "", ""
	if info, ok := debug.ReadBuildInfo(); ok {
		built = strings.Trim(strings.TrimPrefix(info.Main.Version, "v"), "()")
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				revision = setting.Value[:min(len(setting.Value), 12)]
			}
		}
	}
	return cmp.Or(version, built, "devel") + " (commit " + cmp.Or(commit, revision, "unknown") + ")"
}
