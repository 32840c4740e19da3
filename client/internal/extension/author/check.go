package author

import (
	"context"
	"fmt"

	"github.com/agent-code/agent-code/client/internal/extension/source"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

// Report is what an author should know about one skill. Its lists are never nil.
type Report struct {
	Path string     `json:"path"`
	Name skill.Name `json:"name"`
	// Version is empty when the skill states none.
	Version skill.Version `json:"version"`
	Files   int           `json:"files"`
	Size    int64         `json:"size"`
	// Errors would stop a publish. Nothing below them does.
	Errors   []string       `json:"errors"`
	Warnings []string       `json:"warnings"`
	LeftOut  []string       `json:"left_out"`
	Findings []scan.Finding `json:"findings"`
	// Missing lists what the document links to and a release would not hold.
	Missing []string `json:"missing"`
	// Unportable lists why other agents would not get the skill.
	Unportable []string `json:"unportable"`
	// Permissions is nil for a skill that cannot be read.
	Permissions *skill.Declaration `json:"permissions"`
	// Suggestion is frontmatter for a skill with code that leaves a permission undeclared.
	Suggestion string `json:"suggestion,omitempty"`
}

// Check reports on every skill at or below paths, as if they were published together.
// The Python interpreter may be empty, for the default. It fails only when ctx ends.
func Check(ctx context.Context, env environ.Env, interpreter string, paths []string) (all []Report, err error) {
	taken := map[string]string{}
	for _, path := range paths {
		tree, err := source.Open(env, path, nil)
		if err != nil {
			all = append(all, check(ctx, env, interpreter, source.Skill{Path: path, Err: err}, taken))
			continue
		}
		defer tree.Close()
		for _, found := range tree.Skills {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			all = append(all, check(ctx, env, interpreter, found, taken))
		}
	}
	return all, nil
}

// check adds the skill's name and path to taken.
func check(ctx context.Context, env environ.Env, interpreter string, found source.Skill, taken map[string]string) Report {
	r := Report{
		Path: found.Path, LeftOut: append([]string{}, found.LeftOut...),
		Errors: []string{}, Warnings: []string{}, Findings: []scan.Finding{}, Missing: []string{}, Unportable: []string{},
	}
	if err := r.read(ctx, env, interpreter, found); err != nil {
		r.Errors = append(r.Errors, err.Error())
		return r
	}
	switch earlier, used := taken[r.Name.Key()]; {
	case r.Name == "":
		r.Errors = append(r.Errors, "it has no usable name; put `name: my-skill` in the frontmatter of "+skill.DocumentFile)
	case used:
		r.Errors = append(r.Errors, fmt.Sprintf("%s and %s are both called %s; rename one", earlier, r.Path, r.Name))
	default:
		taken[r.Name.Key()] = r.Path
	}
	for _, f := range r.Findings {
		if f.Kind == scan.Secret {
			r.Errors = append(r.Errors, "it seems to hold a secret, which stops a publish until it is confirmed; remove the secret and revoke it")
			break
		}
	}
	return r
}

func (r *Report) read(ctx context.Context, env environ.Env, interpreter string, found source.Skill) error {
	if found.Err != nil {
		return found.Err
	}
	info, err := skill.Read(found.FS, found.Folder)
	if err != nil {
		return err
	}
	r.Name, r.Version, r.Warnings = info.Name, info.Version, append(r.Warnings, info.Warnings...)
	manifest, err := bundle.Scan(found.FS)
	if err != nil {
		return err
	}
	r.Files, r.Size = len(manifest), manifest.Size()
	r.Warnings = append(r.Warnings, codeWarnings(ctx, env, interpreter, found.FS, manifest)...)
	r.checkPermissions(found.FS, manifest)
	r.Missing = append(r.Missing, missingLinks(info.Body, manifest)...)
	r.Unportable = append(r.Unportable, scan.Unportable(found.FS, manifest, info.Name)...)
	findings, err := scan.Files(found.FS, manifest)
	r.Findings = append(r.Findings, findings...)
	return err
}
