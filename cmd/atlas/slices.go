package main

import "slices"

// mapped returns what f makes of each item. It is never nil.
func mapped[T, R any](items []T, f func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// nonNil makes an empty list [] in JSON, and not null.
func nonNil[T any](items []T) []T { return append([]T{}, items...) }

func withoutRepeats(values []string) (kept []string) {
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	return kept
}
