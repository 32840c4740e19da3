package git

import (
	"context"
	"crypto/sha256"
	"path/filepath"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Known keeps git's answers for as long as the files that decide them stay the same. Each question
// would otherwise start a sandbox. The zero value is ready, and it is safe for concurrent use.
type Known struct {
	answers sync.Map
}

type question struct{ dir, command string }

type answer struct {
	state  [sha256.Size]byte
	output string
}

// recall returns what git prints, or nothing if it fails. state holds all that the answer depends
// on, and is empty if that cannot be told.
func (r Repo) recall(ctx context.Context, state string, args ...string) string {
	key, digest := question{r.Dir, strings.Join(args, " ")}, sha256.Sum256([]byte(state))
	keeps := r.Known != nil && state != ""
	if keeps {
		if kept, found := r.Known.answers.Load(key); found && kept.(answer).state == digest {
			return kept.(answer).output
		}
	}
	output, err := r.Looking().Output(ctx, args...)
	if keeps && (err == nil || FoundNothing(err)) {
		r.Known.answers.Store(key, answer{digest, string(output)})
	}
	return string(output)
}

// settingsState is the repository's settings, unless they draw on other files.
func settingsState(dir string) string {
	text := commonFile(dir, "config")
	if lower := strings.ToLower(text); strings.Contains(lower, "[include") || strings.Contains(lower, "worktreeconfig") {
		return ""
	}
	return text
}

// historyState is the commit that is checked out, and where a shallow clone's history ends.
func historyState(dir string) string {
	commit := ReadHead(dir).Commit
	if commit == "" {
		return ""
	}
	return commit + "\n" + commonFile(dir, "shallow")
}

func commonFile(dir, name string) string {
	top := Top(dir)
	if top == "" {
		return ""
	}
	return readText(filepath.Join(workspace.CommonGitFolder(top), name))
}
