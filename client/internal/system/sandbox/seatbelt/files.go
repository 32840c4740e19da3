package seatbelt

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

const (
	// reading has the ways to get at a file's content.
	reading = "file-read* file-clone process-exec"
	// writing includes a hard link, whose new name would be under other rules.
	writing = "file-write* file-link"
)

// addFiles enters the plan's entries, and the helper's program. Each folder comes before what is in it,
// so the deepest entry decides.
func (p *profile) addFiles(entries []confine.Entry, program string) error {
	// landmarks are what a process may look at, although the folder around it is hidden.
	var landmarks []string
	for _, e := range entries {
		switch {
		case e.Kind == confine.Temp:
			return fmt.Errorf("seatbelt cannot put another folder in the place of %s", e.Path)
		case e.Kind == confine.Hidden:
			p.addPlace(e.Path, false, false)
			continue
		case e.Kind == confine.Link && !isLink(e.Path):
			// The plan's own links are in the stand-in home. The real file in that place stays hidden.
			continue
		case e.Kind == confine.Link:
		case e.Kind == confine.Locked, e.Kind == confine.Guarded && e.Source != "":
			p.addPlace(e.Path, false, false)
		case e.Kind == confine.Writable:
			if e.Around != confine.Writable {
				p.addPlace(e.Path, true, true)
			}
			// Rules go by paths, so a folder that was renamed would take a guarded file out of their reach.
			// The plan has an entry for each folder on the way to one.
			p.rule(false, "file-write-unlink", p.at(e.Path))
		default:
			p.addPlace(e.Path, true, false)
		}
		landmarks = append(landmarks, e.Path)
	}
	p.addPlace(program, true, false)
	p.addLandmarks(append(landmarks, program))
	return nil
}

// addPlace sets the rights to a file or folder. Unix sockets go with the right to write, since any other
// is a service of the machine's.
func (p *profile) addPlace(path string, read, write bool) {
	filter := p.within(path)
	p.rule(read, reading, filter)
	p.rule(write, writing, filter)
	p.rule(write, "network-bind network-inbound", "(local unix-socket "+filter+")")
	p.rule(write, "network-outbound", "(remote unix-socket "+filter+")")
}

// addLandmarks lets a process look at each path and at the folders above it, as realpath and git do
// on their way to a file. That neither lists a folder nor opens a file.
func (p *profile) addLandmarks(paths []string) {
	added := map[string]bool{}
	for _, path := range paths {
		for ; !added[path]; path = filepath.Dir(path) {
			added[path] = true
			p.rule(true, "file-read-metadata", p.at(path))
		}
	}
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
