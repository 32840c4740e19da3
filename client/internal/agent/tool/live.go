package tool

import "context"

type watcherKey struct{}

// WithWatcher returns a context whose work shows its output to watcher as it comes. Each text is the
// latest lines, masked and plain, and replaces the one before.
func WithWatcher(ctx context.Context, watcher func(tail string)) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

// WatcherOf returns the context's watcher, or nil. It must not be called once the work has returned.
func WatcherOf(ctx context.Context) func(tail string) {
	watcher, _ := ctx.Value(watcherKey{}).(func(string))
	return watcher
}
