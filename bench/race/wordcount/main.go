// Command wordcount counts the words of its files with the engine called from Go. It is the race's
// workload go-words.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"strconv"

	"millrace/engine"
	"millrace/engine/input"
)

func main() {
	files, err := input.Resolve(os.Args[1:])
	if err == nil {
		err = engine.Run(context.Background(), engine.Job{
			Mapper:  engine.MapLines(files, emitWords),
			Reducer: engine.ReduceEach(writeTotals),
			Output:  os.Stdout,
		})
	}
	if err != nil {
		log.Fatal(err)
	}
}

// emitWords splits at blanks, as awk does.
func emitWords(line []byte, out *engine.Emitter) error {
	for at := 0; at < len(line); at++ {
		start := at
		for at < len(line) && line[at] != ' ' && line[at] != '\t' {
			at++
		}
		if at > start {
			out.Emit(line[start:at])
		}
	}
	return nil
}

// writeTotals adds up the records of each word, which the engine has folded only in part.
func writeTotals(records *engine.Records, out *engine.Sink) error {
	var word []byte
	for more := records.Next(); more; {
		word = append(word[:0], records.Bytes...)
		var total int64
		for ; more && bytes.Equal(records.Bytes, word); more = records.Next() {
			total += records.Words[0]
		}
		line := append(append(out.Buffer(), word...), '\t')
		if err := out.Commit(append(strconv.AppendInt(line, total, 10), '\n')); err != nil {
			return err
		}
	}
	return nil
}
