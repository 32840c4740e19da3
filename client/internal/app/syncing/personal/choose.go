package personal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/app/manage"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/shared/bundle"
)

// Offer is another machine's copy of an item, as the person is shown it.
type Offer struct {
	Matter
	// Diff leads from the copy here to that one.
	Diff string `json:"diff"`
	// HasCode says that taking it puts code on this machine.
	HasCode bool `json:"has_code"`
	// Grant is what the skill could then do.
	Grant library.Grant `json:"-"`

	here, theirs bundle.Digest
}

// choose runs do on an item that has a matter of a kind that it can settle.
func (m *Machine) choose(ctx context.Context, name string, can func(Matter) bool, do func(*item) error) (Report, error) {
	p, err := m.open(ctx)
	if err != nil {
		return Report{}, err
	}
	key := keyOf(name)
	if _, known := p.state.Items[key]; !known && key == keyOf("agents.md") {
		key = Instructions
	}
	it := p.item(key)
	switch {
	case p.state.Consent != Agreed:
		return Report{}, errors.New("your personal files do not sync on this machine; " +
			"`agent-code sync personal on` lets them")
	case it.Matter.Kind == "":
		return Report{}, fmt.Errorf("nothing called %q waits for you; `agent-code sync status` lists what does", name)
	case !can(it.Matter):
		return Report{}, errors.New("that does not help here: " + it.Matter.String())
	}
	if err := it.read(); err != nil {
		return Report{}, err
	}
	if err := do(it); err != nil {
		return p.Report, err
	}
	it.Rested = ""
	it.remember()
	err = p.close(ctx)
	return p.Report, err
}

// other is the first head that is not this machine's.
func (it *item) other(ctx context.Context) (contents, error) {
	others := it.heads().live().without(it.Shared)
	if len(others) == 0 {
		return contents{}, errors.New("another machine has settled that meanwhile; sync again")
	}
	return it.fetch(ctx, others[0])
}

// Show gives the other machine's copy that Accept would take.
func (m *Machine) Show(ctx context.Context, name string) (offer Offer, err error) {
	_, err = m.choose(ctx, name, Matter.CanAccept, func(it *item) error {
		theirs, err := it.other(ctx)
		if err != nil {
			return err
		}
		offer = Offer{Matter: it.Matter, HasCode: len(theirs.code()) > 0, here: it.here.digest(), theirs: theirs.digest()}
		offer.Grant = theirs.grant(it.here)
		offer.Diff, err = describeChange(it.here, theirs)
		if offer.Grant.IsDeclared() || len(offer.Grant.Change.Wider) > 0 {
			offer.Diff = manage.DescribeGrant(offer.Name, offer.Grant) + "\n" + offer.Diff
		}
		return err
	})
	return offer, err
}

// describeChange puts the code first, where long documents cannot push it out of sight.
func describeChange(from, to contents) (string, error) {
	isCode := map[string]bool{}
	for _, file := range to.code() {
		isCode[file.Path] = true
	}
	var parts []string
	for _, code := range []bool{true, false} {
		otherPart := func(file bundle.File) bool { return isCode[file.Path] != code }
		before := slices.DeleteFunc(slices.Clone(from.manifest), otherPart)
		after := slices.DeleteFunc(slices.Clone(to.manifest), otherPart)
		if slices.Equal(before, after) {
			continue
		}
		part, err := manage.DescribeChange(to.name, from.files, before, to.files, after)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n"), nil
}

// answer runs do only if both copies are still those that were shown.
func (m *Machine) answer(ctx context.Context, offer Offer, do func(it *item, theirs contents) error) (Report, error) {
	return m.choose(ctx, offer.Name, Matter.CanAccept, func(it *item) error {
		theirs, err := it.other(ctx)
		if err != nil {
			return err
		}
		if theirs.digest() != offer.theirs || it.here.digest() != offer.here {
			return fmt.Errorf("%s has changed since it was shown; try again", it.title())
		}
		return do(it, theirs)
	})
}

// Accept takes the copy that was shown, with its code. One that was changed here is set aside.
func (m *Machine) Accept(ctx context.Context, offer Offer) (Report, error) {
	return m.answer(ctx, offer, func(it *item, theirs contents) error {
		if err := it.place.taken(); err != nil {
			return err
		}
		heads := it.heads()
		ours, chosen := heads.live().with(it.Shared), heads.with(theirs.digest())
		wasChosen := len(chosen[0].Replaces) > 1
		if err := it.take(ctx, theirs, len(ours) > 0 || wasChosen || it.here.digest() != it.Local); err != nil {
			return err
		}
		it.Matter = Matter{}
		if len(ours) == 0 {
			return nil
		}
		return it.addRevision(ctx, theirs, slices.Concat(ours, chosen))
	})
}

// Decline stops the asking about the code that was shown, until it changes.
func (m *Machine) Decline(ctx context.Context, offer Offer) (Report, error) {
	return m.answer(ctx, offer, func(it *item, theirs contents) error {
		if it.Matter.Kind == Code {
			it.decline(theirs.guarded(it.here))
		}
		return nil
	})
}

// Keep makes this machine's copy the account's. Of copies that differ, the others are set aside here.
func (m *Machine) Keep(ctx context.Context, name string) (Report, error) {
	return m.choose(ctx, name, Matter.CanKeep, func(it *item) error {
		if !it.here.exists() {
			return fmt.Errorf("%s is not on this machine; sync again", it.title())
		}
		replaced := it.heads().live()
		if it.Matter.Kind == Secret {
			replaced = replaced.with(it.Shared)
		}
		for _, r := range replaced.without(it.Shared) {
			if err := it.saveOther(ctx, r); err != nil {
				return err
			}
		}
		it.Matter = Matter{}
		return it.sendOver(ctx, replaced)
	})
}

// saveOther leaves a skill in its archive, since nobody has said yes to its code.
func (it *item) saveOther(ctx context.Context, r revision) error {
	theirs, err := it.fetch(ctx, r)
	if err != nil {
		return err
	}
	name := r.Name
	var content []byte
	if name == Instructions {
		content, err = fs.ReadFile(theirs.files, Instructions)
	} else {
		name += ".zip"
		content, err = theirs.pack()
	}
	if err != nil {
		return err
	}
	keptAt, err := it.pass.keepFile(name, content)
	if err == nil {
		it.pass.warn("the other copy of %s is kept in %s", it.title(), keptAt)
	}
	return err
}

func (m *Machine) keepFile(name string, content []byte) (keptAt string, err error) {
	keptAt, err = m.Library.PathAside(name)
	if err == nil {
		err = os.WriteFile(keptAt, content, 0o600)
	}
	if err != nil {
		return "", err
	}
	return keptAt, nil
}
