package library_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
)

func withNetwork(hosts string) string {
	return "---\nmetadata:\n  agent-code:\n    network: " + hosts + "\n---\n"
}

// markSigned makes a receipt that of a registry's skill, with or without its record of permissions.
func markSigned(t *testing.T, dataDir string, recorded bool) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dataDir, "projects", "*", "receipts", "a.json"))
	check(t, err)
	path := append(paths, filepath.Join(dataDir, "receipts", "a.json"))[0]
	var compact json.RawMessage
	check(t, json.Unmarshal([]byte(read(t, path)), &compact))
	encoded, err := json.Marshal(compact)
	check(t, err)
	text := strings.Replace(string(encoded), `"ref":""`, `"ref":"alice/a"`, 1)
	if !recorded {
		text = strings.Replace(text, `"permissions"`, `"unknown"`, 1)
	}
	write(t, text, path)
}

func installNetwork(t *testing.T, lib *library.Library, hosts string, r library.Request) (library.Outcome, error) {
	r.Name = "a"
	return lib.InstallFolder(t.Context(), fstest.MapFS{"SKILL.md": {Data: []byte(withNetwork(hosts))}}, "1.0.0", r)
}

func TestAnInstallThatAsksNoOneCannotWidenPermissions(t *testing.T) {
	lib := library.New(t.TempDir())
	first, err := installNetwork(t, lib, "a.com, b.com", library.Request{})
	check(t, err)
	_, err = installNetwork(t, lib, "a.com", library.Request{})
	check(t, err)

	// What an edit declares is no measure for the next version.
	write(t, withNetwork("a.com, b.com"), first.Path, "SKILL.md")
	_, err = installNetwork(t, lib, "b.com", library.Request{SetEditsAside: true})
	if _, widened := errors.AsType[*library.WidenedError](err); !widened {
		t.Fatalf("got %v", err)
	}
	agree := func(library.Grant) error { return nil }
	_, err = installNetwork(t, lib, "b.com", library.Request{SetEditsAside: true, Permit: agree})
	check(t, err)
}

func TestAnEditCannotWidenASignedSkill(t *testing.T) {
	for _, way := range []string{"global", "project", "linked", "without a record"} {
		t.Run(way, func(t *testing.T) {
			root, err := filepath.EvalSymlinks(t.TempDir())
			check(t, err)
			paths := config.Paths{Data: t.TempDir(), Home: t.TempDir()}
			lib := library.New(paths.Data)
			if way == "project" {
				lib = lib.ForProject(root)
			}
			installed, err := installNetwork(t, lib, "a.com", library.Request{})
			check(t, err)
			markSigned(t, paths.Data, way != "without a record")
			if way == "linked" {
				check(t, os.MkdirAll(filepath.Join(root, ".claude", "skills"), 0o755))
				if err := os.Symlink(installed.Path, filepath.Join(root, ".claude", "skills", "other")); err != nil {
					t.Skip(err)
				}
			}
			found := library.Find(library.Places(root, paths))[0]
			if got, err := found.Permissions(); err != nil || !slices.Equal(got.Network, []string{"a.com"}) {
				t.Fatalf("as installed: %+v, %v", got, err)
			}
			for hosts, want := range map[string]string{"a.com, b.com": "may now reach b.com", "[": "not valid YAML"} {
				write(t, withNetwork(hosts), installed.Path, "SKILL.md")
				got, err := found.Permissions()
				if err == nil || !strings.Contains(err.Error(), want) || got.AllowsHost("a.com", 443) {
					t.Errorf("with %s: %+v, %v", hosts, got, err)
				}
			}
			write(t, withNetwork("none"), installed.Path, "SKILL.md")
			if got, err := found.Permissions(); err != nil || len(got.Network) > 0 {
				t.Errorf("narrowed: %+v, %v", got, err)
			}
		})
	}
}
