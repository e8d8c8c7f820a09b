package bench

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"millrace/engine/child"
)

// A way is one way of getting a result from some input.
type way struct {
	title string
	run   func(input []byte) ([]byte, error)
}

// A trial sets two ways side by side that must give the same result.
type trial struct {
	input         string // its title in the example
	usual, varied way
	// settle, if set, has the last word on results that differ: the job's reducer
	// may make them equal, as it does for a mapper that aggregates.
	settle func(result []byte) ([]byte, error)
}

// contrast returns the two results as excerpts if they differ. A command that
// fails the varied way alone counts as a difference.
func (t trial) contrast(input []byte) ([]Excerpt, error) {
	usual, err := t.usual.run(input)
	if err != nil {
		return nil, err
	}
	varied, failure := t.varied.run(input)
	if failure == nil && agree(usual, varied) {
		return nil, nil
	}
	suffix := ""
	if t.settle != nil {
		suffix = ", then reduced"
		if usual, err = t.settle(usual); err != nil {
			return nil, err
		}
		if failure == nil {
			varied, failure = t.settle(varied)
		}
	}
	if _, byCommand := errors.AsType[*child.Error](failure); byCommand {
		lines := strings.Split(failure.Error(), "\n")
		lines = slices.Delete(lines, 1, max(1, len(lines)-2)) // a traceback ends with its cause
		return []Excerpt{excerpt(t.usual.title+suffix, splitLines(usual)), excerpt(t.varied.title, lines)}, nil
	} else if failure != nil || agree(usual, varied) {
		return nil, failure
	}
	a, b := splitLines(usual), splitLines(varied)
	if max(len(a), len(b)) > excerptLines {
		a, b = difference(usual, varied)
		suffix += " (the lines that differ)"
	}
	return []Excerpt{excerpt(t.usual.title+suffix, a), excerpt(t.varied.title+suffix, b)}, nil
}

// example returns a small input on which the two ways differ, and both results;
// or nil if they agree on all of input.
func (t trial) example(input []byte) ([]Excerpt, error) {
	results, err := t.contrast(input)
	if results == nil {
		return nil, err
	}
	lines := shrink(splitLines(input), func(fewer []string) bool {
		smaller, _ := t.contrast(joinLines(fewer)) // an input that fails both ways is no example
		if smaller != nil {
			results = smaller
		}
		return smaller != nil
	})
	return append([]Excerpt{excerpt(t.input, lines)}, results...), nil
}

// remembering answers for one input with a result that is known already.
func (w way) remembering(known, result []byte) way {
	return way{w.title, func(input []byte) ([]byte, error) {
		if bytes.Equal(input, known) {
			return result, nil
		}
		return w.run(input)
	}}
}

func (w way) onEach(parts [][]string) ([]byte, error) {
	var all []byte
	for _, part := range parts {
		result, err := w.run(joinLines(part))
		if err != nil {
			return nil, err
		}
		all = append(all, result...)
	}
	return all, nil
}
