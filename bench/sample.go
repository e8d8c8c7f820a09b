package bench

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"millrace/engine/input"
)

const (
	// stretches is how many evenly spaced places of the input a sample is drawn from.
	stretches = 256
	// reach is how many times its share is read of each stretch. A compressed
	// file is one stretch, and must be unpacked as far as it is sampled.
	reach = 4
	// windowSize keeps a small sample from being a few long runs of lines.
	windowSize = 64 << 10
)

// A sample is runs of whole lines from across the input, in the input's order.
type sample struct {
	windows  [][]byte
	size     int64
	partial  bool // some of the input is not in it
	headOnly bool // a large part of the input was never reached
}

// An opener reads some files in order.
type opener func(files []input.File, each func(*input.Piece) error) error

// draw reads about size bytes from across the files, or all if there is no more.
func draw(files []input.File, header int, size int64, open opener) (sample, error) {
	var all sample
	lists, total := input.Split(files, stretches, header), input.TotalSize(files)
	for _, list := range lists {
		share := 1 / float64(len(lists))
		if total > 0 {
			share = float64(input.TotalSize(list)) / float64(total)
		}
		part, err := drawStretch(list, max(int64(share*float64(size)), windowSize), open)
		if err != nil {
			return sample{}, err
		}
		all.windows, all.size = append(all.windows, part.windows...), all.size+part.size
		all.partial = all.partial || part.partial
		// Losing the end of a short stretch leaves the sample spread well enough.
		all.headOnly = all.headOnly || part.headOnly && (total < 0 || share > 8.0/stretches)
	}
	return all.thin(size), nil
}

var errEnough = errors.New("enough")

// drawStretch does not know how much is to come. It keeps everything at first,
// and half as much each time that it has twice its quota.
func drawStretch(files []input.File, quota int64, open opener) (sample, error) {
	var s sample
	var read int64
	pick := picker{share: 1}
	err := open(files, func(p *input.Piece) error {
		if read >= reach*quota {
			s.partial, s.headOnly = true, true
			return errEnough
		}
		read += int64(len(p.Data))
		for data := p.Data; len(data) > 0; {
			window := wholeLines(data, windowSize)
			data = data[len(window):]
			s.add(slices.Clone(pick.from(window)))
		}
		if s.size >= 2*quota {
			s, pick.share = s.thin(s.size/2), pick.share/2
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return s.thin(quota), err
}

func (s *sample) add(window []byte) {
	if len(window) > 0 {
		s.windows, s.size = append(s.windows, window), s.size+int64(len(window))
	}
}

// thin returns about size bytes, evenly from all of s, starting with its first line.
func (s sample) thin(size int64) sample {
	if size >= s.size {
		return s
	}
	thinner := sample{headOnly: s.headOnly}
	pick := picker{share: float64(max(size, 1)) / float64(s.size)}
	for _, window := range s.windows {
		thinner.add(pick.from(window))
	}
	thinner.partial = s.partial || thinner.size < s.size
	return thinner
}

// A picker takes a share of each window, in whole lines. What it takes too much
// of one it leaves of the next, so long lines do not swell the sample.
type picker struct{ share, credit float64 }

func (p *picker) from(window []byte) []byte {
	if p.credit += p.share * float64(len(window)); p.credit <= 0 {
		return nil
	}
	head := wholeLines(window, max(int(p.credit), 1))
	p.credit -= float64(len(head))
	return head
}

// wholeLines returns the first size bytes of data and the rest of the line they end in.
func wholeLines(data []byte, size int) []byte {
	if size >= len(data) {
		return data
	}
	return data[:size+bytes.IndexByte(data[size-1:], '\n')]
}

func (s sample) text() []byte { return bytes.Join(s.windows, nil) }

func sizeOf(text []byte) Size {
	return Size{Bytes: int64(len(text)), Lines: int64(bytes.Count(text, []byte{'\n'}))}
}

// fit returns as much of s as keeps load near 1. The load of a text is what it
// costs over what it may cost; trying small texts first spares a slow script.
func (s sample) fit(load func(text []byte) (float64, error)) (sample, error) {
	const smallest, growth = 4 << 10, 8
	for size := int64(smallest); size < s.size; size *= growth {
		part := s.thin(size)
		// A high load is tried twice, so that one hiccup does not shrink the sample.
		least := math.Inf(1)
		for try := 0; try < 2 && least*growth >= 1; try++ {
			l, err := load(part.text())
			if err != nil {
				return sample{}, err
			}
			least = min(least, l)
		}
		if least*growth >= 1 {
			return s.thin(int64(float64(part.size) / least)), nil
		}
	}
	return s, nil
}
