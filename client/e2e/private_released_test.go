package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// releasedColleague runs version 0.1.0, until their Client is emptied.
func releasedColleague(t *testing.T, registry *rig.Registry, nickname string) colleague {
	c := newColleague(t, registry, "")
	c.Client = rig.Need(t, "agent-code-0.1.0")
	if nickname != "" {
		c.Login(nickname)
	}
	return c
}

func TestARevocationStillReachesAReleasedClient(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := releasedColleague(t, registry, "alice"), releasedColleague(t, registry, "bob")
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme bob --role reader", 0)
	alice.releases("open", "1.0.0")
	alice.publishes("runbook", "1.0.0", "--team", "acme", "--private").Want(t, 0)
	bob.does("manage install alice/open acme/runbook", 0)

	// Nothing but a new private name is unknown to it.
	alice.Client = ""
	alice.ciJob("--publish alice/open")
	alice.releases("open", "1.1.0")
	alice.publishes("runbook", "1.1.0", "--team", "acme").Want(t, 0, "private")
	laptop := newColleague(t, registry, "alice")
	bob.does("manage update --yes", 0, "alice/open@1.1.0", "acme/runbook@1.1.0")

	alice.publishes("diary", "1.0.0", "--private").Want(t, 0)
	alice.publishes("payroll", "1.0.0", "--team", "acme").Want(t, 0, "private")
	alice.ciJob("--publish alice/diary,acme/payroll")
	bob.does("manage install alice/open", 3, "Upgrade agent-code")
	bob.wantActive("open", true)

	// The keys and the owner that sign these came after all that it cannot read.
	carol := newColleague(t, registry, "carol")
	alice.does("manage team add acme carol --role owner", 0)
	laptop.Pipe(rig.Password+"\n"+rig.Password+"\n", "account", "password").Want(t, 0)
	laptop.does("manage revoke open --reason harmful --yes", 0)
	carol.does("manage revoke acme/runbook --reason it-leaks --yes", 0)
	bob.does("manage list", 0, "alice/open@1.1.0 is switched off, because it is revoked: harmful", "acme/runbook@1.1.0 is switched off")
	bob.wantActive("open", false)
	bob.wantActive("runbook", false)
	lacks(t, publicLog(t, registry), "it-leaks")

	bob.Client = ""
	bob.does("manage install acme/payroll", 0)
}

func TestWhatAReleasedClientMadeKeepsWorking(t *testing.T) {
	registry := openRegistry(t)
	alice, stranger := releasedColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.publishes("diary", "1.0.0", "--private").Want(t, 0)
	alice.does("manage install alice/diary", 0)
	made := alice.does("account token --publish alice/diary,alice/later,alice/sooner", 0)
	job := newColleague(t, nil, "")
	job.Setenv("AGENT_CODE_TOKEN", made.Stdout)

	alice.Client = ""
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	alice.does("account keys", 0, " "+host+" ", "never expires")
	alice.does("manage verify", 0, "ok")
	stranger.does("manage search diary", 0, "No skill matches")
	stranger.wantSameAnswer("manage info alice/NAME", "diary", "notes")
	job.publishes("sooner", "1.0.0", "--private").Want(t, 0, "private")

	// The token knows by name a skill that is then logged under a tag.
	alice.publishes("later", "1.0.0", "--private").Want(t, 0)
	job.does("manage yank later@1.0.0 --yes", 0)
	job.publishes("later", "1.1.0").Want(t, 0, "private")
	job.publishes("diary", "1.1.0").Want(t, 0, "private")
	alice.does("manage info alice/later", 0, "1.1.0 1.0.0", "1.0.0 is yanked")
	alice.does("manage update --yes", 0, "diary@1.1.0")
	stranger.does("manage install alice/later", 1, "has no skill")
	registry.Operate("check").Want(t, 0, "agree")
}
