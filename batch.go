package atlas

import (
	"fmt"
	"slices"
)

// batchSize is the most inputs that a batch route takes.
const batchSize = 100

// inBatches yields a result for each key, in order. It resolves each distinct
// key once, a batch at a time, and only when its result is due. Keys that are
// already known are never sent.
func inBatches[R any](keys []string, known map[string]R, resolve func([]string) ([]R, error), yield func(i int, result R) bool) error {
	scanned := 0
	for i, key := range keys {
		if _, ok := known[key]; !ok {
			var batch []string
			for ; scanned < len(keys) && len(batch) < batchSize; scanned++ {
				if _, ok := known[keys[scanned]]; !ok && !slices.Contains(batch, keys[scanned]) {
					batch = append(batch, keys[scanned])
				}
			}
			results, err := resolve(batch)
			if err != nil {
				return err
			}
			for j, result := range results {
				known[batch[j]] = result
			}
		}
		if !yield(i, known[key]) {
			break
		}
	}
	return nil
}

// numbered is the part of a batch's entry that ties it to its input.
type numbered struct{ Index int }

func (n numbered) number() int { return n.Index }

// sortEntries puts entries in the order of their inputs, and checks that each
// of those has exactly one.
func sortEntries[E interface{ number() int }](entries []E, inputs int) error {
	slices.SortFunc(entries, func(a, b E) int { return a.number() - b.number() })
	for i := range max(inputs, len(entries)) {
		if len(entries) != inputs || entries[i].number() != i {
			return fmt.Errorf("atlas: the %d entries of a batch's answer do not match its %d inputs", len(entries), inputs)
		}
	}
	return nil
}
