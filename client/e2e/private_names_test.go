package e2e

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, word := range unwanted {
		if strings.Contains(text, word) {
			t.Errorf("%q shows in:\n%s", word, text)
		}
	}
}

// publicLog is every entry, as anyone can fetch it.
func publicLog(t *testing.T, registry *rig.Registry) string {
	size := rig.Query[int](registry, `SELECT size FROM log_head`)
	return storefront{Registry: registry, t: t}.get(fmt.Sprintf("/log/tile/entries/000.p/%d", size)).want(200).body
}

// wantSameAnswer runs a command line with each of two names in the place of NAME.
func (c colleague) wantSameAnswer(line, private, missing string) {
	c.t.Helper()
	answer := func(name string) string {
		result := c.does(strings.ReplaceAll(line, "NAME", name), 1)
		return strings.ReplaceAll(result.Stdout+result.Stderr, name, "NAME")
	}
	if a, b := answer(private), answer(missing); a != b {
		c.t.Errorf("%s tells a private skill from a missing one:\n%s\n%s", line, a, b)
	}
}

func TestPrivateSkillsLeaveNoTraceForAStranger(t *testing.T) {
	registry := openRegistry(t)
	alice, rita := newColleague(t, registry, "alice"), newColleague(t, registry, "rita-reads")
	outsider, stranger := newColleague(t, registry, "outsider"), newColleague(t, registry, "")
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme rita-reads --role reader", 0, "rita-reads", "reader")
	job, _ := alice.ciJob("--publish acme/merger-plan")
	digest := gjson.Get(job.publishes("merger-plan", "1.0.0", "--team", "acme", "--private", "--json").Want(t, 0).Stdout, "0.digest").Str
	alice.publishes("merger-plan", "1.1.0", "--team", "acme").Want(t, 0, "private")
	alice.publishes("layoffs", "1.0.0", "--team", "acme").Want(t, 0, "private, because all skills of acme are")
	job.does("manage yank acme/merger-plan@1.1.0 --reason Initech-said-no --yes", 0)
	asOperator(t, registry, "takedown acme/layoffs --reason too-soon").Want(t, 0, "acme/layoffs@1.0.0 is revoked")

	log := publicLog(t, registry)
	lacks(t, log, "merger", "layoffs", "Initech", "too-soon", "rita-reads\nrole", digest)
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	lacks(t, log, "label "+host+"\n")
	alice.does("account keys", 0, " "+host+" ", "token for acme/merger-plan")

	stranger.does("manage search merger", 0, "No skill matches")
	for _, c := range []colleague{stranger, outsider, job} {
		for _, line := range []string{"manage info acme/NAME", "manage info acme/NAME@1.0.0", "manage install acme/NAME", "manage revoke acme/NAME --yes"} {
			c.wantSameAnswer(line, "layoffs", "picnics")
		}
		lacks(t, c.does("manage team list acme", 0, "alice").Stdout, "rita")
	}
	rita.does("manage team list", 0, "rita-reads")
	rita.does("manage info acme/merger-plan", 0, "1.0.0", digest, "1.1.0 is yanked: Initech-said-no")
	rita.does("manage install acme/layoffs", 1, "revoked by the registry's operator: too-soon")
	alice.does("manage audit", 0, "0 invalid", "acme/merger-plan@1.1.0 yanked: Initech-said-no")
	registry.Operate("check").Want(t, 0, "agree")
}

func TestARevocationReachesAMachineThatHasLostAccess(t *testing.T) {
	registry := openRegistry(t)
	alice, bob, carol := newColleague(t, registry, "alice"), newColleague(t, registry, "bob"), newColleague(t, registry, "carol")
	alice.does("manage team create acme", 0)
	alice.does("manage team add acme bob --role reader", 0)
	alice.does("manage team add acme carol", 0)
	alice.does("manage team add acme carol --role reader", 0)
	alice.publishes("runbook", "1.0.0", "--team", "acme", "--private").Want(t, 0)
	carol.publishes("runbook", "2.0.0", "--team", "acme").Want(t, 1, "not a publisher")
	carol.does("manage install acme/runbook", 0)
	bob.does("manage install acme/runbook", 0)
	bob.does("manage install --project acme/runbook", 0)

	// A clone has the files and the lock file, and never had a sign-in.
	clone := newColleague(t, registry, "")
	rig.Check(t, os.CopyFS(clone.Dir, os.DirFS(bob.Dir)))
	clone.does("manage install --frozen", 0, "installed already")
	clone.does("manage verify", 0, "ok")

	alice.does("manage team remove acme bob", 0)
	alice.does("manage team remove acme bob", 1, "bob is not in acme")
	alice.publishes("runbook", "1.1.0", "--team", "acme").Want(t, 0)
	bob.does("manage update --yes", 0, "acme/runbook gets no updates")
	bob.does("manage verify", 0, "ok")
	alice.does("manage revoke acme/runbook@1.0.0 --reason it-leaks --yes", 0)

	for _, c := range []colleague{bob, clone} {
		said := c.does("manage list", 0, "acme/runbook@1.0.0 is switched off, because it is revoked")
		lacks(t, said.Stdout+said.Stderr, "it-leaks", "private:")
		if _, err := os.Stat(c.Path(".agents/skills/runbook")); err == nil {
			t.Error("the project's copy is still there")
		}
	}
	bob.wantActive("runbook", false)
	carol.does("manage list", 0, "switched off, because it is revoked: it-leaks")
	carol.does("manage update --yes", 0, "1.1.0")
}

func TestAPrivateSkillThatGoesPublicKeepsOneHistory(t *testing.T) {
	registry := openRegistry(t)
	alice, stranger := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.publishes("notes", "1.1.0", "--private").Want(t, 0)
	reader, _ := alice.ciJob("--read")
	reader.does("manage install alice/notes", 0, "1.1.0")
	rig.Eventually(t, "the count", func() bool { return rig.Query[int](registry, `SELECT downloads FROM skills`) == 1 })
	job, _ := alice.ciJob("--publish alice/notes")
	alice.publishes("notes", "1.1.0", "--public").Want(t, 1, "stays private")
	job.publishes("notes", "1.0.0", "--public").Want(t, 0)

	alice.does("manage install alice/notes@1.1.0", 0)
	registry.Stop()
	registry.Restart()
	stranger.does("manage info --json alice/notes", 0, `"downloads": 0`)
	stranger.does("manage install alice/notes", 0, "1.0.0")
	lacks(t, stranger.does("manage info alice/notes", 0).Stdout, "1.1.0")
	lacks(t, stranger.does("manage outdated", 0).Stdout, "1.1.0")
	stranger.wantSameAnswer("manage install alice/notes@NAME", "1.1.0", "1.7.0")
	alice.does("manage info alice/notes", 0, "1.1.0 1.0.0")

	// The withdrawal has the name, and the receipt the tag.
	job.does("manage revoke notes@1.1.0 --reason unfinished --yes", 0)
	reader.does("manage list", 0, "switched off, because it is revoked: unfinished")
	lacks(t, publicLog(t, registry), "unfinished")
	registry.Operate("check").Want(t, 0, "agree")
}

func TestARegistryThatLiesAboutPrivateNamesIsCaught(t *testing.T) {
	registry := openRegistry(t)
	alice := newColleague(t, registry, "alice")
	alice.publishes("plans", "1.0.0", "--private").Want(t, 0)
	alice.publishes("plans", "2.0.0").Want(t, 0)
	alice.does("manage install alice/plans@1.0.0", 0)
	lie := func(table, change string, try func()) {
		registry.Exec(fmt.Sprintf(`CREATE TABLE saved AS TABLE %s; %s`, table, change))
		try()
		registry.Exec(fmt.Sprintf(`DELETE FROM %s; INSERT INTO %[1]s TABLE saved; DROP TABLE saved`, table))
	}
	lie("naming_keys", `UPDATE naming_keys SET key = repeat('1', 64)`, func() {
		alice.publishes("plans", "1.0.0").Want(t, 3, "naming key of alice is not the one in the log")
	})
	// Without the key, plans would pass for a new skill, and so be public.
	lie("naming_keys", `DELETE FROM naming_keys`, func() {
		alice.publishes("plans", "3.0.0").Want(t, 3, "naming key")
		alice.does("account token --publish alice/plans", 3, "naming key")
	})
	lie("releases", `UPDATE releases SET (digest, manifest, archive) = (SELECT digest, manifest, archive FROM releases WHERE version = '1.0.0')`, func() {
		alice.does("manage install alice/plans@2.0.0", 3, "digest of alice/plans@2.0.0 is not the one in the log")
	})
	lacks(t, publicLog(t, registry), "plans")

	// A release that the registry does not own up to is revoked with the rest.
	registry.Exec(`UPDATE releases SET private = false WHERE version = '1.0.0'; UPDATE skills SET private = false`)
	alice.does("manage revoke plans --yes", 0, "1.0.0 is revoked", "2.0.0 is revoked")
	alice.wantActive("plans", false)
}

func TestAPrivateSkillFollowsItsReaderBySync(t *testing.T) {
	registry := openRegistry(t)
	home, work := newColleague(t, registry, "alice"), newColleague(t, registry, "alice")
	home.publishes("diary", "1.0.0", "--private").Want(t, 0)
	home.does("manage install alice/diary", 0)
	home.does("sync on", 0)
	work.does("sync on", 0)
	work.wantActive("diary", true)
	work.does("logout", 0)
	home.does("manage revoke diary --yes", 0)
	work.does("manage list", 0, "switched off")
}

func TestFirstPrivateReleasesSideBySideShareOneNamingKey(t *testing.T) {
	registry := openRegistry(t)
	var publishes []*rig.Process
	alice := newColleague(t, registry, "alice")
	for i := range 4 {
		name := fmt.Sprint("skill-", i)
		alice.Write(name+"/SKILL.md", rig.SkillFile(name, "1.0.0", "Does one thing."))
		publishes = append(publishes, alice.Start("", "manage", "publish", name, "--private"))
	}
	for _, publish := range publishes {
		publish.Wait().Want(t, 0, "published", "private")
	}
	if keys := bytes.Count([]byte(publicLog(t, registry)), []byte("kind naming-key")); keys != 1 {
		t.Errorf("the log has %d naming keys", keys)
	}
}

func TestASkillWithOnlyPrereleasesInstallsAndUpdates(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	alice.releases("notes", "1.0.0-beta.1")
	bob.does("manage install alice/notes", 0, "only pre-releases", "Installed alice/notes@1.0.0-beta.1")
	alice.releases("notes", "1.0.0-beta.2")
	bob.does("manage update --yes", 0, "1.0.0-beta.2")
	alice.releases("notes", "1.0.0", "2.0.0-beta.1")
	bob.does("manage update --yes", 0)
	bob.does("manage list", 0, "alice/notes@1.0.0 ")
}
