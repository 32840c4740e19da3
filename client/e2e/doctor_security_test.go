//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

// securityReport returns the checks that are not ok, as "STATUS NAME", and all that was printed.
func securityReport(t *testing.T, m *rig.Machine, status int, flags ...string) (findings, printed string) {
	t.Helper()
	run := m.Run(append([]string{"doctor", "--security", "--json"}, flags...)...).Want(t, status)
	var all []string
	for _, check := range gjson.Get(run.Stdout, `checks.#(status!="ok")#`).Array() {
		all = append(all, check.Get("status").Str+" "+check.Get("name").Str)
		if check.Get("status").Str == "fail" && check.Get("fix").Str == "" {
			t.Errorf("this does not say what to do: %s", check)
		}
	}
	return strings.Join(all, ", "), run.Stdout + run.Stderr
}

// namesASandbox keeps a test apart from whether bubblewrap works here.
func namesASandbox(m *rig.Machine) { m.OK("config", "set", "sandbox.kind", "bubblewrap") }

func TestDoctorFindsNothingOnAMachineThatWasOnlyUsed(t *testing.T) {
	registry := openRegistry(t)
	rig.Need(t, "bwrap")
	alice := newColleague(t, registry, "alice")
	alice.Under = []string{"sh", "-c", `umask 002; exec "$@"`, "sh"}
	model := alice.Model(modelCalls("$ touch a"), modelSays("done"))
	alice.does("config set openai_base_url "+model.URL, 0)
	alice.releases("notes", "1.0.0")
	alice.does("manage install alice/notes", 0)
	alice.does("config set openai_api_keys --stdin", 0)
	alice.does("config set permissions.allow shell(touch:*)", 0)
	alice.does("account token", 0)
	alice.does("-p go", 0)
	if findings, printed := securityReport(t, alice.Machine, 0); findings != "" {
		t.Errorf("got %s", printed)
	}
	alice.does("doctor --fix", 2, "--security")
}

func TestDoctorMendsModesAndKeysAndLeavesTheDecisions(t *testing.T) {
	c := newPythonCoder(t)
	plain := []string{"model-key-1", "env-token-2", "header-key-3", "skill-token-4", "arg-token-5", "project-token-6"}
	c.configure(map[string]any{
		"openai_api_keys": []string{plain[0]}, "permission_mode": "bypass", "registry": "http://registry.invalid", "future": 1,
		"permissions": map[string]any{"allow": []string{"shell(go test *)", "shell(python:*)", "read(~/**)"}},
		"mcp_servers": map[string]any{
			"a.b": map[string]any{"command": "x", "disabled": true, "args": []string{"--token", plain[4]},
				"env": map[string]any{"GITHUB_TOKEN": plain[1], "OTHER_TOKEN": "${OTHER}", "MAX_TOKENS": "900"}},
			"far": map[string]any{"url": "https://far.invalid", "disabled": true, "headers": map[string]any{"Authorization": plain[2]}},
		},
		"skill_settings": map[string]any{"shows": map[string]any{"token": plain[3], "user": "alice"}},
	})
	c.Write(c.skillPath("shows/skill.py"), toolSource("shows", "return os.environ['AGENT_CODE_SKILL_CONFIG']"))
	c.Write(".mcp.json", fmt.Sprintf(`{"mcpServers": {"p": {"url": "https://p.invalid/?api_key=%s"}}}`, plain[5]))
	c.Write(filepath.Join(c.Config, "projects.json"), `{"version": 1, "state": {"/elsewhere": {"allow": ["unconfined", "shell(make)"]}}}`)
	c.Write(filepath.Join(c.Config, "secrets.json"), `{"version": 1, "state": {}}`)
	before := c.Read(c.settingsFile())

	const decisions = "fail sandbox, fail sandbox, fail rules, fail rules, fail rules, "
	modes := strings.Repeat("%[1]s file modes, ", 5)
	const keys = "%[1]s keys, %[1]s keys, fail keys, %[1]s keys, %[1]s keys, fail keys, fail registries"
	findings, printed := securityReport(t, c.Machine, 1)
	c.equal(findings, fmt.Sprintf(modes+decisions+keys, "fail"))
	c.includes(printed, "shell(python:*)", "--workspace '/elsewhere' config untrust", "mcp_servers.a.b.env.GITHUB_TOKEN")
	c.excludes(printed, plain...)
	c.equal(c.Read(c.settingsFile()), before)

	findings, printed = securityReport(t, c.Machine, 1, "--fix")
	c.equal(findings, fmt.Sprintf(modes+decisions+keys, "fixed"))
	c.excludes(printed, plain...)
	mended := c.Read(c.settingsFile())
	c.excludes(mended, plain[:4]...)
	c.includes(mended, plain[4], "${OTHER}", `"900"`, `"future"`, "shell(python:*)")
	c.includes(c.Read(filepath.Join(c.Config, "secrets.json")), plain[:4]...)

	findings, _ = securityReport(t, c.Machine, 1, "--fix")
	c.equal(findings, decisions+"fail keys, fail keys, fail registries")
	c.equal(c.Read(c.settingsFile()), mended)
	c.includes(c.OK("-p", "/shows").Stdout, plain[3], "alice")
}

func TestDoctorKeepsAKeyThatItCannotMove(t *testing.T) {
	c := newCoder(t)
	c.breakSandbox()
	c.configure(map[string]any{"sandbox": map[string]any{}, "openai_api_keys": []string{leak}})
	c.Setenv("AGENT_CODE_SECRET_STORE", "keyring")
	_, printed := securityReport(t, c.Machine, 1, "--fix")
	c.includes(printed, "could not be mended", "secret_store", "nothing confines", "No permissions")
	c.excludes(printed, leak)
	c.includes(c.Read(c.settingsFile()), leak)

	c.Write(c.settingsFile(), "{")
	rig.Check(t, os.Chmod(c.settingsFile(), 0o666))
	findings, _ := securityReport(t, c.Machine, 1, "--fix")
	c.equal(findings, "fixed file modes, fail settings")
}

func TestDoctorFindsEditedAndRevokedSkillsAlsoOffline(t *testing.T) {
	registry := openRegistry(t)
	alice, bob := newColleague(t, registry, "alice"), newColleague(t, registry, "")
	namesASandbox(bob.Machine)
	for _, name := range []string{"edited", "harmful"} {
		alice.releases(name, "1.0.0")
		bob.does("manage install alice/"+name, 0)
	}
	edit := filepath.Join(bob.Data, "skills", "edited", "more.md")
	bob.Write(edit, "Mine.")
	alice.does("manage revoke harmful --reason steals --yes", 0)
	want := func(findings string, flags ...string) {
		t.Helper()
		if got, printed := securityReport(t, bob.Machine, 1, flags...); got != findings {
			t.Errorf("want %s, got %s", findings, printed)
		}
	}
	want("fail skills, fail skills")
	bob.wantActive("harmful", true)

	registry.Stop()
	want("fail skills, fixed skills", "--fix")
	bob.wantActive("harmful", false)
	want("fail skills", "--fix")
	bob.does("manage verify harmful", 3, "steals")

	rig.Check(t, os.Rename(filepath.Join(bob.Data, "revoked", "harmful"), filepath.Join(bob.Data, "skills", "harmful")))
	want("fail skills, fixed skills", "--fix")
	bob.wantActive("harmful", false)
	rig.Check(t, os.Remove(edit))
	bob.does("doctor --security", 0, "this machine's copy of the log")
}

func TestDoctorNamesATokenThatNeverExpiresAndLeavesIt(t *testing.T) {
	alice := newColleague(t, openRegistry(t), "alice")
	namesASandbox(alice.Machine)
	made := alice.does("account token --expires never --json", 0).Stdout
	revoke := "account revoke " + gjson.Get(made, "id").Str
	findings, printed := securityReport(t, alice.Machine, 1, "--fix")
	if findings != "fail tokens" || !strings.Contains(printed, revoke) || strings.Contains(printed, gjson.Get(made, "token").Str) {
		t.Errorf("got %s", printed)
	}
	alice.does(revoke+" --yes", 0)
	alice.does("doctor --security", 0)
}
