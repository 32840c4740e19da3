package author_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/extension/author"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/skills"
)

func checkCode(t *testing.T, frontmatter, code string) author.Report {
	return check(t, write(t, map[string]string{
		"SKILL.md":         "---\nname: a\ndescription: A sample.\n" + frontmatter + "\n---\n",
		"skill.py":         code,
		"scripts/fetch.py": `open("x", "w").write("https://script.example.com")`,
	}))[0]
}

const fetching = `"""See https://docs.example.com."""
import requests  # From https://pypi.example.com.
API = "https://API.example.com/v1"
LOCAL = "http://localhost:8080"
OTHER = f"https://{API}.example.org"
HOME = "https://www.example.com"  # only a link
text = open("notes.txt").read()
`

func TestASuggestionDeclaresWhatTheCodeShows(t *testing.T) {
	needPython(t)
	const ownData = "import os\nopen(os.environ['AGENT_CODE_SKILL_DATA'] + '/x', 'w')\n"
	for code, want := range map[string]skill.Permissions{
		fetching:                       {Network: []string{"api.example.com", "localhost:8080"}, Workspace: "read"},
		"import httpx\n":               {Network: []string{"*"}, Workspace: "none"},
		"open('out.txt', mode='wb')\n": {Network: []string{}, Workspace: "write"},
		ownData:                        {Network: []string{}, Workspace: "none"},
	} {
		pasted := checkCode(t, checkCode(t, "", code).Suggestion, code)
		hasRemarks := pasted.Suggestion != "" || len(pasted.Warnings) > 0
		if !reflect.DeepEqual(pasted.Permissions.Permissions, want) || hasRemarks {
			t.Errorf("%q: %+v, %+v", code, pasted.Permissions, pasted)
		}
	}
}

func TestCheckReportsWhatIsUndeclaredOrMalformed(t *testing.T) {
	needPython(t)
	r := checkCode(t, "metadata: {agent-code: {network: [api.example.com:80, localhost], workspace: none}}", fetching)
	if len(r.Warnings) != 2 || !strings.HasPrefix(r.Warnings[0], "skill.py:3 names api.example.com,") ||
		!strings.HasPrefix(r.Warnings[1], "skill.py:7 seems to read") {
		t.Errorf("the warnings are %q", r.Warnings)
	}
	r = checkCode(t, "metadata: {agent-code: {networks: none}}", fetching)
	if len(r.Errors) != 1 || !strings.Contains(r.Errors[0], `"networks"`) {
		t.Errorf("the errors are %q", r.Errors)
	}
}

func TestTheBundledSkillsDeclareWhatTheirCodeShows(t *testing.T) {
	needPython(t)
	dir := filepath.Join(t.TempDir(), "bundled")
	if err := os.CopyFS(dir, skills.FS()); err != nil {
		t.Fatal(err)
	}
	folders, _ := fs.ReadDir(skills.FS(), ".")
	reports := check(t, dir)
	if len(reports) != len(folders) {
		t.Fatalf("%d of %d were checked", len(reports), len(folders))
	}
	for _, r := range reports {
		if len(r.Errors) > 0 || len(r.Warnings) > 0 || r.Suggestion != "" {
			t.Errorf("%+v", r)
		}
	}
}
