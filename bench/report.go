package bench

// A Report is all that Run found. Its JSON form is `millrace bench --json`:
// sizes are in bytes, times in seconds.
type Report struct {
	Input    Input     `json:"input"`
	Mappers  []Mapper  `json:"mappers"`  // in the order given
	Ranking  []Rank    `json:"ranking"`  // fastest first
	Agree    bool      `json:"agree"`    // every mapper gives the first one's result
	Findings []Finding `json:"findings"` // empty when the job is sound
}

// A Size is an amount of text.
type Size struct {
	Bytes int64 `json:"bytes"`
	Lines int64 `json:"lines"`
}

// Input says what the checks and the key statistics saw of the input.
type Input struct {
	Files   int  `json:"files"`
	Checked Size `json:"checked"`
	Sampled bool `json:"sampled"` // Checked is not all of it
	// HeadOnly is set when a compressed file or a pipe was too long to read to its end.
	HeadOnly bool `json:"head_only"`
}

// A Mapper holds the measurements of one command.
type Mapper struct {
	Command        string    `json:"command"`
	Timed          Size      `json:"timed"` // what each run read
	Times          []float64 `json:"times"`
	Seconds        Spread    `json:"seconds"`
	BytesPerSecond Spread    `json:"bytes_per_second"`
	LinesPerSecond Spread    `json:"lines_per_second"`
	CPU            float64   `json:"cpu_seconds"` // user and system, mean of the runs
	PeakMemory     int64     `json:"peak_memory"` // of its largest process; 0 if unknown
	Startup        float64   `json:"startup_seconds"`
	Scaling        []Speedup `json:"scaling"`
	Output         Output    `json:"output"`
	Advice         []Advice  `json:"advice"`

	writes, written int64 // system calls and their bytes, for most of one run; 0 if unknown
}

// A Speedup is the throughput of several workers over that of one.
type Speedup struct {
	Workers int     `json:"workers"`
	Factor  float64 `json:"speedup"`
}

// A Rank says how many times slower than the fastest a mapper is.
type Rank struct {
	Command string  `json:"command"`
	Ratio   float64 `json:"ratio"`
	StdDev  float64 `json:"stddev"`
}

// Advice is a way to make a job faster, with the measurement that supports it.
type Advice struct {
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// The kinds of Finding.
const (
	DependsOnCut          = "depends-on-cut"
	DoesNotRepeat         = "does-not-repeat"
	CombinerChangesResult = "combiner-changes-result"
	MappersDisagree       = "mappers-disagree"
)

// A Finding is a bug that gives a wrong answer, with a small example.
type Finding struct {
	Kind    string    `json:"kind"`
	Role    string    `json:"role"` // mapper, combiner or reducer
	Command string    `json:"command"`
	Problem string    `json:"problem"` // completes a sentence that starts with the command
	Example []Excerpt `json:"example"` // an input, then two results that should be equal
	Remedy  string    `json:"remedy"`
}

// An Excerpt is a few lines under a title.
type Excerpt struct {
	Title   string   `json:"title"`
	Lines   []string `json:"lines"`
	Omitted int      `json:"omitted"` // further lines
}

const excerptLines = 6

func excerpt(title string, lines []string) Excerpt {
	shown := min(len(lines), excerptLines)
	return Excerpt{title, append([]string{}, lines[:shown]...), len(lines) - shown}
}
