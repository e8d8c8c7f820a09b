package engine

import (
	"context"

	"millrace/engine/input"
	"millrace/spill"
)

// OpenApart is Open for a caller that waits for other Readers while it holds a
// piece, as a merge does: its long lines do not take turns with theirs, which
// could deadlock. The Reader stops when ctx ends, and the caller must Close it.
func (s *Stage) OpenApart(ctx context.Context, files []input.File, options input.Options) *input.Reader {
	return input.NewReader(ctx, files, options, s.newLimits())
}

// NewStore returns a place for runs that do not go through the shuffle. The
// caller must Close it.
func (s *Stage) NewStore() *spill.Store {
	return &spill.Store{Create: s.createRunFile, IndexMemory: s.budget.Index()}
}
