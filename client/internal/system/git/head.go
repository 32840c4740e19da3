package git

import (
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// BranchPrefix starts the full name of every branch.
const BranchPrefix = "refs/heads/"

// Head is what a repository has checked out.
type Head struct {
	// Branch is empty when HEAD is detached, and Commit on a branch that has none yet.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// Name is the branch, or else the start of the commit's id.
func (h Head) Name() string {
	if h.Branch != "" {
		return h.Branch
	}
	return h.ShortCommit()
}

// ShortCommit is the start of the commit's id.
func (h Head) ShortCommit() string { return h.Commit[:min(len(h.Commit), 10)] }

// PointingCommand is the git command that makes h the HEAD, and leaves the index and the files alone.
func (h Head) PointingCommand(reason string) []string {
	if h.Branch != "" {
		return []string{"symbolic-ref", "-m", reason, "HEAD", BranchPrefix + h.Branch}
	}
	return []string{"update-ref", "--no-deref", "-m", reason, "HEAD", h.Commit}
}

// ReadHead reads the HEAD of the repository around dir from its files, and starts no process.
// It has no Commit where there is no repository, or one that keeps its references in a reftable.
func ReadHead(dir string) Head {
	top := Top(dir)
	if top == "" {
		return Head{}
	}
	text := readText(filepath.Join(workspace.GitFolder(top), "HEAD"))
	branch, onBranch := strings.CutPrefix(text, "ref: "+BranchPrefix)
	if !onBranch {
		return Head{Commit: commitID(text)}
	}
	if !filepath.IsLocal(branch) {
		return Head{}
	}
	common := workspace.CommonGitFolder(top)
	if commit := commitID(readText(filepath.Join(common, BranchPrefix, branch))); commit != "" {
		return Head{branch, commit}
	}
	before, _, _ := strings.Cut(readText(filepath.Join(common, "packed-refs"))+"\n", " "+BranchPrefix+branch+"\n")
	return Head{branch, commitID(before[strings.LastIndex(before, "\n")+1:])}
}

// HasWorktrees reports whether the repository around dir has more than one checkout.
func HasWorktrees(dir string) bool {
	top := Top(dir)
	if top == "" {
		return false
	}
	linked, _ := os.ReadDir(filepath.Join(workspace.CommonGitFolder(top), "worktrees")) // Most have no such folder.
	return len(linked) > 0
}

func commitID(text string) string {
	if id, err := hex.DecodeString(text); err != nil || len(id) != 20 && len(id) != 32 {
		return ""
	}
	return text
}

// readText returns nothing for what is no readable file. A named pipe would never end.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxOutput)) // What is cut short names no commit.
	return strings.TrimSpace(string(data))
}
