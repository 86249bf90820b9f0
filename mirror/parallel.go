package mirror

import "golang.org/x/sync/errgroup"

// inParallel calls do for every item, jobs at a time, and returns the results
// in order.
func inParallel[T, R any](items []T, jobs int, do func(T) R) []R {
	results := make([]R, len(items))
	var g errgroup.Group
	g.SetLimit(jobs)
	for i, item := range items {
		g.Go(func() error {
			results[i] = do(item)
			return nil
		})
	}
	_ = g.Wait() // no call fails
	return results
}
