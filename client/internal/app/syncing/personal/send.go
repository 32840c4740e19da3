package personal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/shared/scan"
)

// sendChange makes a revision of what has changed here. It replaces only the heads that the change was made to.
func (it *item) sendChange(ctx context.Context) error {
	if it.here.digest() == it.Local {
		return nil
	}
	heads := it.heads()
	changedFrom := heads.live().with(it.Shared)
	nothingNew := !it.here.exists() || len(heads.with(it.here.digest())) > 0
	if len(changedFrom) == 0 && nothingNew {
		if !it.here.exists() && len(heads.live()) > 0 {
			it.tellEditWins()
		}
		it.share(it.here)
		return nil
	}
	secret, err := it.findSecret()
	if err != nil {
		return err
	}
	if secret != "" {
		it.raise(Secret, fmt.Sprintf("%s is not sent, because it seems to hold a secret (%s)", it.title(), secret))
		return nil
	}
	return it.sendOver(ctx, changedFrom)
}

func (it *item) findSecret() (string, error) {
	findings, err := scan.Files(it.here.files, it.here.manifest)
	for _, finding := range findings {
		if finding.Kind == scan.Secret {
			return finding.String(), nil
		}
	}
	return "", err
}

// sendOver sends the files that are here, in the place of some heads and of every removal.
func (it *item) sendOver(ctx context.Context, replaced revisions) error {
	heads := it.heads()
	removals := heads.where(revision.removes)
	wasShared := len(it.pass.history[it.key].live().with(it.Shared)) > 0
	if err := it.addRevision(ctx, it.here, slices.Concat(replaced, removals)); err != nil {
		return err
	}
	if wasShared && len(removals) > 0 && len(heads.live()) == 0 {
		it.tellEditWins()
	}
	it.share(it.here)
	done := "Sent " + it.title()
	switch {
	case !it.here.exists():
		done = "Sent the removal of " + it.title()
	case len(it.here.leftOut) > 0:
		done += ", without " + listFirst(it.here.leftOut)
	}
	it.pass.Sent = append(it.pass.Sent, done)
	return nil
}

func (it *item) addRevision(ctx context.Context, files contents, replaced revisions) error {
	r := revision{Version: revisionVersion, Name: it.name(), Digest: files.digest(), Replaces: replaced.ids()}
	r.id = chat.NewID()
	var archive []byte
	var err error
	if files.exists() {
		archive, err = files.pack()
	}
	if err != nil {
		return err
	}
	data, _ := json.Marshal(r)
	if err := it.pass.Replica.SetValueWith(ctx, revisionPrefix+r.id, data, r.id, archive); err != nil {
		return err
	}
	it.pass.history[it.key] = append(it.pass.history[it.key], r)
	return nil
}

func (p *pass) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

func listFirst(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
