package personal

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/agent-code/agent-code/shared/bundle"
)

// place is where an item is on this machine, or would be.
type place interface {
	// path is that of its file or folder.
	path() string
	// name is the item's as it is spelled here, or empty if it is not here.
	name() string
	// open lists its files, and reads as little of them as it can. It is called only if there is a name.
	open() (listing, error)
	// write makes it next, where it was now. It returns where it kept what it displaced, which it must if keep is set.
	write(ctx context.Context, now, next contents, keep bool) (keptAt string, err error)
	setAside(ctx context.Context) (keptAt string, err error)
	// taken says what else has the item's name here, if anything.
	taken() error
}

func (p *pass) placeOf(key string) place {
	if key == Instructions {
		return p.findInstructions()
	}
	return p.folders.find(p.Machine, key)
}

// item is one that is being worked on.
type item struct {
	itemState
	pass  *pass
	key   string
	place place
	here  contents
	// stampBefore is from before the files were read.
	stampBefore string
	// changed says that this pass has sent or written it, and differed that it began with copies that differ.
	changed, differed bool
}

func (p *pass) item(key string) *item {
	return &item{itemState: p.state.Items[key], pass: p, key: key, place: p.placeOf(key)}
}

func (it *item) remember() {
	if it.Shared == (bundle.Digest{}) && it.Matter.Kind == "" {
		delete(it.pass.state.Items, it.key)
		return
	}
	it.pass.state.Items[it.key] = it.itemState
}

func (it *item) heads() revisions { return it.pass.history[it.key].heads() }

func (it *item) name() string {
	if name := it.place.name(); name != "" {
		return name
	}
	if all := it.pass.history[it.key]; len(all) > 0 {
		return all[0].Name
	}
	return it.key
}

// title names the item in a sentence.
func (it *item) title() string {
	if it.key == Instructions {
		return "your " + Instructions
	}
	return "the skill " + it.name()
}

func (it *item) raise(kind MatterKind, text string) { it.Matter = Matter{it.name(), kind, text} }

// read looks at the item as it is now.
func (it *item) read() error {
	it.here, it.Watched = contents{}, []string{"."}
	if it.place.name() == "" {
		it.stampBefore = it.stamp()
		return nil
	}
	listed, err := it.place.open()
	if err != nil {
		return err
	}
	it.Watched = listed.paths
	it.stampBefore = it.stamp()
	manifest, err := listed.scan()
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		for i := range manifest {
			manifest[i].Executable = slices.Contains(it.Executables, manifest[i].Path)
		}
	}
	it.here = contents{name: it.place.name(), files: listed.files, manifest: manifest, leftOut: listed.leftOut}
	return nil
}

// stamp changes with the item's heads and with the files that it had. A new file changes its folder.
// It is empty while a file is so new that its next change may leave its time the same.
func (it *item) stamp() string {
	const coarsestClock = 2 * time.Second
	sum := sha256.New()
	fmt.Fprintln(sum, it.place.path(), it.place.name(), it.place.taken(), it.heads().ids())
	for _, name := range it.Watched {
		info, err := os.Stat(filepath.Join(it.place.path(), filepath.FromSlash(name)))
		if err != nil {
			fmt.Fprintln(sum, name, err)
			continue
		}
		if time.Since(info.ModTime()) < coarsestClock {
			return ""
		}
		fmt.Fprintln(sum, name, info.Size(), info.Mode(), info.ModTime().UnixNano())
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:16])
}

// share notes that the files here stand for those that the account has.
func (it *item) share(account contents) {
	it.Shared, it.Local, it.Executables = account.digest(), account.digest(), nil
	for _, file := range account.manifest {
		if file.Executable {
			it.Executables = append(it.Executables, file.Path)
		}
	}
	it.Declined, it.changed = bundle.Digest{}, true
}
