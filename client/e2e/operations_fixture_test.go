package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// registryFixtures has a folder for each version that changed a stored format. None is ever changed.
const registryFixtures = "../../registry/testdata"

func TestEveryEarlierRegistryOpensWhole(t *testing.T) {
	t.Parallel()
	fixtures, _ := filepath.Glob(filepath.Join(registryFixtures, "*", "database.sql"))
	if len(fixtures) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, dump := range fixtures {
		folder := filepath.Dir(dump)
		t.Run(filepath.Base(folder)+"/upgraded", func(t *testing.T) {
			registry := openRegistry(t)
			fresh := schemaOf(t, registry)
			sql, err := os.ReadFile(dump)
			rig.Check(t, err)
			rig.Check(t, os.CopyFS(registry.Archives, os.DirFS(filepath.Join(folder, "blobs"))))
			registry.Restore(string(sql))
			if schemaOf(t, registry) != fresh {
				t.Error("an upgraded database has another schema than a new one; add a migration, and edit none")
			}
			wantFixture(t, registry)
		})
		t.Run(filepath.Base(folder)+"/restored", func(t *testing.T) {
			registry := openRegistry(t)
			registry.Replace(rig.Options{})
			registry.Operate("restore", filepath.Join(folder, "backup.tar.gz")).Want(t, 0)
			registry.Restart()
			wantFixture(t, registry)
		})
	}
}

func wantFixture(t *testing.T, registry *rig.Registry) {
	registry.Operate("check").Want(t, 0, "2 accounts, 5 releases, 4 archives", "agree")
	stranger, alice, bob := newColleague(t, registry, ""), newColleague(t, registry, ""), newColleague(t, registry, "")
	stranger.does("manage search notes", 0, "alice/notes")
	stranger.does("manage install alice/notes", 0, "1.1.0")
	stranger.does("manage install alice/notes@0.9.0", 1, "revoked: harmful")
	stranger.does("manage install acme/plans", 1)
	storefront{Registry: registry, t: t}.get("/alice/notes").want(200, "instructions of notes 1.1.0", "typo")

	bob.does("login bob --password-stdin", 0)
	bob.does("manage install acme/plans", 0)
	alice.does("login alice --password-stdin", 0)
	alice.does("sync on", 0)
	if chats := alice.does("chats list", 0, "A chat that stays"); strings.Contains(chats.Stdout, "deleted") {
		t.Errorf("a deleted chat is back: %s", chats)
	}
	alice.releases("notes", "2.0.0")
	alice.does("manage audit", 0, "0 invalid")
	registry.Operate("check").Want(t, 0, "6 releases")
}

// TestMakeRegistryFixture adds a fixture: set REGISTRY_FIXTURE to the name of its folder.
func TestMakeRegistryFixture(t *testing.T) {
	name := os.Getenv("REGISTRY_FIXTURE")
	if name == "" {
		t.Skip("REGISTRY_FIXTURE is not set")
	}
	folder := filepath.Join(registryFixtures, name)
	rig.Check(t, os.Mkdir(folder, 0o755))
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	newColleague(t, registry, "bob")
	alice.releases("notes", "0.9.0", "1.0.0", "1.1.0", "1.2.0")
	alice.does("manage revoke notes@0.9.0 --reason harmful --yes", 0)
	alice.does("manage yank notes@1.2.0 --reason typo --yes", 0)
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme bob --role reader", 0)
	alice.publishes("plans", "1.0.0", "--team", "acme", "--private").Want(t, 0)
	alice.ciJob("--publish acme/plans")
	alice.ciJob("--publish alice/*")
	_, id := alice.ciJob("--read")
	alice.does("account revoke "+id, 0)
	alice.importsChat("A chat that is deleted")
	alice.does("sync on", 0)
	alice.does("chats delete --yes "+rig.JSON[[]struct{ ID string }](alice.Machine, "chats", "list")[0].ID, 0)
	alice.importsChat("A chat that stays")
	alice.does("sync", 0)
	registry.Operate("admin", "invite").Want(t, 0)
	registry.Operate("admin", "quota", "alice", "5MiB").Want(t, 0)
	registry.Stop()

	registry.Operate("backup", filepath.Join(folder, "backup.tar.gz")).Want(t, 0)
	rig.Check(t, os.WriteFile(filepath.Join(folder, "database.sql"), []byte(portableSQL(registry.Dump())), 0o644))
	rig.Check(t, os.CopyFS(filepath.Join(folder, "blobs"), os.DirFS(registry.Archives)))
}

func schemaOf(t *testing.T, registry *rig.Registry) string {
	return portableSQL(rig.Start(t, exec.Command(rig.Need(t, "pg_dump"), "--schema-only", "--no-owner", "--no-acl", "--table=public.*", registry.DatabaseURL())).Wait().Want(t, 0).Stdout)
}

// portableSQL drops comments, and the lines that differ between runs and versions of pg_dump.
func portableSQL(dump string) string {
	return regexp.MustCompile(`(?m)^(--|\\restrict|\\unrestrict|SET transaction_timeout).*\n|^\n`).ReplaceAllString(dump, "")
}
