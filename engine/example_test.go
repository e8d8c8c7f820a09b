package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"

	"millrace/engine"
	"millrace/engine/input"
	"millrace/engine/pipeline"
)

var verse = []input.File{{Path: "../testdata/samples/verse.txt"}}

// A Go function is the mapper. Identical records may reach the reducer folded
// into one, with their count in the first word, or side by side.
func Example() {
	err := engine.Run(context.Background(), engine.Job{
		Mapper: engine.MapLines(verse, func(line []byte, out *engine.Emitter) error {
			for word := range bytes.FieldsSeq(line) {
				out.Emit(word)
			}
			return nil
		}),
		Reducer: engine.ReduceEach(func(records *engine.Records, out *engine.Sink) error {
			for more := records.Next(); more; {
				word, count := string(records.Bytes), int64(0)
				for ; more && string(records.Bytes) == word; more = records.Next() {
					count += records.Words[0]
				}
				if _, err := fmt.Fprintln(out, word, count); err != nil {
					return err
				}
			}
			return nil
		}),
		Output: os.Stdout,
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// grain 1
	// grinds 1
	// stone 2
	// the 6
	// turns 2
	// water 1
	// wheel 2
}

// Package pipeline builds the job of `millrace run`.
func ExampleRun() {
	job, err := pipeline.New(pipeline.Options{Files: verse, Mapper: `awk '{ print $3 "\t" length($0) }'`, Reducer: "sum"})
	if err != nil {
		log.Fatal(err)
	}
	job.Output, job.Memory = os.Stdout, 64<<20
	if err := engine.Run(context.Background(), job); err != nil {
		log.Fatal(err)
	}
	// Output:
	// grinds	26
	// turns	50
}
