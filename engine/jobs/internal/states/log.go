package states

import "millrace/engine/internal/memory"

// A valueLog has the values of a percentile or a distinct count as they came, each with its
// group. Adding to its end touches no memory at random. Only when the Table is emptied are
// the values dealt to their groups.
type valueLog struct {
	groups region[uint32]
	values region[int64]
	dealt  region[int64]
}

// logBytes is what a value takes: in the log, and once dealt.
const logBytes = 4 + 8 + 8

func (l *valueLog) size() int { return logBytes * l.values.used }

// open returns room for n values, of which close keeps the first. After a failure, which
// it notes in err, there is none.
func (l *valueLog) open(n int, err *error) (groups []uint32, values []int64) {
	if *err == nil {
		*err = l.groups.reserve(n)
	}
	if *err == nil {
		*err = l.values.reserve(n)
	}
	if *err != nil {
		return nil, nil
	}
	return l.groups.all[l.groups.used:][:n], l.values.all[l.values.used:][:n]
}

func (l *valueLog) close(kept int) {
	l.groups.used += kept
	l.values.used += kept
}

// deal brings together the values of each chosen group, in the order of those. Each one's
// count in words becomes where its values end, negated; the others' values are dropped.
func (l *valueLog) deal(words []int64, chosen []uint32) error {
	total := int64(0)
	for _, entry := range chosen {
		words[entry], total = ^total, total+words[entry]
	}
	l.dealt.reset()
	if err := l.dealt.reserve(int(total)); err != nil {
		return err
	}
	memory.Touch(l.dealt.mapped[:8*total])
	// Apart, each of the two loops has its cache misses overlap.
	const block, dropped = 1024, 1<<32 - 1
	for from := 0; from < l.values.used; from += block {
		places := l.groups.all[from:min(from+block, l.values.used)]
		for i, entry := range places {
			if at := words[entry]; at < 0 {
				places[i], words[entry] = uint32(^at), at-1
			} else {
				places[i] = dropped
			}
		}
		values, dealt := l.values.all[from:][:len(places)], l.dealt.all
		for i, place := range places {
			if place != dropped {
				dealt[place] = values[i]
			}
		}
	}
	return nil
}

// shrink gives back all but the dealt values, for the records to have.
func (l *valueLog) shrink() {
	l.groups.free()
	memory.Drop(l.values.mapped, memory.HugePage, len(l.values.mapped))
}

// next returns the dealt values of the next chosen group, given its word, and as much spare room.
func (l *valueLog) next(word int64) (values, spare []int64) {
	values, l.dealt.used = l.dealt.all[l.dealt.used:^word], int(^word)
	return values, l.values.all[:len(values)]
}

func (l *valueLog) reset() {
	l.groups.reset()
	l.values.reset()
}

func (l *valueLog) free() {
	l.groups.free()
	l.values.free()
	l.dealt.free()
}
