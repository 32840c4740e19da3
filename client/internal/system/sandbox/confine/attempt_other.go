//go:build !linux

package confine

// watchConfig leaves it to git's own words here.
func watchConfig(string) (failed func() bool) { return func() bool { return false } }
