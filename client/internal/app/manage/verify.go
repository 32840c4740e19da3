package manage

import (
	"context"
	"errors"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/remote/logcopy"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// Verdict is the state of one installed skill.
type Verdict struct {
	library.Installed
	// Status is "ok", "unsigned", "changed", "missing", "damaged" or "revoked". The last four are failures.
	Status   string   `json:"status"`
	Problems []string `json:"problems"`
	// Notes say what could not be checked, or is worth knowing.
	Notes []string `json:"notes,omitempty"`
}

// Verify checks skills' files against their manifests, and those against the local copies
// of the logs, and clears them of bytecode. It makes no request.
// If any fails, the error is a *remote.VerificationError.
func Verify(ctx context.Context, dataDir string, skills []library.Installed) ([]Verdict, error) {
	verdicts := []Verdict{}
	logs := offlineLogs{dataDir, map[string]replayed{}}
	var failed []string
	for _, installed := range skills {
		verdict, err := logs.judge(ctx, installed)
		if err != nil {
			return nil, err
		}
		if verdicts = append(verdicts, verdict); len(verdict.Problems) > 0 {
			failed = append(failed, string(installed.Name))
		}
	}
	if failed != nil {
		return verdicts, remote.Unverified("%s failed verification\n`agent-code manage install REF`, or in a project `manage install --frozen`, "+
			"restores the signed files and keeps a changed copy aside. A revoked skill needs `manage update` or `manage remove`.", strings.Join(failed, ", "))
	}
	return verdicts, nil
}

// IsLogged reports whether this machine's copy of a log has the release, unrevoked. It makes no request.
func IsLogged(ctx context.Context, dataDir string, installed library.Installed) bool {
	release, found, _, err := offlineLogs{dataDir, map[string]replayed{}}.release(ctx, installed)
	return err == nil && found && release.Digest == installed.Digest && release.Withdrawal.Level != trust.Revoked
}

// offlineLogs replays each publisher once.
type offlineLogs struct {
	dataDir  string
	replayed map[string]replayed
}

// replayed is a namespace as of a log's size. The namespace is nil without a copy of the log.
type replayed struct {
	namespace *trust.Namespace
	size      int64
}

func (l offlineLogs) judge(ctx context.Context, installed library.Installed) (Verdict, error) {
	v := Verdict{Installed: installed, Status: "ok", Problems: []string{}}
	fail := func(status string, problems ...string) {
		v.Status, v.Problems = status, append(v.Problems, problems...)
	}
	if installed.Damaged != "" {
		fail("damaged", installed.Damaged)
		return v, nil
	}
	if installed.Ref == "" {
		v.Status = "unsigned"
		return v, nil
	}
	if !installed.Present() && installed.Revoked == nil {
		fail("missing", "it is pinned and not installed")
	} else if changed, ok := errors.AsType[*library.ChangedError](installed.Check()); ok && installed.Revoked == nil {
		fail("changed", changed.Problems...)
	}
	if installed.Present() && installed.Revoked == nil {
		keptAt, err := library.New(l.dataDir).ClearBytecode(installed.Path)
		if err != nil {
			fail("changed", err.Error())
		}
		for _, path := range keptAt {
			v.Notes = append(v.Notes, "bytecode never runs from a skill, and was moved to "+path)
		}
	}
	release, found, known, err := l.release(ctx, installed)
	switch {
	case installed.Revoked != nil:
		fail("revoked", "it is switched off, "+installed.Revoked.String())
	case !known:
		v.Notes = append(v.Notes, "checked against its pinned digest only: this machine has no copy of the log that could confirm it")
	case !found || !release.Binds(installed.Digest):
		fail("changed", "the log has no release with this version and digest")
	case release.Withdrawal.Level == trust.Revoked:
		fail("revoked", "it is "+release.Withdrawal.String())
	case release.Withdrawal.Level != "":
		v.Notes = append(v.Notes, "it is "+release.Withdrawal.String())
	}
	return v, err
}

// release looks a skill up. It is not known if there is no copy of the log, as after `registry forget`,
// or if the copy ends before the lock file's checkpoint, as after a `git pull`.
func (l offlineLogs) release(ctx context.Context, installed library.Installed) (release trust.Release, found, known bool, err error) {
	ref, badRef := skill.ParseRef(installed.Ref)
	key, badKey := trust.ParseLogKey(installed.LogKey)
	if err := errors.Join(badRef, badKey); err != nil {
		return release, false, false, err
	}
	id := installed.LogKey + " " + string(ref.Publisher)
	log, done := l.replayed[id]
	if !done {
		if log, err = l.replay(ctx, key, ref.Publisher); err != nil {
			return release, false, false, err
		}
		l.replayed[id] = log
	}
	if log.namespace == nil {
		return release, false, false, nil
	}
	release, found = log.namespace.Received(ref.Name, installed.Salt, installed.Version)
	locked, _ := key.OpenCheckpoint([]byte(installed.Checkpoint)) // An invalid one has size 0, and excuses nothing.
	return release, found, found || locked.N <= log.size, nil
}

func (l offlineLogs) replay(ctx context.Context, key trust.LogKey, publisher skill.Publisher) (replayed, error) {
	if !logcopy.Exists(l.dataDir, key) {
		return replayed{}, nil
	}
	log, err := logcopy.Open(ctx, l.dataDir, key, nil)
	if err != nil {
		return replayed{}, err
	}
	defer log.Close()
	signed, tree, err := log.Checkpoint(ctx)
	if signed == nil || err != nil {
		return replayed{}, err
	}
	// An invalid entry blocks new installs, and takes nothing from a release that is valid.
	namespace, err := log.Namespace(ctx, publisher)
	if namespace != nil {
		err = nil
	}
	return replayed{namespace, tree.N}, err
}
