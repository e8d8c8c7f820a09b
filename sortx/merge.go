package sortx

import (
	"bytes"
	"math"
)

// Source yields records in order. A record is valid until the next call.
type Source interface {
	Next() (record []byte, ok bool)
}

// Merger merges sources with a tree of losers. Each inner node remembers who
// lost the match played there, so replacing the winner replays only the matches
// on its own way up. With the heads b, d, a and c:
//
//	     a          a leaves, and its source yields e. e loses to c and
//	    (b)         stays in that node; c goes up, loses to b and stays
//	 (d)   (c)      in that one; b is the next winner.
//	b   d a   c
//
// Matches compare prefixes, and look at the records only on a tie. Equal records
// leave in the order of their sources. A Merger belongs to one goroutine.
type Merger struct {
	sources []Source
	heads   [][]byte
	losers  []player
	winner  uint64
	depth   int
	started bool
}

type player struct{ prefix, source uint64 }

// exhausted is above every real prefix, whose low byte is at most goesOn.
const exhausted = math.MaxUint64

// NewMerger returns a Merger of sources.
func NewMerger(sources []Source) *Merger {
	m := new(Merger)
	m.Reset(sources, 0)
	return m
}

// Reset starts again on sources whose records all share their first depth bytes.
func (m *Merger) Reset(sources []Source, depth int) {
	m.sources, m.depth, m.started = sources, depth, false
	m.heads = append(m.heads[:0], make([][]byte, len(sources))...)
	m.losers = append(m.losers[:0], make([]player, len(sources))...)
}

// Source is the index of the source that the last record came from.
func (m *Merger) Source() int { return int(m.winner) }

// Next returns the least record left. It is valid until the next call.
func (m *Merger) Next() (record []byte, ok bool) {
	var p player
	if m.started {
		p = m.advance(m.winner)
		losers := m.losers
		for node := (p.source + uint64(len(losers))) / 2; node > 0; node /= 2 {
			other := losers[node]
			swap := -below(other.prefix, p.prefix)
			if other.prefix == p.prefix && m.winsTie(other, p) {
				swap = math.MaxUint64
			}
			// Who wins is a coin toss, so the exchange is done without a branch.
			prefixes, sources := (other.prefix^p.prefix)&swap, (other.source^p.source)&swap
			losers[node] = player{other.prefix ^ prefixes, other.source ^ sources}
			p = player{p.prefix ^ prefixes, p.source ^ sources}
		}
	} else if len(m.sources) > 0 {
		p, m.started = m.play(1), true
	} else {
		return nil, false
	}
	m.winner = p.source
	return m.heads[p.source], p.prefix != exhausted
}

func (m *Merger) advance(source uint64) player {
	record, ok := m.sources[source].Next()
	if !ok {
		return player{exhausted, source}
	}
	m.heads[source] = record
	return player{prefixOf(record[m.depth:]), source}
}

// play fills the tree below node and returns its winner.
func (m *Merger) play(node int) player {
	if node >= len(m.sources) {
		return m.advance(uint64(node - len(m.sources)))
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if loser.prefix < winner.prefix || loser.prefix == winner.prefix && m.winsTie(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

func (m *Merger) winsTie(a, b player) bool {
	if byte(a.prefix) == goesOn {
		known := m.depth + prefixBytes
		if order := bytes.Compare(m.heads[a.source][known:], m.heads[b.source][known:]); order != 0 {
			return order < 0
		}
	}
	return a.source < b.source
}
