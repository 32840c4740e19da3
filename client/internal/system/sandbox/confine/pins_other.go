//go:build !linux

package confine

// A sandbox here goes by paths, whichever files they lead to.

func pin([]Entry) (*pins, error) { return &pins{}, nil }

func (*pins) hold() bool { return true }
