//go:build linux

package e2e

import (
	"archive/zip"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

var personalSeeds = flag.Uint64("sync.personal", 1, "how many seeds the random edits of personal files run")

// Three machines add lines, remove files, sync and choose at random. A line may go only with a
// file that a person removes, and in the end all machines agree.
func TestSyncLosesNoPersonalEditAndConverges(t *testing.T) {
	t.Parallel()
	for seed := range *personalSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { editAtRandom(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func editAtRandom(t *testing.T, random *rand.Rand) {
	registry, home, work := agreeingLaptops(t)
	third := newLaptop(t, registry, "alice")
	third.OK("sync", "personal", "on")
	laptops := []laptop{home, work, third}
	files := func(l laptop) []string { return []string{l.ownInstructions(), l.skillFile("notes")} }
	content := func(path string) string {
		text, _ := os.ReadFile(path) // It may have been removed.
		return string(text)
	}
	choose := func(l laptop) {
		l.OK("sync")
		for _, matter := range rig.JSON[struct{ Matters []struct{ Name string } }](l.Machine, "sync", "status").Matters {
			l.OK("sync", []string{"keep", "accept"}[random.IntN(2)], matter.Name, "--yes")
		}
	}
	wanted := map[string]bool{}
	for step := range 70 {
		l, which := laptops[random.IntN(3)], random.IntN(2)
		path := files(l)[which]
		switch roll := random.IntN(20); {
		case roll < 8:
			line := fmt.Sprintf("line-%d.", step)
			l.Write(path, content(path)+line+"\n")
			wanted[line] = true
		case roll < 10:
			for line := range strings.FieldsSeq(content(path)) {
				delete(wanted, line)
			}
			l.remove([]string{path, filepath.Dir(path)}[which])
		case roll < 12:
			choose(l)
		default:
			l.OK("sync")
		}
	}
	syncAll(laptops...)
	for _, l := range laptops {
		choose(l)
	}
	syncAll(laptops...)
	var kept strings.Builder
	for _, l := range laptops {
		l.equal(l.waiting(), "")
		for i, path := range files(l) {
			l.equal(content(path), content(files(home)[i]))
			kept.WriteString(content(path))
		}
		kept.WriteString(l.setAside() + l.skillsInArchivesAside())
	}
	for line := range wanted {
		home.includes(kept.String(), line)
	}
}

func (l laptop) skillsInArchivesAside() (texts string) {
	paths, _ := filepath.Glob(filepath.Join(l.Data, "edited", "*", "*.zip"))
	for _, path := range paths {
		archive, err := zip.OpenReader(path)
		rig.Check(l.t, err)
		text, err := fs.ReadFile(archive, "SKILL.md")
		rig.Check(l.t, err)
		rig.Check(l.t, archive.Close())
		texts += string(text)
	}
	return texts
}
