package e2e

import (
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func TestATokenExpiresAndTheRegistryEnforcesIt(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.publishes("diary", "1.0.0", "--private").Want(t, 0)
	alice.releases("notes", "1.0.0")
	alice.does("account token --expires yesterday", 2, "--expires is a time")
	alice.does("account token --expires 2020-01-01", 2, "a date to come")
	alice.does("account token --expires 6m", 2, "--expires is a time")
	alice.does("account token --expires never", 0, "never expires")
	alice.does("account token --expires 4w", 0, "expires on")
	soon, _ := alice.ciJob("--publish alice/* --expires 12h")
	soon.publishes("notes", "1.1.0").Want(t, 0, "the token in AGENT_CODE_TOKEN expires on")
	job, _ := alice.ciJob("--publish alice/*")

	keys := rig.JSON[[]struct{ Added, Expires time.Time }](alice.Machine, "account", "keys")
	if life := keys[4].Expires.Sub(keys[4].Added); life.Round(24*time.Hour) != 90*24*time.Hour || !keys[0].Expires.IsZero() || !keys[1].Expires.IsZero() {
		t.Errorf("the keys are %v", keys)
	}
	job.does("manage install alice/diary", 0)

	// The job's own clock says that the token is good, so only the registry stops it.
	registry.Exec(`UPDATE account_keys SET expires_at = expires_at - interval '91 days'`)
	job.publishes("notes", "1.2.0").Want(t, 1, "the token expired on", "account token")
	job.does("manage revoke notes --yes", 1, "the token expired on")
	job.does("manage info alice/diary", 1, "the token expired on")
	job.does("manage install alice/notes", 0)
}

func TestAChangeOfPasswordOffersToEndTheTokens(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	change := func(answer string) {
		terminal := alice.Terminal("account", "password")
		terminal.See("Password").Say(rig.Password).See("New password").Say(rig.Password).See("Once more").Say(rig.Password)
		terminal.See("deploy", "End these tokens too?").Say(answer)
		if status := terminal.Wait(); status != 0 {
			t.Fatalf("status %d:\n%s", status, terminal.Screen())
		}
	}
	job, _ := alice.ciJob("--label deploy")
	change("n")
	alice.Pipe(rig.Password+"\n"+rig.Password+"\n", "account", "password", "--yes").Want(t, 0, "still works")
	job.does("whoami", 0)
	change("y")
	job.does("whoami", 1, "revoked")

	job, _ = alice.ciJob("--read")
	alice.Pipe(rig.Password+"\n"+rig.Password+"\n", "account", "password", "--end-tokens").Want(t, 0)
	job.does("whoami", 1, "revoked")
}
