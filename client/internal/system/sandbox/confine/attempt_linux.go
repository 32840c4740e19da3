package confine

import (
	"bytes"
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// watchConfig returns a function that reports, once, whether git has failed to replace the config in a git
// folder since. A tool that sets up hooks says so in one line at most, which a pipe may well cut off.
//
// Git writes config.lock and renames that. The system notes both at once, so nothing need be waited for.
func watchConfig(gitFolder string) (failed func() bool) {
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return func() bool { return false }
	}
	_, _ = unix.InotifyAddWatch(events, gitFolder, unix.IN_CREATE|unix.IN_MOVED_TO|unix.IN_DONT_FOLLOW) // Then there is no event.
	return sync.OnceValue(func() bool {
		// Closing takes the system some milliseconds, which the command is not to wait for.
		defer func() { go unix.Close(events) }()
		unfinished := 0
		buffer := make([]byte, 4<<10)
		for {
			size, err := unix.Read(events, buffer)
			if err != nil || size <= 0 {
				return unfinished > 0
			}
			for rest := buffer[:size]; len(rest) > 0; {
				const nameLength = 12
				end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(rest[nameLength:]))
				switch string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")) {
				case "config.lock":
					unfinished++
				case "config":
					unfinished--
				}
				rest = rest[end:]
			}
		}
	})
}
