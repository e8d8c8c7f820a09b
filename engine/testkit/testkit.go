// Package testkit holds the helpers that the tests of several packages share.
package testkit

import (
	"slices"
	"strings"
	"testing"
)

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Pooled joins the lines of a job's part files into one sorted part, "all", for
// comparing results where it does not matter which part a line is in.
func Pooled(parts map[string]string) map[string]string {
	var lines []string
	for _, part := range parts {
		lines = slices.AppendSeq(lines, strings.Lines(part))
	}
	slices.Sort(lines)
	return map[string]string{"all": strings.Join(lines, "")}
}
