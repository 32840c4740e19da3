package manage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/scan"
)

const (
	maxDiffedFile = 512 << 10
	maxDiffSize   = 256 << 10
)

func describeFindings(what string, findings []scan.Finding) string {
	lines := []string{"Findings in " + what + ":"}
	for _, finding := range findings {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n  ")
}

// reviewFindings looks at the verified files itself. A person may say no; a script is told and goes on.
func (s *Store) reviewFindings(ctx context.Context, what string, files fs.FS, manifest bundle.Manifest) error {
	findings, err := scan.Files(files, manifest)
	if err != nil || len(findings) == 0 {
		return err
	}
	err = ask.Confirm(ctx, s.Asker, "Install "+what+"?", describeFindings(what, findings))
	if _, unattended := errors.AsType[*ask.NoOneError](err); unattended {
		s.show(describeFindings(what, findings))
		return nil
	}
	return err
}

// describeUpdate shows how the verified files differ from the installed ones, and what is newly found in them.
func describeUpdate(what string, files fs.FS, manifest bundle.Manifest, old *library.Installed) (string, error) {
	var oldFiles fs.FS
	var oldManifest bundle.Manifest
	if old != nil {
		// Of an old version that cannot be read, every file and finding is shown as new.
		oldFiles = old.Files()
		if scanned, err := bundle.Scan(oldFiles); err == nil {
			oldManifest = scanned
		}
	}
	return DescribeChange(what, oldFiles, oldManifest, files, manifest)
}

// DescribeChange is a diff from the old files, of which there may be none, with what is newly found in the others.
func DescribeChange(what string, oldFiles fs.FS, oldManifest bundle.Manifest, files fs.FS, manifest bundle.Manifest) (string, error) {
	before, _ := scan.Files(oldFiles, oldManifest)
	after, err := scan.Files(files, manifest)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, d := range oldManifest.Diff(manifest) {
		text.WriteString(describeDifference(d, oldFiles, files, text.Len() < maxDiffSize))
	}
	if text.Len() == 0 {
		text.WriteString("The files are the same.\n")
	}
	if added := scan.New(before, after); len(added) > 0 {
		text.WriteString(describeFindings(what+" that are new", added))
	}
	return strings.TrimRight(text.String(), "\n"), nil
}

func describeDifference(d bundle.Difference, oldFiles, newFiles fs.FS, inFull bool) string {
	verb := map[bundle.Change]string{bundle.Added: "added", bundle.Missing: "removed", bundle.Changed: "changed", bundle.ModeChanged: "executable bit changed"}[d.Change]
	var before, after []byte
	if d.Change != bundle.Added {
		before, _ = fs.ReadFile(oldFiles, d.Path) // Scan has just read it.
	}
	if d.Change != bundle.Missing {
		after, _ = fs.ReadFile(newFiles, d.Path)
	}
	both := slices.Concat(before, after)
	if !inFull || len(both) > maxDiffedFile || bytes.IndexByte(both, 0) >= 0 || !utf8.Valid(both) {
		return fmt.Sprintf("%s: %s (binary, or too long to show)\n", d.Path, verb)
	}
	return fmt.Sprintf("%s: %s\n%s", d.Path, verb, diff.Diff("a/"+d.Path, before, "b/"+d.Path, after))
}
