package count

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/engine"
	"millrace/engine/testkit"
)

// The model's inputs have too few keys for many workers to put rows by. One worker never does.
func TestManyWorkersOnManyKeys(t *testing.T) {
	for seed := range testkit.Seeds(2) {
		r := rand.New(rand.NewPCG(seed, 0))
		rarely := func(usual string, others ...string) string {
			if r.IntN(500) == 0 {
				return oneOf(r, others...)
			}
			return usual
		}
		texts := make([]string, 12)
		for i := range texts {
			text := []byte("k,j,n,u\n")
			for range 12_000 {
				key, number := fmt.Sprint(r.IntN(1<<r.IntN(20))), fmt.Sprint(r.IntN(1000))
				if r.IntN(20_000) == 0 {
					number += strings.Repeat("0", 25)
				}
				text = fmt.Appendf(text, "%s,%d,%s,%s\n",
					rarely(key, "", key+strings.Repeat("x", 40), strings.Repeat("y", 80), key+strings.Repeat("z", 200+r.IntN(80))), r.IntN(2),
					rarely(number, "", "-1.5", "0.001", "900000000000000000"), rarely(fmt.Sprint("u", r.IntN(9)), "", "-", strings.Repeat("u", 100+r.IntN(200))))
			}
			texts[i] = string(text)
		}
		files := writeFiles(t, texts...)
		for _, options := range []Options{
			{Key: []string{"k"}, Aggregates: []string{"sum:n,min:n,max:n,p50:n,distinct:u,distinct:k,rate:j=1,count:has n,share"}},
			{Key: []string{"k,j"}, Aggregates: []string{"mean:n"}, By: "mean:n", Top: 500},
		} {
			options.Format = "csv"
			want, _, err := run(t, options, settings[0], files)
			testkit.Must(t, err)
			// In the lesser memory, both the backlogs and the tables fill.
			for _, resources := range []engine.Resources{{Workers: 8, Memory: 72 << 20}, {Workers: 19, Memory: 1 << 30}} {
				if got, _, err := run(t, options, resources, files); got != want || err != nil {
					t.Fatalf("seed %d: %v with %d workers: %v; %s", seed, options.Aggregates, resources.Workers, err, testkit.FirstDifference(got, want, '\n'))
				}
			}
		}
	}
}

// Most workers then have no state, and no row falls to them.
func TestManyKeysInOneBurst(t *testing.T) {
	var burst strings.Builder
	for i := range 2049 {
		fmt.Fprintln(&burst, "ERR", i, 1)
	}
	files := writeFiles(t, append(slices.Repeat([]string{strings.Repeat("OK key 1\n", 20_000)}, 60), burst.String())...)
	options := Options{Where: []string{"1=ERR"}, Key: []string{"2"}, Aggregates: []string{"sum:3,p50:3,distinct:3"}}
	want, _, err := run(t, options, settings[0], files)
	testkit.Must(t, err)
	if got, _, err := run(t, options, engine.Resources{Workers: 64, Memory: 2 << 30}, files); got != want || err != nil {
		t.Errorf("%v; %s", err, testkit.FirstDifference(got, want, '\n'))
	}
}
