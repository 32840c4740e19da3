package library_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/remote"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, content string, path ...string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(filepath.Join(path...)), 0o755))
	check(t, os.WriteFile(filepath.Join(path...), []byte(content), 0o644))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(content)
}

// served offers alice/to-do, whose SKILL.md is its version. Each download first calls during.
func served(t *testing.T, version skill.Version, during func()) library.Request {
	files := fstest.MapFS{"SKILL.md": {Data: []byte(version)}, "bin/run": {Data: []byte("#!"), Mode: 0o755}}
	manifest, err := bundle.Scan(files)
	check(t, err)
	var archive bytes.Buffer
	check(t, bundle.Pack(&archive, files, manifest))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/manifest") {
			_, _ = w.Write(manifest.Bytes())
			return
		}
		if during != nil {
			during()
		}
		_, _ = w.Write(archive.Bytes())
	}))
	t.Cleanup(server.Close)
	client, err := remote.New(environ.Current(), remote.URL(server.URL), "")
	check(t, err)
	return library.Request{Registry: client, Name: "to-do", Release: trust.Release{Publisher: "alice", Name: "to-do", Version: version, Digest: manifest.Digest()}}
}

func install(t *testing.T, lib *library.Library, request library.Request) library.Outcome {
	t.Helper()
	outcome, err := lib.Install(t.Context(), request)
	check(t, err)
	return outcome
}

func wantIntact(t *testing.T, lib *library.Library, version string) {
	t.Helper()
	installed, err := lib.Get("to_do")
	check(t, err)
	check(t, installed.Check())
	if text := read(t, installed.Path, "SKILL.md"); string(installed.Version) != version || text != version {
		t.Errorf("the receipt says %s and the folder %s, want %s", installed.Version, text, version)
	}
}

func TestAnIntactSkillIsNotDownloadedAgain(t *testing.T) {
	lib := library.New(t.TempDir())
	first := install(t, lib, served(t, "1.0.0", nil))
	write(t, "", first.Path, "bin", "__pycache__", "run.pyc")
	write(t, "", first.Path, ".DS_Store")
	if again := install(t, lib, served(t, "1.0.0", func() { t.Error("it was downloaded again") })); first.Unchanged || !again.Unchanged {
		t.Errorf("unchanged: at first %t, then %t", first.Unchanged, again.Unchanged)
	}
	check(t, os.RemoveAll(first.Path))
	if all, err := lib.List(); len(all) > 0 || err != nil {
		t.Errorf("a folder that was deleted by hand is listed as %v, %v", all, err)
	}
	install(t, lib, served(t, "1.0.0", nil))
	wantIntact(t, lib, "1.0.0")
}

func TestAnEditMadeDuringTheDownloadIsKept(t *testing.T) {
	lib := library.New(t.TempDir())
	folder := install(t, lib, served(t, "1.0.0", nil)).Path
	request := served(t, "2.0.0", func() { write(t, "mine", folder, "SKILL.md") })
	_, err := lib.Install(t.Context(), request)
	if _, edited := errors.AsType[*library.EditedError](err); !edited || read(t, folder, "SKILL.md") != "mine" {
		t.Fatalf("got %v", err)
	}
	request.SetEditsAside = true
	if kept := install(t, lib, request).EditsKeptAt; read(t, kept, "SKILL.md") != "mine" {
		t.Error("the edit was lost")
	}
	wantIntact(t, lib, "2.0.0")

	write(t, "notes", folder, "notes.md")
	kept, err := lib.Remove(t.Context(), "to-do")
	check(t, err)
	if _, err := lib.Get("to-do"); read(t, kept, "notes.md") != "notes" || !errors.Is(err, library.ErrNotInstalled) {
		t.Errorf("after removing: %v", err)
	}
}

func TestAfterAKillAroundTheSwapTheFolderSaysWhichVersionIsThere(t *testing.T) {
	dir := t.TempDir()
	lib, receipt := library.New(dir), filepath.Join(dir, "receipts", "to-do.json")
	var records []string
	for _, version := range []skill.Version{"1.0.0", "2.0.0"} {
		install(t, lib, served(t, version, nil))
		var stored struct {
			State struct{ Current json.RawMessage }
		}
		check(t, json.Unmarshal([]byte(read(t, receipt)), &stored))
		records = append(records, string(stored.State.Current))
	}
	write(t, fmt.Sprintf(`{"version": 1, "state": {"current": %s, "pending": %s}}`, records[0], records[1]), receipt)
	write(t, "left over", dir, "staging", "skill", "SKILL.md")
	wantIntact(t, lib, "2.0.0")
	write(t, "1.0.0", lib.Dir(), "to-do", "SKILL.md")
	wantIntact(t, lib, "1.0.0")
	install(t, lib, served(t, "2.0.0", nil))
	wantIntact(t, lib, "2.0.0")
}

func TestInstallsAtOnceLeaveOneWholeVersion(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	for i := range 6 {
		request := served(t, skill.Version(fmt.Sprintf("1.0.%d", i)), nil)
		group.Go(func() {
			if _, err := library.New(dir).Install(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantIntact(t, library.New(dir), read(t, dir, "skills", "to-do", "SKILL.md"))
}

func TestAHandMadeSkillIsNeverOverwritten(t *testing.T) {
	lib := library.New(t.TempDir())
	write(t, "mine", lib.Dir(), "To_Do", "SKILL.md")
	_, err := lib.Install(t.Context(), served(t, "1.0.0", nil))
	if _, taken := errors.AsType[*library.NameTakenError](err); !taken {
		t.Errorf("installing gives %v", err)
	}
	bundled := fstest.MapFS{"SKILL.md": {Data: []byte("bundled")}}
	for _, test := range []struct {
		name string
		want library.CopyState
	}{{"to-do", library.Different}, {"other", library.Absent}, {"other", library.Identical}} {
		if state, err := lib.Copy(t.Context(), test.name, bundled, library.FromBundle); state != test.want || err != nil {
			t.Errorf("copying %s finds %q, %v", test.name, state, err)
		}
	}
	if _, err := lib.Copy(t.Context(), "../out", bundled, library.FromBundle); err == nil || read(t, lib.Dir(), "To_Do", "SKILL.md") != "mine" {
		t.Error("a path was taken for a name, or the skill was overwritten")
	}
}

func TestTheNearestSkillOfANameIsFound(t *testing.T) {
	lib, project, home := library.New(t.TempDir()), t.TempDir(), t.TempDir()
	write(t, "", project, ".claude", "skills", "A_b", "SKILL.md")
	write(t, "", lib.Dir(), "a-b", "SKILL.md")
	write(t, "", lib.Dir(), "c", "SKILL.md")
	write(t, "", lib.Dir(), "stray.txt")
	write(t, "", home, ".agents", "skills", "c", "SKILL.md")
	write(t, "secret", home, "elsewhere", "token")
	check(t, os.Symlink("token", filepath.Join(home, "elsewhere", "SKILL.md")))
	check(t, os.Symlink(filepath.Join(home, "elsewhere"), filepath.Join(home, ".agents", "skills", "linked")))

	var got []string
	for _, found := range library.Find(library.Places(project, config.Paths{Home: home, Data: filepath.Dir(lib.Dir())})) {
		got = append(got, fmt.Sprint(found.Name, " ", found.Scope, " ", found.IsSkill()))
	}
	if want := []string{"A_b project true", "c global true", "linked shared false"}; !slices.Equal(got, want) {
		t.Errorf("found %q", got)
	}
}
