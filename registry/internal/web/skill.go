package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/registry/internal/catalog"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
)

const versionsShown = 100

type skillPage struct {
	catalog.Details
	Current catalog.Listing
	// Ref is what to install: it has a version if the address had one, or a bare name would not find it.
	Ref          string
	Discovered   bool
	HasCode      bool
	Permissions  permissionsPanel
	DocumentPath string
	Prose        prose
	Versions     []versionRow
	MoreVersions bool
	// Comparable are the versions that still have files.
	Comparable []skill.Version
}

type versionRow struct {
	catalog.Listing
	// Before is the next lower version that it can be compared with.
	Before skill.Version
}

func (s *Store) skill(v *visit) error {
	publisher, name, err := v.skill()
	if err != nil {
		return err
	}
	var page skillPage
	if page.Current, err = s.config.Catalog.Current(v.Context(), publisher, name); err != nil {
		return err
	}
	if page.Details, err = s.details(v, cmp.Or(v.PathValue("version"), string(page.Current.Version))); err != nil {
		return err
	}
	versions, err := s.config.Catalog.Versions(v.Context(), publisher, name, versionsShown)
	if err != nil {
		return err
	}
	page.listVersions(versions)

	page.Ref = skillPath(page.ReleaseID)[1:]
	if v.PathValue("version") != "" || page.Version.Prerelease() {
		page.Ref += "@" + string(page.Version)
	}
	page.Discovered = page.Version == page.Current.Version && discoverable(page.Listing)
	page.HasCode = slices.ContainsFunc(page.Files, func(f bundle.File) bool { return f.Executable || strings.EqualFold(f.Path, "skill.py") })
	if i := slices.IndexFunc(page.Files, func(f bundle.File) bool { return strings.EqualFold(f.Path, skill.DocumentFile) }); i >= 0 {
		page.DocumentPath = page.Files[i].Path
	}
	if page.HasFiles() {
		page.Permissions = s.permissions(v, page.Details)
	}
	page.Prose = s.markdown.render(page.Document, links{page.ReleaseID, page.Files, "."})
	return s.render(v, http.StatusOK, "skill", page.Ref, page)
}

func (p *skillPage) listVersions(versions []catalog.Listing) {
	p.MoreVersions = len(versions) == versionsShown
	p.Versions = make([]versionRow, len(versions))
	var before skill.Version
	for i, one := range slices.Backward(versions) {
		p.Versions[i].Listing = one
		if one.HasFiles() {
			p.Versions[i].Before, before = before, one.Version
			p.Comparable = slices.Insert(p.Comparable, 0, one.Version)
		}
	}
}
