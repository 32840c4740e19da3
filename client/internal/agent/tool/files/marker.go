package files

import (
	"fmt"

	"github.com/agent-code/agent-code/shared/scan"
)

const markerAdvice = "stands for a secret that was hidden from you, and is not its value. " +
	"Edit around that line and leave it as it is, or read the file that has it, which asks the person"

// checkMarkers refuses a draft that would write a marker where the secret belongs. A file may keep
// as many of a marker as it has, also when it is moved.
func (d *draft) checkMarkers() error {
	for _, f := range d.files {
		held := map[string]int{}
		if f.after.origin != nil {
			for _, marker := range scan.Markers(string(f.after.origin.before.data)) {
				held[marker]++
			}
		}
		for _, marker := range scan.Markers(string(f.after.data)) {
			if held[marker] == 0 {
				return fmt.Errorf("%s was not changed: %s %s", f.shown, marker, markerAdvice)
			}
			held[marker]--
		}
	}
	return nil
}
