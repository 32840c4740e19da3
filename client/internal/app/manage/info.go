package manage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Details describes a release. All but Description, Downloads and Findings is verified.
type Details struct {
	Ref         string        `json:"ref"`
	Version     skill.Version `json:"version"`
	Digest      bundle.Digest `json:"digest"`
	Description string        `json:"description"`
	Downloads   int64         `json:"downloads"`
	Signed      time.Time     `json:"signed"`
	Signer      string        `json:"signer"`
	// Versions is newest first.
	Versions  []skill.Version                    `json:"versions"`
	Withdrawn map[skill.Version]trust.Withdrawal `json:"withdrawn"`
	// SignedBy is the account that signed it, which for a team is a member.
	SignedBy skill.Publisher `json:"signed_by"`
	Private  bool            `json:"private"`
	// SkillPrivate is the state of the whole skill. MayPublish reports that the account here may change it.
	SkillPrivate bool `json:"-"`
	MayPublish   bool `json:"-"`
	// Findings is the registry's word. An install looks for itself.
	Findings []scan.Finding `json:"findings"`
	Files    []File         `json:"files"`
	// Permissions is nil for a release whose files are gone.
	Permissions *skill.Declaration `json:"permissions"`
}

// File is one file of a release.
type File struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Executable bool   `json:"executable"`
}

func filesOf(manifest bundle.Manifest) []File {
	files := make([]File, len(manifest))
	for i, file := range manifest {
		files[i] = File{file.Path, file.Size, file.Executable}
	}
	return files
}

// ReadFile returns one file of the release that ref means, verified. Nothing is installed.
func (s *Store) ReadFile(ctx context.Context, ref skill.Ref, path string) ([]byte, error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	release, _, err := s.resolve(ctx, ref)
	if _, withdrawn := errors.AsType[*WithdrawnError](err); err != nil && !withdrawn {
		return nil, err
	}
	files, remove, err := s.fetch(ctx, release)
	if err != nil {
		return nil, err
	}
	defer remove()
	return fs.ReadFile(files, path)
}

// fetch downloads a release into a temporary folder, verified.
func (s *Store) fetch(ctx context.Context, release trust.Release) (files fs.FS, remove func(), err error) {
	scratch, err := os.MkdirTemp("", "agent-code-")
	if err != nil {
		return nil, nil, err
	}
	remove = func() { _ = os.RemoveAll(scratch) }
	dir := filepath.Join(scratch, "skill")
	if _, err := library.Fetch(ctx, s.Registry.Client, release, remote.ForLook, dir); err != nil {
		remove()
		return nil, nil, err
	}
	return os.DirFS(dir), remove, nil
}

// Info describes the release that ref means.
func (s *Store) Info(ctx context.Context, ref skill.Ref) (Details, error) {
	if err := s.refresh(ctx); err != nil {
		return Details{}, err
	}
	release, namespace, err := s.resolve(ctx, ref)
	if _, withdrawn := errors.AsType[*WithdrawnError](err); err != nil && !withdrawn {
		return Details{}, err
	}
	details := Details{
		Ref: release.Ref(), Version: release.Version, Digest: release.Digest, Signed: release.Time, Signer: release.Signer.Short(), SignedBy: release.By,
		Private: release.Private, Withdrawn: map[skill.Version]trust.Withdrawal{}, Files: []File{}, Findings: []scan.Finding{},
	}
	me := s.Registry.Nickname()
	details.SkillPrivate, details.MayPublish = namespace.IsPrivate(release.Name), publishesIn(namespace, me)
	for _, other := range slices.Backward(namespace.Readable(release.Name)) {
		if details.Versions = append(details.Versions, other.Version); other.Withdrawal.Level != "" {
			details.Withdrawn[other.Version] = other.Withdrawal
		}
	}
	if release.Withdrawal.Level.AtLeast(trust.Deleted) {
		return details, nil
	}
	described, err := s.Registry.Release(ctx, release)
	if err != nil {
		return Details{}, err
	}
	details.Description, details.Downloads = skill.Shorten(described.Description, skill.MaxDescriptionLength), described.Downloads
	details.Findings = append(details.Findings, described.Findings...)
	manifest, err := s.Registry.Manifest(ctx, release)
	if err != nil {
		return Details{}, err
	}
	declared, err := s.declarationOf(ctx, release)
	details.Files, details.Permissions = filesOf(manifest), &declared
	return details, err
}
