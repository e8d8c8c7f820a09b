package input

import (
	"bytes"
	"io"
	"math"
	"os"
	"slices"
)

// Split cuts files into at most n contiguous lists of about equal size, never
// inside a file's first header lines. Streams and compressed files stay whole.
func Split(files []File, n, header int) [][]File {
	var total, done int64
	for _, f := range files {
		total += max(f.Size(), 0)
	}
	share := max(total/int64(n)+1, LeastPiece)
	lists := [][]File{nil}
	for _, f := range files {
		size := max(f.Size(), 0)
		for {
			last := len(lists) - 1
			cut := int64(len(lists))*share - done
			if cut > 0 {
				if cut < size {
					f.End = f.lineStart(cut, header)
				}
				lists[last] = append(lists[last], f)
				if f.End == 0 {
					break
				}
				f.Start, f.End = f.End, 0
			}
			lists = append(lists, nil)
		}
		done += size
	}
	return append(lists[:1], slices.DeleteFunc(lists[1:], func(list []File) bool { return list == nil })...)
}

// lineStart finds where to cut f near offset, or returns 0 if it cannot be cut.
func (f File) lineStart(offset int64, header int) int64 {
	if f.Path == Stdin {
		return 0
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return 0 // reading will report it
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, magicSize)
	if n, _ := file.ReadAt(head, 0); f.Codec.resolve(head[:n]) != None {
		return 0
	}
	body, err := afterLines(file, 0, header, '\n', math.MaxInt64)
	if err != nil {
		return 0
	}
	return max(offset, body, f.Start+1)
}

// afterLines returns the offset after the next count line ends, or the end.
func afterLines(r io.ReaderAt, offset int64, count int, end byte, size int64) (int64, error) {
	block := make([]byte, 16<<10)
	for count > 0 && offset < size {
		n, err := r.ReadAt(block, offset)
		rest := skipLines(block[:n], &count, end)
		if offset += int64(n - len(rest)); err == io.EOF {
			break
		} else if err != nil {
			return 0, err
		}
	}
	return min(offset, size), nil
}

// skipLines drops up to *count lines from the front of data, and counts them off.
func skipLines(data []byte, count *int, end byte) []byte {
	for ; *count > 0; *count-- {
		i := bytes.IndexByte(data, end)
		if i < 0 {
			return data[len(data):]
		}
		data = data[i+1:]
	}
	return data
}
