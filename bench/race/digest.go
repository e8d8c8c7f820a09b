package main

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"

	"github.com/cespare/xxhash/v2"
)

// A likeness says how closely a result must follow the oracle's.
type likeness int

const (
	sameBytes  likeness = iota
	sameFields          // the blanks around fields may differ, and decimals past the second
	sameLines           // so may the order of the lines
	sameCounts          // only each line's first field counts, since a top ten may break ties at will
	likenesses
)

// A digest has a hash of a result for each likeness.
type digest [likenesses]uint64

// digestOf hashes a result: if not loosely, then only for sameBytes, which is far quicker.
func digestOf(result io.Reader, loosely bool) (digest, error) {
	var d digest
	exact, fields, counts := xxhash.New(), xxhash.New(), xxhash.New()
	if !loosely {
		_, err := io.Copy(exact, result)
		return digest{sameBytes: exact.Sum64()}, err
	}
	scanner := bufio.NewScanner(io.TeeReader(result, exact))
	scanner.Buffer(make([]byte, 1<<20), math.MaxInt)
	var line []byte
	for scanner.Scan() {
		line = appendFields(line[:0], scanner.Bytes())
		d[sameLines] += xxhash.Sum64(line)
		// Writing to a hash cannot fail.
		_, _ = fields.Write(line)
		_, _ = counts.Write(line[:bytes.IndexAny(line, " \n")+1])
	}
	d[sameBytes], d[sameFields], d[sameCounts] = exact.Sum64(), fields.Sum64(), counts.Sum64()
	return d, scanner.Err()
}

// appendFields appends each field of line with one blank after it, then LF.
func appendFields(dst, line []byte) []byte {
	for at := 0; at < len(line); at++ {
		start := at
		for at < len(line) && line[at] != ' ' && line[at] != '\t' {
			at++
		}
		if at > start {
			dst = append(appendRounded(dst, line[start:at]), ' ')
		}
	}
	return append(dst, '\n')
}

// appendRounded appends a field, a decimal fraction rounded to two places and with no trailing zeros.
func appendRounded(dst, field []byte) []byte {
	if field[0]-'0' < 10 && bytes.Count(field, []byte(".")) == 1 {
		if x, err := strconv.ParseFloat(string(field), 64); err == nil {
			return strconv.AppendFloat(dst, math.Round(x*100)/100, 'f', -1, 64)
		}
	}
	return append(dst, field...)
}
