//go:build !unix

package seatbelt

import (
	"os"
	"time"
)

func changedAt(*os.File) (time.Time, error) { return time.Time{}, errOnlyMacOS }
