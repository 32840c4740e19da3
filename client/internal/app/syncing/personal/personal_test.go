package personal_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/client/internal/app/syncing/personal"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/bundle"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newMachine(t *testing.T) *personal.Machine {
	home := t.TempDir()
	paths := config.Paths{Home: home, Config: filepath.Join(home, "config"), Data: filepath.Join(home, "data")}
	store, err := chat.Open(t.Context(), paths.Data)
	check(t, err)
	t.Cleanup(func() { store.Close() })
	replica, err := store.Replica(t.Context(), "registry/alice")
	check(t, err)
	m := &personal.Machine{Replica: replica, Library: library.New(paths.Data), Paths: paths, Env: environ.Current()}
	check(t, m.SetConsent(t.Context(), personal.Agreed))
	return m
}

func follow(t *testing.T, m *personal.Machine) personal.Report {
	t.Helper()
	report, err := m.Follow(t.Context())
	check(t, err)
	return report
}

// Never change the saved revisions and state: people's accounts have ones like them.
func TestTheFirstFormatOpens(t *testing.T) {
	var saved struct {
		Values      map[string]json.RawMessage
		Attachments map[string][]byte
		State       json.RawMessage
	}
	data, err := os.ReadFile("testdata/version-1.json")
	check(t, err)
	check(t, json.Unmarshal(data, &saved))
	m := newMachine(t)
	for key, value := range saved.Values {
		id := strings.TrimPrefix(key, "personal/")
		check(t, m.Replica.SetValueWith(t.Context(), key, value, id, saved.Attachments[id]))
	}
	report := follow(t, m)
	if got := fmt.Sprint(report.Received, len(report.Matters)); got != "[Received your AGENTS.md Received the skill Über uns] 1" {
		t.Fatal(report)
	}
	offer, err := m.Show(t.Context(), "deploy")
	check(t, err)
	_, err = m.Accept(t.Context(), offer)
	check(t, err)

	// Only the saved state tells that this edit is one of the account's copy, and no rival to it.
	check(t, m.Replica.SetNote(t.Context(), "personal", string(saved.State)))
	check(t, os.WriteFile(filepath.Join(m.Paths.Config, "AGENTS.md"), []byte("Be briefer.\n"), 0o600))
	report = follow(t, m)
	if got := fmt.Sprint(report.Sent, report.Received, report.Matters); got != "[Sent your AGENTS.md] [] []" {
		t.Error(got)
	}
}

// arrive stores a revision as a pull would.
func arrive(t *testing.T, m *personal.Machine, version int, name string, files fstest.MapFS, replaces ...string) (id string) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for path, file := range files {
		header := &zip.FileHeader{Name: path, Method: zip.Deflate}
		header.SetMode(file.Mode | 0o644)
		entry, err := writer.CreateHeader(header)
		check(t, err)
		_, err = entry.Write(file.Data)
		check(t, err)
	}
	check(t, writer.Close())
	manifest, _ := bundle.Scan(files) // Some are meant to have none.
	value, _ := json.Marshal(map[string]any{"version": version, "name": name, "digest": manifest.Digest(), "replaces": replaces})
	id = chat.NewID()
	check(t, m.Replica.SetValueWith(t.Context(), "personal/"+id, value, id, archive.Bytes()))
	return id
}

func TestWhatArrivesIsNotBelieved(t *testing.T) {
	text := &fstest.MapFile{Data: []byte("text")}
	for name, test := range map[string]struct {
		version int
		name    string
		files   fstest.MapFS
	}{
		"newer":             {2, "notes", fstest.MapFS{"SKILL.md": text}},
		"name is a path":    {1, "../notes", fstest.MapFS{"SKILL.md": text}},
		"hidden name":       {1, ".notes", fstest.MapFS{"SKILL.md": text}},
		"path leads out":    {1, "notes", fstest.MapFS{"SKILL.md": text, "../../out.md": text}},
		"git folder":        {1, "notes", fstest.MapFS{"SKILL.md": text, ".git/a.md": text}},
		"link":              {1, "notes", fstest.MapFS{"SKILL.md": {Data: []byte("../x"), Mode: fs.ModeSymlink}}},
		"no skill":          {1, "notes", fstest.MapFS{"a.md": text}},
		"unpacks too large": {1, "notes", fstest.MapFS{"SKILL.md": text, "a.md": {Data: make([]byte, 17<<20)}}},
		"other settings":    {1, "AGENTS.md", fstest.MapFS{"AGENTS.md": text, "agent_config.json": text}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			arrive(t, m, test.version, test.name, test.files)
			report := follow(t, m)
			if len(report.Received) > 0 || len(report.Warnings)+len(report.Matters) != 1 {
				t.Error(report)
			}
			check(t, filepath.WalkDir(m.Paths.Home, func(path string, _ fs.DirEntry, err error) error {
				if strings.HasSuffix(path, ".md") {
					t.Error(path, "was written")
				}
				return err
			}))
		})
	}
}

func TestAYesIsForTheCodeThatWasShown(t *testing.T) {
	m := newMachine(t)
	first := arrive(t, m, 1, "tool", fstest.MapFS{"skill.py": {Data: []byte("one")}})
	follow(t, m)
	offer, err := m.Show(t.Context(), "tool")
	check(t, err)
	arrive(t, m, 1, "tool", fstest.MapFS{"skill.py": {Data: []byte("two")}}, first)
	_, err = m.Accept(t.Context(), offer)
	_, missing := os.Stat(filepath.Join(m.Library.Dir(), "tool"))
	if err == nil || missing == nil {
		t.Error(err, missing)
	}
}

func TestASkillWithALikeNameLeavesAnotherOnesReceipt(t *testing.T) {
	m := newMachine(t)
	files := fstest.MapFS{"SKILL.md": {Data: []byte("text")}}
	_, err := m.Library.InstallFolder(t.Context(), files, "1.0.0", library.Request{Name: "my-notes"})
	check(t, err)
	arrive(t, m, 1, "My Notes", files)
	if report := follow(t, m); len(report.Received) != 1 {
		t.Fatal(report)
	}
	_, err = m.Library.Get("my-notes")
	check(t, err)
}
