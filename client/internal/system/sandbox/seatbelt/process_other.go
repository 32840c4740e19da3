//go:build !darwin

package seatbelt

import "time"

// thisProcess fails, so that no launch gets as far as running anything.
func thisProcess() (path string, started time.Time, err error) { return "", time.Time{}, errOnlyMacOS }
