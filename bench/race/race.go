package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Only the fastest peer decides a ratio, so little time is spent on the others.
const (
	stopFactor = 1.5 // a peer is stopped this far past the fastest one's time
	slowFactor = 2   // a peer this much slower runs once, and not at the next size

	// Below topSize no peer is stopped sooner than this, so that start-up times get measured.
	smallInputPatience = 5 * time.Second
	// Buffers and threads that only a larger input repays must not get a peer left out.
	warmUpAllowance = 0.1 // seconds

	longRun  = 2 * time.Second       // a peer that takes this long runs once
	shortRun = 60 * time.Millisecond // shorter runs are noisy, and are repeated shortRepeats times as often

	shortRepeats = 5
)

// A lane is one contestant's part in a race.
type lane struct {
	contestant
	outcome outcome
	samples []sample
}

// A heat is one workload at one size.
type heat struct {
	*track
	workload    workload
	size        int64
	dir         string
	want        digest
	ours, floor *lane
	peers       []*lane
}

var errWrong = errors.New("the result differs from the oracle's")

// race times a workload, given its results at smaller sizes. It fails if millrace or the oracle
// does, or if millrace's result is wrong in any run.
func (t *track) race(w workload, size int64, earlier []result) (r result, err error) {
	h := &heat{track: t, workload: w, size: size, ours: &lane{contestant: contestant{"millrace", w.ours, w.likeness}}}
	if h.dir, err = t.prepare(w, size); err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, clean(h.dir)) }()
	for _, peer := range w.peers {
		h.peers = append(h.peers, &lane{contestant: peer})
	}
	if _, err := h.measure(h.dir, w.expand(w.setup, size), 0); err != nil {
		return r, fmt.Errorf("setting up: %w", err)
	}
	if err := h.consultOracle(); err != nil {
		return r, fmt.Errorf("the oracle: %w", err)
	}
	if err := h.run(h.ours, 0); err != nil {
		return r, err
	}
	if err := h.firstRunOfFloor(); err != nil {
		return r, fmt.Errorf("the floor: %w", err)
	}
	h.firstRunOfPeers(earlier)
	if err := h.repeat(); err != nil {
		return r, err
	}

	r = result{Workload: w.name, Size: size, Command: w.summary(), Ours: h.ours.entry()}
	for _, peer := range h.peers {
		r.Peers = append(r.Peers, peer.entry())
	}
	if h.floor != nil {
		r.Floor = new(h.floor.entry())
	}
	return r, nil
}

// time runs a lane's command once.
func (h *heat) time(l *lane, limit time.Duration) (sample, error) {
	if h.workload.cold {
		if err := eachFile(filepath.Join(h.dir, h.workload.input), evict); err != nil {
			return sample{}, err
		}
	}
	return h.measure(h.dir, h.workload.expand(l.command, h.size), limit)
}

// run times a lane once more. The time counts only if the result is right.
func (h *heat) run(l *lane, limit time.Duration) error {
	s, err := h.time(l, limit)
	if errors.Is(err, errTooSlow) {
		l.outcome, l.samples = stopped, []sample{s}
		return nil
	}
	if err == nil && l != h.floor {
		err = h.check(l)
	}
	if err != nil {
		if l.outcome, l.samples = failed, nil; errors.Is(err, errWrong) {
			l.outcome = wrong
		}
		return err
	}
	l.samples = append(l.samples, s)
	return nil
}

func (h *heat) check(l *lane) error {
	got, err := h.digestResult(false)
	if err != nil || got[sameBytes] == h.want[sameBytes] {
		return err
	}
	if l.likeness != sameBytes {
		if got, err = h.digestResult(true); err != nil || got[l.likeness] == h.want[l.likeness] {
			return err
		}
	}
	return fmt.Errorf("%w: %s", errWrong, h.workload.expand(l.command, h.size))
}

// consultOracle learns the right result. It is kept beside the input, so that a slow oracle has to
// run to its end only once; that run also counts as its first as a peer.
func (h *heat) consultOracle() error {
	oracle := h.peers[0]
	input, err := os.Stat(filepath.Join(h.dir, h.workload.input))
	if err != nil {
		return err
	}
	key := xxhash.Sum64String(fmt.Sprint(oracle.command, h.workload.input, input.ModTime().UnixNano()))
	path := filepath.Join(h.dir, fmt.Sprintf("digest-%s-%016x", h.workload.name, key))
	if saved, err := os.ReadFile(path); err == nil && json.Unmarshal(saved, &h.want) == nil {
		return nil
	}
	s, err := h.time(oracle, 0)
	if err != nil {
		return err
	}
	oracle.samples = []sample{s}
	if h.want, err = h.digestResult(true); err != nil {
		return err
	}
	saved, err := json.Marshal(h.want)
	return errors.Join(err, os.WriteFile(path, saved, 0o644))
}

func (h *heat) firstRunOfFloor() error {
	if h.workload.floor == "" {
		return nil
	}
	h.floor = &lane{contestant: contestant{name: "floor", command: h.workload.floor}}
	return h.run(h.floor, 0)
}

// firstRunOfPeers starts with the peer that promises most, whose time then limits the others.
func (h *heat) firstRunOfPeers(earlier []result) {
	promising := slices.Clone(h.peers)
	slices.SortStableFunc(promising, func(a, b *lane) int {
		return cmp.Compare(workTime(a.name, earlier), workTime(b.name, earlier))
	})
	for _, peer := range promising {
		limit := time.Duration(stopFactor * float64(h.fastestPeer()))
		if h.patient {
			limit = 0
		} else if limit > 0 && h.size < topSize {
			limit = max(limit, smallInputPatience)
		}
		switch {
		case len(peer.samples) > 0:
		case h.version(peer.name) == "":
			peer.outcome = missing
		case !h.patient && outclassed(peer.name, earlier):
			peer.outcome = skipped
		default:
			h.runPeer(peer, limit)
		}
	}
}

func (h *heat) runPeer(peer *lane, limit time.Duration) {
	if err := h.run(peer, limit); err != nil && h.ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, "%s at %s, %s: %v\n", h.workload.name, sizeText(h.size), peer.name, err)
	}
}

// repeat runs the contestants in turn, so that a drift in the machine's speed falls on all alike.
func (h *heat) repeat() error {
	fastest := h.fastestPeer()
	for round := 1; round < h.runs*shortRepeats; round++ {
		due := func(l *lane) bool {
			return l != nil && l.outcome == finished && (round < h.runs || l.samples[0].wall < shortRun)
		}
		if due(h.ours) {
			if err := h.run(h.ours, 0); err != nil {
				return err
			}
		}
		for _, l := range append(slices.Clone(h.peers), h.floor) {
			if due(l) && (h.patient || l.samples[0].wall < min(longRun, slowFactor*fastest)) {
				h.runPeer(l, 0)
			}
		}
	}
	return nil
}

// fastestPeer returns the least first time of the peers that have finished, or 0.
func (h *heat) fastestPeer() (fastest time.Duration) {
	for _, peer := range h.peers {
		if peer.outcome == finished && len(peer.samples) > 0 && (fastest == 0 || peer.samples[0].wall < fastest) {
			fastest = peer.samples[0].wall
		}
	}
	return fastest
}

// workTime returns a peer's seconds at the previous size less those at the smallest, which are
// mostly start-up. With only one earlier size nothing is known, and it is 0.
func workTime(peer string, earlier []result) float64 {
	if len(earlier) == 0 {
		return 0
	}
	return earlier[len(earlier)-1].peer(peer).Wall - earlier[0].peer(peer).Wall
}

// outclassed reports whether a peer's work alone took far longer than all that the fastest did.
func outclassed(peer string, earlier []result) bool {
	if len(earlier) == 0 {
		return false
	}
	previous := earlier[len(earlier)-1]
	fastest, ok := previous.fastestPeer()
	return ok && (previous.peer(peer).Outcome == skipped || workTime(peer, earlier) > slowFactor*fastest.Wall+warmUpAllowance)
}

// entry gives the medians of the times, and the highest peak.
func (l *lane) entry() entry {
	e := entry{Name: l.name, Outcome: l.outcome, Runs: len(l.samples)}
	var walls, cpus []time.Duration
	for _, s := range l.samples {
		walls, cpus, e.PeakRSS = append(walls, s.wall), append(cpus, s.cpu), max(e.PeakRSS, s.peakRSS)
	}
	if e.Runs > 0 {
		e.Wall, e.CPU = median(walls), median(cpus)
	}
	return e
}

func median(times []time.Duration) (seconds float64) {
	slices.Sort(times)
	return ((times[(len(times)-1)/2] + times[len(times)/2]) / 2).Round(time.Microsecond).Seconds()
}
