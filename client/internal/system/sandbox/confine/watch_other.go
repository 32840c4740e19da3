//go:build !linux

package confine

// watchHidden has nothing to do: a sandbox here goes by paths, whichever files they lead to.
func (*box) watchHidden([]Entry, int) {}
