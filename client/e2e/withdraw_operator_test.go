package e2e

import (
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestWithdrawAndSuspendAsOperatorRunningOrStopped(t *testing.T) {
	t.Parallel()
	registry := rig.StartRegistry(t, rig.Options{Storage: rig.Embedded})
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.releases("notes", "1.0.0", "1.1.0")
	bob.does("manage install alice/notes", 0)
	for line, text := range map[string]string{
		"takedown alice/notes@latest": "version such as", "takedown alice/nope": "no release", "takedown alice/notes --level gone": "--level",
		"takedown alice/notes --reason \x1b[2J": "one line", "suspend nobody": "no account", "quota nobody 1GiB": "no account",
		"quota alice lots": "not a size", "invite --days 0": "--days", "invite --data " + t.TempDir(): "no registry in",
	} {
		asOperator(t, registry, line).Want(t, 1, text)
	}
	asOperator(t, registry, "quota alice 1").Want(t, 0)
	alice.does("sync on", 1, "storage is full")
	asOperator(t, registry, "quota alice 5MiB").Want(t, 0)
	alice.does("sync", 0, "synced")
	job, _ := alice.ciJob("--publish alice/*")
	asOperator(t, registry, "suspend alice").Want(t, 0)
	alice.does("sync", 1, "suspended")
	job.publishes("notes", "1.2.0").Want(t, 1, "suspended")
	alice.publishes("notes", "1.2.0").Want(t, 1, "suspended")
	alice.does("login alice --password-stdin", 1, "suspended")

	registry.Stop()
	asOperator(t, registry, "takedown alice/notes@1.1.0 --reason malware").Want(t, 0, "alice/notes@1.1.0 is revoked")
	registry.Restart()
	bob.does("manage list", 0, "revoked by the registry's operator: malware")
	bob.wantActive("notes", false)
	asOperator(t, registry, "suspend alice --lift").Want(t, 0)
	alice.releases("notes", "1.2.0")
	alice.does("manage audit", 0, "0 invalid")
}

func TestWithdrawalsOutliveARestore(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "bob")
	alice.releases("notes", "1.0.0")
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme bob", 0)
	job, id := alice.ciJob("--publish alice/*")
	backup := registry.Dump()

	alice.does("manage revoke notes --yes --reason harmful", 0)
	alice.does("manage team remove acme bob", 0)
	// This key comes between, so the revocation that follows it cannot be resubmitted.
	alice.ciJob("--read")
	alice.does("account revoke "+id, 0)
	alice.publishes("later", "1.0.0", "--private").Want(t, 0)
	registry.Restore(backup)

	alice.does("manage install alice/notes", 3, "manage audit")
	alice.does("manage audit", 3, "6 vanished", "naming-key", "release", "--accept-rollback")
	alice.does("manage info alice/notes", 3)
	job.releases("stolen", "1.0.0")
	alice.does("manage audit --accept-rollback", 0, "resubmitted", "on this machine only", "again with --private")
	alice.does("manage audit", 0, "0 vanished")

	bob.does("manage install alice/notes", 1, "revoked: harmful")
	bob.publishes("notes", "1.0.0", "--team", "acme").Want(t, 1, "not a publisher")
	alice.does("manage install alice/stolen", 1, "lost that right")
	alice.publishes("later", "1.0.0").Want(t, 0, "private", "lost in a restore")
	bob.does("manage install alice/later", 1, "has no skill")
	alice.does("account revoke "+id, 0)
	job.publishes("stolen", "1.1.0").Want(t, 1, "revoked")
}

func TestWithdrawalOfAMemberOutlivesARestoreUntilItIsRepeated(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "bob")
	alice.does("manage team create acme", 0)
	older := registry.Dump()
	alice.does("manage team add acme bob", 0)
	backup := registry.Dump()
	// The lost change of role keeps the removal from being resubmitted.
	alice.does("manage team add acme bob --role owner", 0)
	alice.does("manage team remove acme bob", 0)
	registry.Restore(backup)

	bob.publishes("meanwhile", "1.0.0", "--team", "acme").Want(t, 0)
	alice.does("manage audit --accept-rollback", 0, "should repeat it")
	alice.does("manage audit --accept-rollback", 0, "should repeat it", "1 vanished")
	alice.does("manage team remove acme bob", 0)
	alice.does("manage team add acme bob", 0)
	alice.does("manage audit --accept-rollback", 0, "0 vanished")
	bob.publishes("later", "1.0.0", "--team", "acme").Want(t, 0)
	alice.does("manage install acme/later", 0)
	alice.does("manage install acme/meanwhile", 1, "lost that right")

	registry.Restore(older)
	alice.does("manage audit --accept-rollback", 0, "nothing to repeat")
}

func TestWithdrawalsOutliveARestoreThatLosesAMembersKey(t *testing.T) {
	registry := openRegistry(t, "REGISTRY_VISIBILITY=members")
	old := newColleague(t, registry, "alice")
	old.releases("notes", "1.0.0")
	backup := registry.Dump()
	asOperator(t, registry, "takedown alice/notes --reason malware").Want(t, 0)
	alice := newColleague(t, registry, "alice")
	registry.Restore(backup)

	alice.does("login alice --password-stdin", 3, "manage audit")
	alice.does("manage audit --accept-rollback", 0, "takes your password", "2 vanished")
	alice.does("login alice --password-stdin", 0)
	alice.does("manage install alice/notes", 1, "malware")
	alice.does("manage audit --accept-rollback", 0, "resubmitted")
	old.does("manage install alice/notes", 1, "operator: malware")
}

func TestARegistryStartsDuringAStalledAppend(t *testing.T) {
	registry := openRegistry(t)
	stalled := holdLock(t, registry, `UPDATE log_head SET size = size`)
	registry.Restart()
	stalled.release()
	newColleague(t, registry, "alice")
}
