//go:build !linux

package confine

import "io/fs"

// A sandbox here goes by paths, whichever files they lead to.

func pin([]Entry) (*pins, error) { return &pins{}, nil }

func (*pins) hold() bool                                     { return true }
func (*pins) stoodStill() bool                               { return true }
func (*pins) lacking(map[string]fs.FileInfo, []Entry) string { return "" }
