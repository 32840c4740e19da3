package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestCheckFindsEachKindOfDamage(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.releases("notes", "1.0.0", "2.0.0")
	alice.does("manage team create acme", 0)
	alice.importsChat("Hello.")
	alice.does("sync on", 0)
	registry.Stop()
	registry.Operate("check", "--json").Want(t, 0, `"releases":2`, `"fault_count":0`)

	for _, damage := range []struct{ table, change, told string }{
		{"log_entries", `DELETE FROM log_entries WHERE position = 2`, "lacks the entries from 2 to 2"},
		{"log_entries", `UPDATE log_entries SET note = overlay(note PLACING 'x' FROM 60) WHERE position = 3`, "entry 3 is invalid"},
		{"log_entries", `UPDATE log_entries SET skill = 'other' WHERE position = 3`, "filed under another name"},
		{"log_hashes", `UPDATE log_hashes SET hash = sha256('') WHERE position = 1`, "stored hashes"},
		{"log_head", `UPDATE log_head SET size = size + 1`, "the checkpoint signs"},
		{"account_keys", `UPDATE account_keys SET scope = 'read'`, "alice has other keys"},
		{"team_members", `DELETE FROM team_members`, "the log says [\"acme\"]"},
		{"releases", `DELETE FROM releases WHERE version = '1.0.0'`, "alice/notes@1.0.0 is in the log and not in the catalog"},
		{"releases", `UPDATE releases SET version = '9.0.0' WHERE version = '1.0.0'`, "is in the catalog and not in the log"},
		{"releases", `UPDATE releases SET withdrawn = 'yanked'`, "the withdrawal of"},
		{"releases", `UPDATE releases SET private = true`, "the privacy of"},
		{"releases", `UPDATE releases SET manifest = ''`, "the manifest of"},
		{"releases", `UPDATE releases SET (archive, archive_size) = (SELECT archive, archive_size FROM releases LIMIT 1)`, "does not hold the files that were signed"},
		{"records", `UPDATE records SET sealed = overlay(sealed PLACING 'damage' FROM 9) WHERE number = 1`, "sync record 1 of alice is damaged"},
		{"records", `DELETE FROM records WHERE number = 1`, "not those that the vault has counted"},
	} {
		registry.Exec(fmt.Sprintf(`CREATE TABLE saved AS TABLE %s; %s`, damage.table, damage.change))
		registry.Operate("check").Want(t, 3, damage.told)
		registry.Exec(fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s TABLE saved; DROP TABLE saved`, damage.table))
	}
	registry.Operate("check").Want(t, 0, "agree")
	registry.Exec(`UPDATE skills SET listed = false`)
	rig.Check(t, os.WriteFile(registry.Archive("alice", "notes", "2.0.0"), []byte("other bytes"), 0o600))
	registry.Operate("check").Want(t, 3, "search and the log disagree on alice/notes", "alice/notes@2.0.0 is damaged", "2 faults")
}

func TestCheckFindsDamageToWhatTheLogLeavesOut(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.publishes("plans", "1.0.0", "--private").Want(t, 0)
	alice.does("manage yank plans --reason outdated --yes", 0)
	alice.ciJob("--read")
	registry.Stop()
	for _, damage := range []struct{ table, change, told string }{
		{"naming_keys", `DELETE FROM naming_keys`, "whether alice has a naming key"},
		{"naming_keys", `UPDATE naming_keys SET key = repeat('1', 64)`, "is not the one in the log"},
		{"log_entries", `UPDATE log_entries SET skill = 'other' WHERE skill = 'plans'`, "filed under another name"},
		{"releases", `UPDATE releases SET digest = 'sha256:' || repeat('1', 64)`, "the digest of alice/plans"},
		{"releases", `UPDATE releases SET private_reason = private_reason || '{"text": "other"}'`, "the private reason of"},
		{"account_keys", `UPDATE account_keys SET expires_at = NULL`, "alice has other keys"},
	} {
		registry.Exec(fmt.Sprintf(`CREATE TABLE saved AS TABLE %s; %s`, damage.table, damage.change))
		registry.Operate("check").Want(t, 3, damage.told)
		registry.Exec(fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s TABLE saved; DROP TABLE saved`, damage.table))
	}
	registry.Operate("check").Want(t, 0, "agree")
}

func TestOrphansGoAndNothingElse(t *testing.T) {
	t.Parallel()
	for _, storage := range []rig.Storage{rig.Quick, rig.External} {
		t.Run(storage.String(), func(t *testing.T) {
			t.Parallel()
			registry := rig.StartRegistry(t, rig.Options{Storage: storage})
			registry.Operate("admin", "sweep").Want(t, 1, "log is empty")
			alice := newColleague(t, registry, "alice")
			alice.releases("notes", "1.0.0")
			wantArchives := func(want int) {
				t.Helper()
				if got, _ := filepath.Glob(filepath.Join(registry.Archives, "??", "*.zip")); len(got) != want {
					t.Fatalf("want %d archives, got %v", want, got)
				}
			}

			// The registry dies with the archive stored and the release not yet there.
			alice.Write("lost/SKILL.md", rig.SkillFile("lost", "1.0.0", "Never arrives."))
			lock := holdLock(t, registry, "SELECT FROM log_head FOR UPDATE")
			publish := alice.Start("", "manage", "publish", "lost")
			lock.awaitWaiters(1)
			registry.Operate("admin", "sweep").Want(t, 0, "removed 0")
			registry.Kill()
			publish.Wait().Want(t, 1)
			lock.release()
			wantArchives(2)
			registry.Exec(`UPDATE loose_archives SET due = due - interval '1 hour'`)
			registry.Restart()
			rig.Eventually(t, "the sweep", func() bool { return rig.Query[int](registry, `SELECT count(*) FROM loose_archives`) == 0 })
			wantArchives(1)

			// One that the database has never heard of waits for the operator.
			stray := fmt.Sprintf("%x", sha256.Sum256([]byte("stray")))
			alice.Write(filepath.Join(registry.Archives, stray[:2], stray+".zip"), "stray")
			alice.Write(filepath.Join(registry.Archives, "README"), "Not ours.")
			registry.Operate("check").Want(t, 0, "1 archive that no release needs")
			registry.Operate("admin", "sweep").Want(t, 0, "removed 1 archive")
			wantArchives(1)
			alice.Read(filepath.Join(registry.Archives, "README"))
			alice.does("manage install alice/notes", 0)
		})
	}
}

func TestADeletionWaitsForABackupThatNeedsItsArchive(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.releases("notes", "1.0.0")
	archive := registry.Archive("alice", "notes", "1.0.0")
	lock := holdLock(t, registry, "LOCK TABLE invites")
	backup := rig.Start(t, registry.Command("backup", alice.Path("backup")))
	lock.awaitWaiters(1)
	alice.does("manage delete notes@1.0.0 --yes", 0)
	lock.release()
	backup.Wait().Want(t, 0, "3 log entries and 1 archive")
	registry.Operate("admin", "sweep").Want(t, 0)
	if _, err := os.Stat(archive); !os.IsNotExist(err) {
		t.Errorf("the deleted archive outlasted the backup: %v", err)
	}
}
