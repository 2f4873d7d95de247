package loadbalancer

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// parallelCalls hides a call's latency without queueing far ahead of the rate limits.
const parallelCalls = 8

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}

// without returns the items that are not among the others.
func without[T comparable](items, others []T) []T {
	drop := make(map[T]bool, len(others))
	for _, other := range others {
		drop[other] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return drop[item] })
}

func sameSet[T comparable](a, b []T) bool { return len(without(a, b))+len(without(b, a)) == 0 }

// optional returns nil for the zero value, which leaves a parameter out of a call.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// forEach works on several ids at once, and returns the results and the failures by id.
func forEach[T any](ids []string, work func(id string) (T, error)) (map[string]T, map[string]error) {
	results, failures := map[string]T{}, map[string]error{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for _, id := range ids {
		group.Go(func() error {
			result, err := work(id)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				failures[id] = err
			} else {
				results[id] = result
			}
			return nil
		})
	}
	_ = group.Wait() // The failures are in the map.
	return results, failures
}

// firstFailure returns the same one of the failures each time, or nil.
func firstFailure(failures map[string]error) error {
	if len(failures) == 0 {
		return nil
	}
	return failures[sortedKeys(failures)[0]]
}

// valueOf returns the zero value for nil.
func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
