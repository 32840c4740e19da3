package permission_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

func savedRules(t *testing.T, text string) []permission.Rule {
	if text == "" {
		return nil
	}
	rules, err := permission.ParseSaved(text)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestConfinedRunsOnlyWhatTheSandboxAndUndoCover(t *testing.T) {
	root, added := workspace.Resolve(t.TempDir(), "."), workspace.Resolve(t.TempDir(), ".")
	const yes, asks = permission.Allowed, permission.MustAsk
	for _, c := range []struct {
		access             tool.Access
		target, allow, gap string
		confined, auto     permission.Verdict
	}{
		{tool.Shell, "make", "", "", yes, yes},
		{tool.Shell, "make", "", "it cannot filter", asks, asks},
		{tool.Shell, "make", "shell(make)", "it cannot filter", yes, yes},
		{tool.Shell, "ls", "", "it cannot filter", yes, yes},
		{tool.Code, "pdf", "", "", yes, yes},
		{tool.Edit, filepath.Join(root, "a"), "", "", yes, yes},
		{tool.Edit, filepath.Join(added, "a"), "", "", asks, yes},
		{tool.Web, "example.com", "", "", asks, yes},
		{tool.MCP, "server", "", "", asks, yes},
		{tool.Addon, "addon", "", "", asks, yes},
		{tool.Remote, "make", "", "", asks, yes},
		{tool.Connect, "example.com:443", "", "", asks, yes},
		{tool.Connect, "example.com:443", "shell", "", asks, yes},
		{tool.Connect, "example.com:443", "host(*:443)", "", asks, yes},
		{tool.Connect, "example.com:443", "web(*.com)", "", yes, yes},
		{tool.Connect, "db.corp:5432", "host(db.corp:5432)", "", yes, yes},
		{tool.PrivateHost, "localhost:5432", "web(*)", "", asks, asks},
		{tool.Unsaved, filepath.Join(root, "rows.db"), "edit(**)", "", asks, yes},
		{tool.Unsaved, filepath.Join(root, "rows.db"), "edit(rows.db)", "", yes, yes},
	} {
		for mode, want := range map[permission.Mode]permission.Verdict{permission.Confined: c.confined, permission.Auto: c.auto} {
			p := permission.Policy{
				Mode: mode, Root: root, Added: []string{added}, Allow: savedRules(t, c.allow),
				Confined: func() bool { return true }, Unenforced: func(permission.Mode) string { return c.gap },
			}
			if got := p.Decide("shell", []tool.Need{{Access: c.access, Target: c.target}}); got.Verdict != want {
				t.Errorf("%s, %+v: %+v", mode, c, got)
			}
		}
	}
	withoutSandbox := permission.Policy{Mode: permission.Confined, Root: root}
	if got := withoutSandbox.Decide("shell", []tool.Need{{Access: tool.Shell, Target: "make"}}); got.Verdict != asks {
		t.Errorf("without a sandbox: %+v", got)
	}
}

func TestDeniedPlacesReachWhereNoSearchGoes(t *testing.T) {
	root, other := workspace.Resolve(t.TempDir(), "."), workspace.Resolve(t.TempDir(), ".")
	for _, dir := range []string{root + "/node_modules/ours", other + "/pay"} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for pattern, want := range map[string][2][]string{
		"node_modules/ours/**": {{filepath.Join(root, "node_modules", "ours")}},
		other + "/p*":          {{filepath.Join(other, "pay")}},
		other + "/**/*.key":    {nil, {other}},
		"**/*.key":             {nil, {root}}, "~/**/*.key": {}, "absent": {}, "..": {},
	} {
		paths, below := permission.Policy{Root: root, Deny: savedRules(t, "read("+filepath.ToSlash(pattern)+")")}.DeniedPlaces()
		if !slices.Equal(paths, want[0]) || !slices.Equal(below, want[1]) {
			t.Errorf("%s: %q and %q", pattern, paths, below)
		}
	}
}
