// Package states works out aggregates: exactly, whatever the order of the lines, and
// in bounded memory for any number of keys and for one huge key.
//
// Each worker has a [Table] of states, one for each key. When that is full, and at the
// end, it empties them into the shuffle as records. A [Tally] then joins one key's
// records. A record is the key, one of these kinds, and the rest:
//
//	totals    the count; each test's count; for each measure, its sum and extremes, and
//	          its values if they are few; for each distinct, its values if they are few
//	partial   a number or a sum that a state had no room for
//	edge      a first or last value, and its place in the input
//	ranked    some values of a measure that lie close together, under the least of them
//	distinct  some texts whose hashes lie close together, under the least hash
//
// The last two arrive in order, so a Tally holds only those that overlap.
package states

import (
	"math"
	"slices"
	"strings"

	"millrace/engine/decimal"
	"millrace/engine/internal/spelling"
	"millrace/engine/jobs/internal/columns"
	"millrace/engine/jobs/internal/expr"
	"millrace/engine/jobs/internal/rows"
)

// The kinds of record, in the order in which a Tally needs them.
const (
	totalsRecord = iota
	partialRecord
	edgeRecord
	rankedRecord
	distinctRecord
)

// Plan is the aggregates of one query. Goroutines may share it.
type Plan struct {
	// Layout has their columns, and the key's.
	Layout *rows.Layout
	// Total is the count of all rows, once the Tables have been Settled.
	Total int64
	// Prefix starts each record, where Plans share a shuffle.
	Prefix []byte
	// Sketch, if set, lets the Tables of a Plan that only counts shed rare keys.
	Sketch *Sketch

	outputs   []output
	tests     []source
	measures  []measure
	distincts []source
	edges     []edge
	width     int // of a state, in words; the first is the count
}

// A source is an expression, and where its state's words start.
type source struct {
	of   *expr.Node
	word int
}

// A measure is an expression that is read as numbers, in however many ways. Its own word
// counts the rows that it has not taken in. The others are 0 where they are not needed.
type measure struct {
	source
	sum, min, max, list int
	shares              []uint64 // of its percentiles, in rising order
	seen                columns.Seen
}

type edge struct {
	source
	last bool
}

// An output is one item of -a.
type output struct {
	function string
	index    int    // among the tests, measures, distincts or edges
	share    uint64 // of a percentile, out of wholeShare
}

const (
	shareDecimals = 6
	wholeShare    = 100e6
	// mostSources is what a record's byte for an index can tell apart.
	mostSources = math.MaxUint8 + 1
)

// NewPlan checks aggregates, and adds their columns to layout.
func NewPlan(aggregates []expr.Aggregate, layout *rows.Layout) (*Plan, error) {
	p := &Plan{Layout: layout, width: 1}
	for _, a := range aggregates {
		if a.Function == "count" && a.Arg == nil {
			continue // it is always there
		}
		if len(p.outputs) == mostSources {
			return nil, a.Errorf("there may be %d aggregates at most", mostSources)
		}
		o, err := p.add(a)
		if err != nil {
			return nil, err
		}
		p.outputs = append(p.outputs, o)
		layout.Values = append(layout.Values, rows.ValueColumn{
			Name: a.Text(), IsText: o.function == "first" || o.function == "last", IsRatio: o.function == "rate" || o.function == "share",
		})
	}
	return p, nil
}

func (p *Plan) words(n int) (first int) {
	p.width += n
	return p.width - n
}

func (p *Plan) need(word *int, n int) {
	if *word == 0 {
		*word = p.words(n)
	}
}

func (p *Plan) find(list *[]source, of *expr.Node, words int) int {
	i := slices.IndexFunc(*list, func(s source) bool { return s.of.Text() == of.Text() })
	if i < 0 {
		i, *list = len(*list), append(*list, source{of, p.words(words)})
	}
	return i
}

func (p *Plan) add(a expr.Aggregate) (o output, err error) {
	if o, err = parseFunction(a); err != nil {
		return o, err
	}
	switch o.function {
	case "share":
	case "count", "rate":
		o.index = p.find(&p.tests, a.Arg, 1)
	case "distinct":
		o.index = p.find(&p.distincts, a.Arg, listWords)
	case "first", "last":
		o.index, p.edges = len(p.edges), append(p.edges, edge{source{a.Arg, p.words(edgeWords)}, o.function == "last"})
	default:
		if a.Arg.IsTest() {
			return o, a.Errorf("a test is no number; count:TEST and rate:TEST say how often it holds")
		}
		o.index = p.addMeasure(o, a.Arg)
	}
	return o, nil
}

func (p *Plan) addMeasure(o output, of *expr.Node) int {
	i := slices.IndexFunc(p.measures, func(m measure) bool { return m.of.Text() == of.Text() })
	if i < 0 {
		i, p.measures = len(p.measures), append(p.measures, measure{source: source{of, p.words(1)}})
	}
	switch m := &p.measures[i]; o.function {
	case "sum", "mean":
		p.need(&m.sum, sumWords)
	case "min":
		p.need(&m.min, extremeWords)
	case "max":
		p.need(&m.max, extremeWords)
	default:
		p.need(&m.list, listWords)
		m.shares = append(m.shares, o.share)
		slices.Sort(m.shares)
		m.shares = slices.Compact(m.shares)
	}
	return i
}

func parseFunction(a expr.Aggregate) (o output, err error) {
	o.function = strings.NewReplacer("avg", "mean", "median", "p50").Replace(a.Function)
	if !expr.IsAggregate(a.Function) {
		name, inside, called := strings.Cut(strings.TrimSuffix(a.Function, ")"), "(")
		if nearest := spelling.Nearest(name, append(expr.Aggregates[:], "p99")); expr.IsAggregate(strings.ToLower(name)) && called {
			return o, a.Errorf("did you mean %s:%s?", strings.ToLower(name), inside)
		} else if nearest != "" {
			return o, a.Errorf("there is no function %q; did you mean %s?", name, nearest)
		}
		return o, a.Errorf("write sum, min, max, mean, median, p99, distinct, first or last, a colon and a field, as in sum:bytes; count or rate, a colon and a test; or share")
	}
	if (a.Arg == nil) != (o.function == "share") {
		return o, a.Errorf("share stands alone; the others need a colon and a field or a test, as in sum:bytes or rate:status>=500")
	}
	if digits, found := strings.CutPrefix(o.function, "p"); found {
		percent, kind := decimal.Parse([]byte(digits))
		if kind != decimal.Fits || percent.Scale > shareDecimals || percent.Units > 100*decimal.Power(percent.Scale) {
			return o, a.Errorf("a percentile is from p0 to p100, as in p99.9")
		}
		o.function, o.share = "percentile", uint64(percent.Units*decimal.Power(shareDecimals-percent.Scale))
	}
	return o, nil
}

// Note takes in what a Table has seen, once it has had its last row. Calls must not overlap.
func (p *Plan) Note(t *Table) {
	for i := range p.measures {
		p.measures[i].seen.Add(&t.block.measures[i].Seen)
	}
	if p.Total += t.rows; t.sketch != nil {
		p.Sketch.merge(t.sketch)
	}
}

// Settle Notes the Tables, and gives the columns their types, once all the input has been read.
func (p *Plan) Settle(tables []*Table) error {
	for _, t := range tables {
		p.Note(t)
	}
	types := make([]columns.Type, len(p.measures))
	for i := range p.measures {
		var err error
		if types[i], err = p.measures[i].seen.Type(); err != nil {
			return err
		}
		if types[i] == columns.Plain && strings.EqualFold(p.measures[i].of.Name, "bytes") {
			types[i] = columns.Size
		}
	}
	for i, o := range p.outputs {
		if o.isMeasure() {
			p.Layout.Values[i].Type = types[o.index]
		}
	}
	return nil
}

// IsAmbiguous reports whether some number that was Noted could be read in two ways.
func (p *Plan) IsAmbiguous() bool {
	return slices.ContainsFunc(p.measures, func(m measure) bool { return m.seen.IsAmbiguous() })
}

func (o output) isMeasure() bool {
	return slices.Contains([]string{"sum", "mean", "min", "max", "percentile"}, o.function)
}
