//go:build linux

package e2e

import (
	"os"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	oneHost  = "network: api.example.com, workspace: read"
	twoHosts = "network: [api.example.com, other.example.com], workspace: read"
	newHost  = "it may now reach other.example.com"
)

// writeWeather writes a Python skill called weather into dir, with these entries under agent-code.
func writeWeather(m *rig.Machine, dir, version, entries string) {
	m.Write(dir+"/skill.py", "SKILL = {}\n")
	m.Write(dir+"/SKILL.md", "---\nname: weather\ndescription: Forecasts.\nversion: "+version+
		"\nmetadata: {agent-code: {"+entries+"}}\n---\nAsk for a forecast.\n")
}

func publishWeather(m *rig.Machine, version, entries string) {
	writeWeather(m, "weather", version, entries)
	m.OK("manage", "publish", "weather")
}

func TestPermissionsAreShownBeforeAnInstall(t *testing.T) {
	t.Parallel()
	s := newStorefront(t, rig.Options{})
	publishWeather(s.alice, "1.0.0", oneHost)
	shown := []string{"only api.example.com", "read only", "other agents"}
	s.get("/alice/weather").want(200, shown...)

	bob := &skillUser{rig.NewMachine(t, s.Registry), t}
	bob.manage(0, "info alice/weather", shown...)
	type details struct{ Permissions skill.Declaration }
	got := rig.JSON[details](bob.Machine, "manage", "info", "alice/weather").Permissions
	if !got.NamesHost("api.example.com", 443) || got.Workspace != skill.ReadAccess {
		t.Errorf("info --json has %+v", got)
	}
	bob.Terminal("manage", "install", "alice/weather").See("only api.example.com", "these permissions?").Say("n").Wait()
	bob.lacks(bob.global("weather"))
	bob.manage(0, "install alice/weather --yes", shown...)
	bob.manage(0, "install alice/weather --project", shown...)
	bob.manage(0, "list", "network api.example.com, workspace read")

	bob.Write(bob.global("weather/SKILL.md"), "---\nname: weather\n---\n")
	bob.manage(0, "list --global", "permissions in error")
}

func TestPermissionsThatWidenWaitForThePerson(t *testing.T) {
	s := newSkillShop(t)
	publishWeather(s.alice.Machine, "1.0.0", oneHost)
	bob := s.user()
	bob.manage(0, "install alice/weather")

	publishWeather(s.alice.Machine, "1.1.0", twoHosts)
	writeWeather(bob.Machine, "mine", "1.0.0", oneHost)
	bob.manage(0, "install ./mine --as mine")
	writeWeather(bob.Machine, "mine", "1.1.0", twoHosts)
	for _, line := range []string{
		"update --yes", "update weather --yes --accept-permissions=false", "install alice/weather --yes",
		"install alice/weather@1.1.0", "install ./mine --as mine --yes",
	} {
		bob.manage(1, line, newHost, "add --accept-permissions")
	}
	bob.holds(bob.global("weather"), "1.0.0")
	bob.holds(bob.global("mine"), "1.0.0")
	bob.manage(0, "update --yes --accept-permissions", newHost)

	publishWeather(s.alice.Machine, "1.2.0", "network: none, workspace: none")
	bob.manage(0, "update --yes", "Narrower than before", "from read only to no access")

	publishWeather(s.alice.Machine, "1.3.0", "workspace: none")
	bob.manage(1, "update --yes", "network: no longer declared")
	bob.holds(bob.global("weather"), "1.2.0")

	term := bob.Terminal("manage").See("▸ mine", "network none, workspace none").Type("U")
	term.See("wider permissions?", "no longer declared").Type("y").See("from 1.2.0 to 1.3.0?").Type("y")
	term.See("Updated to alice/weather@1.3.0")
	// That page is still loading anew, and may drop a key meanwhile.
	term = bob.Terminal("manage").See("▸ mine", "In the store", "Forecasts.").Choose("weather").Type(rig.Enter)
	term.See("Signed by", "Workspace", "no access", "Limits")
}

func TestPermissionsThatWidenWaitInAProject(t *testing.T) {
	s := newSkillShop(t)
	publishWeather(s.alice.Machine, "1.0.0", oneHost)
	var projects []*skillUser
	for _, ignored := range []bool{true, false} {
		project := s.project(ignored)
		project.manage(0, "install alice/weather --project")
		project.commit()
		projects = append(projects, project)
	}
	publishWeather(s.alice.Machine, "1.1.0", twoHosts)
	for _, project := range projects {
		clone := project.clone()
		clone.manage(0, "install --frozen", "only api.example.com")
		// A fresh clone has only its lock file to compare with.
		project.clone().manage(1, "update --yes", newHost)

		project.manage(0, "update --yes --accept-permissions")
		project.commit()
		clone.git("pull")
		clone.manage(1, "install --frozen --yes", newHost)
		clone.manage(0, "install --frozen --accept-permissions")
		clone.manage(0, "list", "other.example.com")
	}
}

func TestPermissionsOfAProjectsSkillArePartOfItsTrust(t *testing.T) {
	t.Parallel()
	m := rig.NewMachine(t, nil)
	const dir = ".agents/skills/weather"
	writeWeather(m, dir, "1.0.0", oneHost)
	m.Write("agent_config.json", "{}")
	m.OK("config", "trust", "--yes").Want(t, 0, "only api.example.com")
	warning := func() string { return m.OK("config", "get", "agents").Stderr }

	writeWeather(m, dir, "1.1.0", oneHost)
	if got := warning(); got != "" {
		t.Errorf("another change to the document costs the trust: %s", got)
	}
	writeWeather(m, dir, "1.1.0", twoHosts)
	wantTexts(t, "the warning", warning(), "not trusted")
	rig.Check(t, os.Remove(m.Path(dir+"/SKILL.md")))
	wantTexts(t, "the warning", warning(), "not trusted")
}

func TestPermissionsThatWidenDoNotSyncUnasked(t *testing.T) {
	_, home, work := agreeingLaptops(t)
	publishWeather(home.Machine, "1.0.0", oneHost)
	home.OK("manage", "install", "alice/weather")
	writeWeather(home.Machine, home.inSkill("mine", ""), "1.0.0", oneHost)
	home.OK("sync")
	work.OK("sync", "--yes").Want(t, 0, "network api.example.com, workspace read", "only api.example.com")

	publishWeather(home.Machine, "1.1.0", twoHosts)
	home.OK("manage", "update", "--yes", "--accept-permissions")
	writeWeather(home.Machine, home.inSkill("mine", ""), "1.1.0", twoHosts)
	home.OK("sync")
	work.OK("sync", "--yes").Want(t, 0, "alice/weather@1.1.0 waits for you", "mine has wider permissions")
	work.Run("sync", "accept", "mine", "--yes").Want(t, 1, newHost, "--accept-permissions")
	for _, name := range []string{"weather", "mine"} {
		work.excludes(work.Read(work.skillFile(name)), "other.example.com")
	}

	work.OK("sync", "accept", "mine", "--yes", "--accept-permissions")
	work.OK("manage", "install", "alice/weather", "--accept-permissions")
	work.excludes(work.OK("sync"), "waits for you", "wider")
	for _, name := range []string{"weather", "mine"} {
		work.includes(work.Read(work.skillFile(name)), "other.example.com")
	}
}

func TestPermissionsThatAreMalformedStopAPublish(t *testing.T) {
	s := newSkillShop(t)
	writeWeather(s.alice.Machine, "weather", "1.0.0", "networks: none")
	s.alice.Run("skills", "check", "weather").Want(t, 1, `"networks" is not a known key`)
	s.alice.manage(1, "publish weather --yes", `"networks" is not a known key`)

	writeWeather(s.alice.Machine, "weather", "1.0.0", "workspace: read")
	s.alice.Write("weather/skill.py", `URL = "https://api.example.com/v1"`)
	s.alice.Run("skills", "check", "weather").Want(t, 0, "workspace: read only", "could declare", "- api.example.com")
}
