package web

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

const maxDeclarations = 1024

// declarations remembers what documents declare, by their hashes, so that a skill's page seldom opens its archive.
type declarations struct {
	mu    sync.Mutex
	known map[[sha256.Size]byte]skill.Declaration
}

func (d *declarations) get(document bundle.File) (skill.Declaration, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	declared, found := d.known[document.SHA256]
	return declared, found
}

func (d *declarations) put(document bundle.File, declared skill.Declaration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil || len(d.known) >= maxDeclarations {
		d.known = map[[sha256.Size]byte]skill.Declaration{}
	}
	d.known[document.SHA256] = declared
}

// permissionsPanel is that part of a skill's page.
type permissionsPanel struct {
	Terms  []skill.Term
	Limits string
}

// permissions words those of a release that has files. The page does without them if the archive cannot be read.
func (s *Store) permissions(v *visit, release catalog.Details) permissionsPanel {
	panel := permissionsPanel{Limits: skill.PermissionLimits}
	declared, err := s.declaration(v, release)
	if err != nil {
		problem := s.config.Explain(v.Context(), err)
		panel.Terms = []skill.Term{{Label: "Unknown", Text: problem.Error()}}
		return panel
	}
	declared.HasCode = slices.ContainsFunc(release.Files, func(f bundle.File) bool { return f.Path == skill.CodeFile })
	panel.Terms = declared.Terms()
	return panel
}

func (s *Store) declaration(v *visit, release catalog.Details) (skill.Declaration, error) {
	isDocument := func(f bundle.File) bool { return strings.EqualFold(f.Path, skill.DocumentFile) }
	at := slices.IndexFunc(release.Files, isDocument)
	if at < 0 {
		return skill.Declaration{}, nil
	}
	document := release.Files[at]
	if declared, found := s.declarations.get(document); found {
		return declared, nil
	}
	var content bytes.Buffer
	err := s.reading.limit(func(v *visit) error {
		contents, err := s.config.Catalog.OpenContents(v.Context(), release.ReleaseID)
		if err != nil {
			return err
		}
		defer contents.Close()
		return contents.Copy(&content, document)
	})(v)
	if err != nil {
		return skill.Declaration{}, err
	}
	permissions, problem := skill.ParsePermissions(content.Bytes())
	declared := skill.Declare(permissions, problem, false)
	s.declarations.put(document, declared)
	return declared, nil
}
