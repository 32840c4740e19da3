package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
)

// Staged is an entry of the index, without what git only caches there.
type Staged struct {
	Path, ID string
	Mode     uint32
	// Stage is 0, except for the sides of a conflict.
	Stage int
}

// ParseIndex reads an index of version 2 to 4, whose ids have that many hexadecimal digits. Of a split
// index it gives only the entries that are not shared, and those that replace a shared one have no path.
func ParseIndex(data []byte, digits int) (entries []Staged, ok bool) {
	const headerSize, statSize, modeAt, hasMoreFlags = 12, 40, 24, 0x4000
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	in, flagsAt, path := bytes.NewBuffer(data[headerSize:]), statSize+digits/2, ""
	for range count {
		start := in.Len()
		fixed := in.Next(flagsAt + 2)
		if len(fixed) < flagsAt+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(fixed[flagsAt:])
		if flags&hasMoreFlags != 0 {
			in.Next(2)
		}
		// Version 4 says how much to cut off the path before, and the others pad each entry to eight bytes.
		shared := int64(0)
		if version == 4 {
			shared = int64(len(path)) - readOffset(in)
		}
		rest, err := in.ReadString(0)
		if err != nil || shared < 0 || shared > int64(len(path)) || len(path) > 1<<12 {
			return nil, false
		}
		if version < 4 {
			in.Next((in.Len() - start) & 7)
		}
		path = path[:shared] + rest[:len(rest)-1]
		entries = append(entries, Staged{
			Path: path, ID: hex.EncodeToString(fixed[statSize:flagsAt]),
			Mode: binary.BigEndian.Uint32(fixed[modeAt:]), Stage: int(flags >> 12 & 3),
		})
	}
	return entries, version >= 2 && version <= 4
}
