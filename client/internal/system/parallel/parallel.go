// Package parallel spreads many small jobs over the cores, for the reading that a start waits for.
package parallel

import (
	"runtime"
	"sync"
)

// Each calls do with every number below count, and returns when all calls have.
func Each(count int, do func(i int)) {
	workers := min(runtime.GOMAXPROCS(0), count)
	var working sync.WaitGroup
	for first := range workers {
		working.Go(func() {
			for i := first; i < count; i += workers {
				do(i)
			}
		})
	}
	working.Wait()
}

// Map returns what convert makes of each item, in their order.
func Map[In, Out any](items []In, convert func(In) Out) []Out {
	results := make([]Out, len(items))
	Each(len(items), func(i int) { results[i] = convert(items[i]) })
	return results
}
