package pattern

// A Rewrite is a parsed substitution. Goroutines may share it.
type Rewrite struct {
	pattern *Pattern
	terms   []term
	global  bool
}

// Close frees the memo, once every Rewriter has finished.
func (r *Rewrite) Close() {}

// A Rewriter applies a Rewrite. It belongs to one goroutine.
type Rewriter struct{ rewrite *Rewrite }

// NewRewriter returns a Rewriter for one goroutine.
func (r *Rewrite) NewRewriter() *Rewriter { return &Rewriter{r} }

// Append appends the rewritten value to dst. value must not lie in dst's spare capacity.
func (w *Rewriter) Append(dst, value []byte) []byte {
	n, done := 1, 0
	if w.rewrite.global {
		n = -1
	}
	for _, g := range w.rewrite.pattern.re.FindAllSubmatchIndex(value, n) {
		dst = append(dst, value[done:g[0]]...)
		for _, t := range w.rewrite.terms {
			dst = append(dst, t.text...)
			if t.group != noGroup && g[2*t.group] >= 0 {
				dst = append(dst, value[g[2*t.group]:g[2*t.group+1]]...)
			}
		}
		done = g[1]
	}
	return append(dst, value[done:]...)
}
