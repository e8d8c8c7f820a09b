package main

import (
	"encoding/xml"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func testTrack(t *testing.T) *track {
	t.Helper()
	tr, err := newTrack(t.Context(), options{runs: 1, seed: 1, data: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

const countFew = "sort {in} | uniq -c"

func TestOnlyRightResultsCount(t *testing.T) {
	tr := testTrack(t)
	w := workload{name: "few", input: "few", ours: countFew, floor: "cat {in}", peers: []contestant{{name: "sort", command: countFew}}}
	want := []outcome{finished}
	for _, c := range []struct {
		command  string
		likeness likeness
		want     outcome
	}{
		{countFew + " >tmp/result", sameBytes, finished},
		{"mkdir tmp/out; " + countFew + " >tmp/out/part-0; : >tmp/out/part-1", sameBytes, finished},
		{countFew + " | sed 's/^ *//'", sameBytes, wrong},
		{countFew + " | sed 's/^ *//'", sameFields, finished},
		{countFew + " | sort -r", sameFields, wrong},
		{countFew + " | sort -r", sameLines, finished},
		{countFew + " | sed 1d", sameLines, wrong},
		{countFew + " | sed s/state/other/", sameCounts, finished},
		{countFew + " | sed 's/ s/0 s/'", sameCounts, wrong},
		{"false | " + countFew, sameBytes, failed},
	} {
		w.peers, want = append(w.peers, contestant{"sort", c.command, c.likeness}), append(want, c.want)
	}
	w.peers, want = append(w.peers, contestant{name: "no-such-tool", command: "true"}), append(want, missing)
	tr.patient = true
	r, err := tr.race(w, 1000, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, e := range r.Peers {
		if e.Outcome != want[i] || (e.Wall > 0) != (want[i] == finished) {
			t.Errorf("%s: %+v, want %q", w.peers[i].command, e, want[i])
		}
	}
	if r.ratio() == 0 || r.Floor.Runs == 0 || r.Ours.PeakRSS == 0 {
		t.Errorf("figures are missing from %+v", r)
	}

	tr.runs, w.peers = 2, w.peers[:1]
	for _, ours := range []string{countFew + " | sed 1d", countFew + "; [ ! -e ran ] || echo; : >ran"} {
		w.ours = ours
		if _, err := tr.race(w, 1000, nil); !errors.Is(err, errWrong) {
			t.Errorf("%s: %v", ours, err)
		}
	}
}

func TestSlowCommandIsStopped(t *testing.T) {
	tr := testTrack(t)
	if _, err := tr.measure(tr.data, "sleep 600 | cat", time.Millisecond); !errors.Is(err, errTooSlow) {
		t.Error(err)
	}
}

func raceOf(name string, size int64, ours float64, peers ...entry) result {
	return result{Workload: name, Size: size, Ours: entry{Name: "millrace", Wall: ours}, Peers: peers}
}

func TestSlowStartDoesNotOutclassAPeer(t *testing.T) {
	earlier := []result{
		raceOf("w", 1e3, 1, entry{Name: "quick", Wall: 0.01}, entry{Name: "late", Wall: 2}, entry{Name: "slow", Wall: 0.01}),
		raceOf("w", 1e7, 1, entry{Name: "quick", Wall: 0.2}, entry{Name: "late", Wall: 2.1}, entry{Name: "slow", Wall: 1}),
	}
	for peer, want := range map[string]bool{"quick": false, "late": false, "slow": true} {
		if outclassed(peer, earlier) != want || outclassed(peer, earlier[:1]) {
			t.Errorf("%s: want outclassed = %v, and only once its start-up is known", peer, want)
		}
	}
}

func TestReport(t *testing.T) {
	dir := t.TempDir()
	resultsPath, pagePath, chartPath := filepath.Join(dir, "r.json"), filepath.Join(dir, "r.md"), filepath.Join(dir, "r.svg")
	all := new(results)
	all.merge(raceOf("sort-ids", 1e9, 100, entry{Name: "sort", Wall: 1}))
	all.merge(raceOf("sort-ids", 1e9, 1, entry{Name: "sort", Wall: 8}, entry{Name: "chdb", Outcome: wrong}))
	all.merge(raceOf("count-ip", 1e9, 2, entry{Name: "topfew", Wall: 1}, entry{Name: "mawk", Wall: 1.5, Outcome: stopped}))
	err := errors.Join(all.save(resultsPath), os.WriteFile(pagePath, []byte("head\n"+beginMarker+"stale"+endMarker+"\ntail\n"), 0o644),
		writeReport(resultsPath, pagePath, chartPath))
	page, pageErr := os.ReadFile(pagePath)
	svg, svgErr := os.ReadFile(chartPath)
	if err := errors.Join(err, pageErr, svgErr, xml.Unmarshal(svg, new(struct{}))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"head\n", "\ntail\n", "| 1 GB | 2 | 2.00x |", "- count-ip at 1 GB: 2.00 s against 1.00 s for topfew.",
		"| sort-ids | 1 GB | **8.00x** | 1.00 s |", "| sort 8.00 s |"} {
		if !strings.Contains(string(page), want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
	if strings.Contains(string(page), "stale") || !strings.Contains(string(svg), "8.00x sort") || strings.Contains(string(page)+string(svg), "%!") {
		t.Errorf("stale text, a missing bar or a bad format:\n%s\n%s", page, svg)
	}
}

func TestScaling(t *testing.T) {
	tr := testTrack(t)
	install := func(name, script string) {
		if err := os.WriteFile(filepath.Join(tr.bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	w := workload{name: "scale", input: "few", ours: "sort {in}"}
	install("millrace", "sort $2 -o $6")
	install(spanTag, "sort $2 -o $6; echo span: 100000 2000 9000000000000 >&2")
	// Both have had the same shell's time taken off.
	if s, err := tr.scale(w, 1000); err != nil || math.Abs(s.Work-s.Span-98e-6) > 1e-9 || s.Span >= 2e-6 {
		t.Errorf("got %+v and %v", s, err)
	}
	if row := (scaling{TwoCPU: 1, Work: 1, Span: 0.02}).row(); !strings.HasSuffix(row, "| 50 |") {
		t.Errorf("got %q", row)
	}
	install("millrace", "sort $2 | sed ${GOMAXPROCS}d >$6")
	if _, err := tr.scale(w, 1000); !errors.Is(err, errWrong) {
		t.Errorf("a result that depends on the threads gave %v", err)
	}
}
