package manage

import (
	"fmt"
	"slices"

	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

// Status is how publishing one skill went.
type Status string

// The statuses of a Publication.
const (
	Published Status = "published"
	Unchanged Status = "unchanged"
	Failed    Status = "failed"
	// Ready is a skill that has yet to be uploaded, which is how a dry run leaves it.
	Ready Status = "ready"
)

// Publication is one skill on its way to a registry.
type Publication struct {
	Path     string         `json:"path"`
	Ref      string         `json:"ref"`
	Version  skill.Version  `json:"version"`
	Digest   string         `json:"digest"`
	Status   Status         `json:"status"`
	Error    string         `json:"error"`
	Warnings []string       `json:"warnings"`
	LeftOut  []string       `json:"left_out"`
	Findings []scan.Finding `json:"findings"`
	Private  bool           `json:"private"`
	// Hides lists the public versions that making the skill private takes out of sight.
	Hides []skill.Version `json:"hides,omitempty"`
	// GoesPublic reports that strangers cannot read the skill now, and will. Shows lists the earlier
	// versions that they can then read again.
	GoesPublic bool            `json:"goes_public"`
	Shows      []skill.Version `json:"shows,omitempty"`
	Files      int             `json:"files"`
	Size       int64           `json:"size"`
	// Contents is every file that is signed.
	Contents []File `json:"contents"`

	source   source.Skill
	info     skill.Info
	manifest bundle.Manifest
	// nearPrivate says that its name had to be changed, and is near that of a private skill.
	nearPrivate bool
	err         error
}

func newPublication(found source.Skill) *Publication {
	p := &Publication{
		Path: found.Path, Status: Ready, source: found,
		Warnings: []string{}, Findings: []scan.Finding{}, Contents: []File{}, LeftOut: append([]string{}, found.LeftOut...),
	}
	p.fail(found.Err)
	return p
}

// Err is why it has failed, or nil. Error has only the text, without the code that leads to a remedy.
func (p *Publication) Err() error { return p.err }

// fail does nothing for a nil error.
func (p *Publication) fail(err error) {
	if err != nil {
		p.Status, p.Error, p.err = Failed, err.Error(), err
	}
}

func (p *Publication) read(publisher skill.Publisher) (err error) {
	if p.info, err = skill.Read(p.source.FS, p.source.Folder); err != nil {
		return err
	}
	if p.info.Name == "" {
		return fmt.Errorf("it has no usable name; put `name: my-skill` in the frontmatter of %s", skill.DocumentFile)
	}
	p.Ref, p.Warnings = skill.Ref{Publisher: publisher, Name: p.info.Name}.Path(), append(p.Warnings, p.info.Warnings...)
	if _, err := skill.ReadPermissions(p.source.FS); err != nil {
		return err
	}
	if p.manifest, err = bundle.Scan(p.source.FS); err != nil {
		return err
	}
	p.Digest, p.Files, p.Size = p.manifest.Digest().String(), len(p.manifest), p.manifest.Size()
	p.Contents = filesOf(p.manifest)
	findings, err := scan.Files(p.source.FS, p.manifest)
	p.Findings = append(p.Findings, findings...)
	return err
}

func (p *Publication) rename(publisher skill.Publisher, name skill.Name) {
	p.info.Name, p.Ref = name, skill.Ref{Publisher: publisher, Name: name}.Path()
}

func (p *Publication) secrets() []scan.Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f scan.Finding) bool { return f.Kind != scan.Secret })
}
