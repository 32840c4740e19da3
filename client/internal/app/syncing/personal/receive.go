package personal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/shared/bundle"
)

var errNotArrived = errors.New("the other machine's copy has not arrived yet; sync, and try again")

// receive brings a copy that is unchanged here up to the account's.
func (it *item) receive(ctx context.Context) error {
	heads := it.heads()
	live := heads.live()
	switch {
	case len(live) == 0 && len(heads) > 0 && it.here.exists():
		return it.remove(ctx)
	case len(live) == 0:
		return nil
	case len(live.with(it.Shared)) == 0:
		comesBack := !it.here.exists() && len(live) < len(heads)
		if err := it.takeUnlessCode(ctx, live[0]); err != nil || it.Matter.Kind != "" {
			return err
		}
		if comesBack {
			it.tellEditWins()
		}
	}
	if len(live.without(it.Shared)) > 0 {
		it.raise(Differs, it.title()+" differs between your machines, and each keeps its copy")
	}
	return nil
}

func (it *item) tellEditWins() {
	it.pass.warn("%s was removed on one machine but changed on another, so it is kept", it.title())
}

func (it *item) remove(ctx context.Context) error {
	keptAt, err := it.place.setAside(ctx)
	if err != nil {
		return err
	}
	it.share(contents{})
	it.pass.Received = append(it.pass.Received, "Removed "+it.title()+", as on another machine")
	it.pass.warn("%s was removed on another machine; this machine's copy is now in %s", it.title(), keptAt)
	return nil
}

func (it *item) fetch(ctx context.Context, r revision) (contents, error) {
	archive, found, err := it.pass.Replica.Attachment(ctx, r.id)
	if err == nil && !found {
		return contents{}, errNotArrived
	}
	var theirs contents
	if err == nil {
		theirs, err = unpack(r, archive)
	}
	if err != nil {
		return contents{}, fmt.Errorf("the other machine's copy cannot be used: %w", err)
	}
	return theirs, nil
}

// takeUnlessCode leaves a revision in the store, where nothing can run it, if its code is not what is here already,
// or if it widens the permissions.
func (it *item) takeUnlessCode(ctx context.Context, r revision) error {
	if err := it.place.taken(); err != nil {
		return err
	}
	theirs, err := it.fetch(ctx, r)
	if err != nil {
		return err
	}
	code, wider := theirs.guarded(it.here), theirs.grant(it.here).Change.Wider
	changes := it.here.code().Diff(code)
	if len(wider) == 0 && (len(code) == 0 || len(changes) == 0) {
		return it.take(ctx, theirs, it.differed || len(r.Replaces) > 1)
	}
	var paths []string
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	text := fmt.Sprintf("%s has new code from another machine (%s), which waits for your yes", it.title(), listFirst(paths))
	if len(wider) > 0 {
		const widened = "%s has wider permissions from another machine (%s), which wait for your yes"
		text = fmt.Sprintf(widened, it.title(), listFirst(wider))
	}
	it.raise(Code, text)
	if it.Declined == code.Digest() {
		it.decline(code)
	}
	return nil
}

func (it *item) decline(code bundle.Manifest) {
	it.Declined = code.Digest()
	it.raise(Declined, it.title()+" has code from another machine that you said no to")
}

// take writes another machine's copy. The one here is kept if keep is set, or if it would lose a file.
func (it *item) take(ctx context.Context, theirs contents, keep bool) error {
	isMissing := func(d bundle.Difference) bool { return d.Change == bundle.Missing }
	keep = keep || slices.ContainsFunc(it.here.manifest.Diff(theirs.manifest), isMissing)
	keptAt, err := it.place.write(ctx, it.here, theirs, keep && it.here.exists())
	if keptAt != "" {
		it.pass.warn("the copy of %s that was here is kept in %s", it.title(), keptAt)
	}
	if err != nil {
		return err
	}
	it.share(theirs)
	it.pass.Received = append(it.pass.Received, "Received "+it.title())
	// Files that this machine's rules leave out were not removed by the person. Any other difference is an edit.
	unreadable := it.read() != nil || !it.here.exists()
	if !unreadable && len(slices.DeleteFunc(theirs.manifest.Diff(it.here.manifest), isMissing)) == 0 {
		it.Local = it.here.digest()
	}
	return nil
}
