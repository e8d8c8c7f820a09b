package pipeline

import (
	"os/exec"
	"runtime"
	"slices"

	"millrace/engine"
	"millrace/engine/child"
	"millrace/engine/decimal"
)

// uniqInProcess returns what gives the bytes of c from sorted lines, if c is the system's own
// uniq or uniq -c, or else nil. The shuffle has counted equal lines already, and all workers
// can print them, where the program would read every copy on one core.
func uniqInProcess(c *child.Command) engine.RangeReducer {
	args := c.Program()
	counts := slices.Equal(args, []string{"uniq", "-c"})
	// Other systems pad the count otherwise.
	if runtime.GOOS != "linux" || !counts && !slices.Equal(args, []string{"uniq"}) {
		return nil
	}
	if path, _ := exec.LookPath("uniq"); path != "/usr/bin/uniq" && path != "/bin/uniq" {
		return nil
	}
	return func(records *engine.Records, out *engine.Sink) error {
		for line, words := range records.Groups() {
			if counts {
				if err := out.Commit(append(decimal.AppendCount(out.Buffer(), words[0]), ' ')); err != nil {
					return err
				}
			}
			if err := out.Repeat(line, '\n', 1); err != nil {
				return err
			}
		}
		return nil
	}
}
