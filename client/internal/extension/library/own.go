package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

// SetAside takes a folder of the person's own out of the library, with its links, and deletes none of its files.
func (l *Library) SetAside(ctx context.Context, folder string) (keptAt string, err error) {
	_, unlock, err := l.lockNames(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	installed, err := l.Get(skill.Name(folder))
	hasReceipt := err == nil
	if hasReceipt {
		if err := l.unlink(installed); err != nil {
			return "", err
		}
	}
	keptAt, err = l.setAside(filepath.Join(l.dir, folder))
	if err == nil && hasReceipt {
		err = os.RemoveAll(l.receipt(installed.Name).Path)
	}
	return keptAt, err
}

// SetAgents links a skill to just these agents, and says why it could not in some places. Links
// are kept in a receipt. A folder without one gets it, as if the files with the digest own were
// installed unsigned, unless that is zero. Whatever else is in the folder then counts as an edit.
func (l *Library) SetAgents(ctx context.Context, name skill.Name, agents []string, own bundle.Digest) (unlinked []string, err error) {
	if err := CheckAgents(agents); err != nil {
		return nil, err
	}
	_, unlock, err := l.lockNames(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	installed, err := l.Get(name)
	if errors.Is(err, ErrNotInstalled) && own != (bundle.Digest{}) {
		installed, err = l.describeOwn(name, own)
	}
	if err != nil {
		return nil, err
	}
	if err := l.unlink(installed); err != nil {
		return nil, err
	}
	installed.Agents = MergeAgents(agents)
	if err := l.receipt(name).Write(receipt{Current: installed.record()}); err != nil || installed.Revoked != nil {
		return nil, err
	}
	return l.link(installed), nil
}

func (l *Library) describeOwn(name skill.Name, digest bundle.Digest) (Installed, error) {
	for _, found := range Find([]Place{{l.dir, Global, l.dataDir}}) {
		folder, err := skill.ParseName(found.Name)
		if err == nil && found.Is(string(name)) {
			own, _ := l.Describe(Pin{Name: folder, Digest: digest})
			own.Installed = time.Now().UTC().Truncate(time.Second)
			return own, nil
		}
	}
	return Installed{}, fmt.Errorf("%s %w", name, ErrNotInstalled)
}
