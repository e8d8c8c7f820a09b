package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"millrace/engine/memory"
	"millrace/engine/output"
)

// parallel runs tasks in order on at most threads goroutines. A failure fails the job.
func (s *Stage) parallel(tasks, threads int, do func(thread, task int) error) error {
	return spread(s.Context, s.fail, tasks, threads, do)
}

// spread calls stop after a failure, which must end ctx.
func spread(ctx context.Context, stop func(), tasks, threads int, do func(thread, task int) error) error {
	var next atomic.Int64
	var mu sync.Mutex
	var failure error
	work := func(thread int) {
		err := memory.Guard(func() error {
			for task := int(next.Add(1) - 1); task < tasks; task = int(next.Add(1) - 1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(thread, task); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			mu.Lock()
			failure = firstFailure(failure, err)
			mu.Unlock()
			stop()
		}
	}
	var others sync.WaitGroup
	for thread := 1; thread < min(tasks, threads); thread++ {
		others.Go(func() { work(thread) })
	}
	work(0)
	others.Wait()
	return failure
}

// firstFailure prefers a cause to the cancellations that follow from it.
func firstFailure(first, second error) error {
	if first == nil || errors.Is(first, context.Canceled) && second != nil {
		return second
	}
	return first
}

// Join runs tasks on the stage's workers, and writes what they produce to Output
// in order. A task that runs ahead never waits: past its share of the memory, its
// output goes to a temporary file.
func (s *Stage) Join(tasks int, produce func(task int, out *Sink) error) error {
	window := min(2*s.Workers, tasks)
	joiner := output.NewJoiner(s.Context, s.Output, window, s.outputRoom(2*max(window, 1)), s.tempFile)
	defer joiner.Close()
	return s.parallel(tasks, s.Workers, func(_, task int) error {
		return joiner.Part(task, func(out *Sink) error { return produce(task, out) })
	})
}

// outputRoom is the memory of one among so many parts of the output.
func (s *Stage) outputRoom(parts int) int {
	return int(min(max(s.budget.Output()/int64(parts), 256<<10), 256<<20))
}
