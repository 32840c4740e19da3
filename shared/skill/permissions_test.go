package skill_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/skill"
)

// declaring is a document with these lines under agent-code.
func declaring(lines ...string) string {
	return "---\nname: a\nmetadata:\n  agent-code:\n    " + strings.Join(lines, "\n    ") + "\n---\nBody.\n"
}

func permissionsOf(t *testing.T, document string) skill.Permissions {
	t.Helper()
	permissions, err := skill.ParsePermissions([]byte(document))
	if err != nil {
		t.Errorf("%q: %v", document, err)
	}
	return permissions
}

func TestPermissionsAsPeopleTypeThem(t *testing.T) {
	clean := declaring("network: [a.example.com, b.example.com]", "workspace: read")
	want := skill.Permissions{Network: []string{"a.example.com", "b.example.com"}, Workspace: skill.ReadAccess}
	const hosts = "a.example.com, b.example.com"
	for _, document := range []string{
		clean,
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ToUpper(clean),
		strings.Replace(clean, "agent-code", "Agent_Code", 1),
		strings.Replace(clean, "name: a", "description: Use it: often\n\n# A comment.", 1),
		strings.Replace(clean, "---\nBody.", "# Body", 1),
		declaring("network: b.example.com,a.example.com a.example.com.", "workspace: Read-Only"),
		declaring("network:", "- https://a.example.com/v1?next=http://c", "- b.example.com/x # Why.", "workspace: ro"),
		"---\nhosts: &h [" + hosts + "]\nmetadata: {agent-code: {network: *h, workspace: read}}\n---\n",
		"---\nmetadata:\n  agent-code.network: \"" + hosts + "\"\n  agent-code.workspace: read\n---\n",
		"---\nmetadata:\n  agent-code: '{\"network\": \"" + hosts + "\", \"workspace\": \"read\"}'\n---\n",
		"---\nmetadata: '{\"agent-code\": {\"network\": \"" + hosts + "\", \"workspace\": \"read\"}}'\n---\n",
		"---\nagent-code:\n  network: " + hosts + "\n  workspace: read\n---\n",
	} {
		if got := permissionsOf(t, document); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", document, got)
		}
	}
}

func TestNoNetworkIsNotAnUndeclaredOne(t *testing.T) {
	for _, value := range []string{"none", "None", "[]", "", `""`, "~", "false", "[none]"} {
		got := permissionsOf(t, declaring("network: "+value))
		if !reflect.DeepEqual(got, skill.Permissions{Network: []string{}}) {
			t.Errorf("%q gives %#v", value, got)
		}
	}
	for _, document := range []string{
		"", "# Text\n" + declaring("network: none"), "---\nname: a\n---\n" + declaring("network: none"),
		"---\ndescription: For agent-code: a network tool\n---\n",
		"---\nmetadata:\n  network: mainnet\n  agent-code-version: 2\n  openclaw: {workspace: x}\n---\n",
		"---\ncompatibility: {agent-code: '>=1'}\n---\n",
	} {
		if got := permissionsOf(t, document); got.IsDeclared() {
			t.Errorf("%q gives %#v", document, got)
		}
	}
}

func TestMalformedPermissionsNameTheCauseAndAllowNothing(t *testing.T) {
	valid := declaring("network: none")
	for document, want := range map[string]string{
		declaring("networks: [a.com]"):                            `"networks" is not a known key`,
		declaring("network: *.example.com"):                       "put quotes around",
		declaring("network: [*]"):                                 "put quotes around",
		declaring("network: [a.com"):                              "not valid YAML",
		declaring("network:none"):                                 "space after each colon",
		declaring(""):                                             "no keys under it",
		declaring("network: none", "Network: a.com"):              "given twice",
		declaring("network: true"):                                `"*" for any host`,
		declaring("network: [none, a.com]"):                       "none by itself",
		declaring("network: [a.com: 443]"):                        "plain list",
		declaring("network: a.com:0"):                             "port from 1",
		declaring("network: a.com:https"):                         "port from 1",
		declaring(`network: "*.com"`):                             "top-level domain",
		declaring(`network: "*:443"`):                             "neither alone nor first",
		declaring(`network: "api.*.com"`):                         "neither alone nor first",
		declaring("network: 10.0.0.0/8"):                          "range of addresses",
		declaring("network: 0x7f.1"):                              "no host name",
		declaring("network: a..com"):                              "no host name",
		declaring(`network: "a\e[2J.com"`):                        `"a\x1b[2J.com"`,
		declaring("network: https://a.com@b.com"):                 "login",
		declaring("network: bücher.de"):                           "xn--",
		declaring("workspace:"):                                   "none, read or write",
		declaring("workspace: full"):                              `"full"`,
		strings.ReplaceAll(valid, "  ", "\t"):                     "indent with spaces",
		strings.Replace(valid, "agent-code", "agent-cdoe", 1):     `"agent-cdoe" is not a known key`,
		strings.Replace(valid, "metadata", "meta", 1):             "directly under metadata",
		strings.Replace(valid, "  agent-code", "- agent-code", 1): "not a mapping",
		"---\nmetadata:\n  agent-code.networks: a.com\n---\n":     `"networks" is not a known key`,
	} {
		got, err := skill.ParsePermissions([]byte(document))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q fails with %v, want %s", document, err, want)
		}
		if got.AsksForHosts() || len(got.Network) > 0 || got.Workspace != skill.NoAccess {
			t.Errorf("%q allows %+v", document, got)
		}
		info, err := skill.Read(fstest.MapFS{"SKILL.md": {Data: []byte(document)}}, "a")
		if err != nil || info.Name != "a" {
			t.Errorf("%q does not open: %v", document, err)
		}
	}
}

func TestWhichHostsAnEntryCovers(t *testing.T) {
	p := permissionsOf(t, declaring(`network: [a.com, "*.b.com", "http://c.com:8080/", "[0:0::1]:53", 192.0.2.1]`))
	for _, c := range []struct {
		host string
		port uint16
		want bool
	}{
		{"a.com", 443, true}, {"a.com.", 25, true}, {"x.a.com", 443, false}, {"xa.com", 443, false},
		{"x.b.com", 443, true}, {"x.y.b.com", 80, true}, {"b.com", 443, false}, {"xb.com", 443, false},
		{"x.b.com.example", 443, false}, {"c.com", 8080, true}, {"c.com", 443, false}, {"c.com", 0, false},
		{"::1", 53, true}, {"::1", 54, false}, {"192.0.2.1", 80, true}, {"192.0.2.10", 80, false},
	} {
		if got := p.AllowsHost(c.host, c.port); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
	star := permissionsOf(t, declaring(`network: ["*", a.com]`))
	if !star.AllowsHost("z.com", 1) || star.NamesHost("z.com", 1) || !star.NamesHost("a.com", 1) {
		t.Error("* must allow every host, and name none")
	}
}

func TestWhatWidensPermissions(t *testing.T) {
	read := func(line string) skill.Permissions {
		if line == "" {
			return skill.Permissions{}
		}
		return permissionsOf(t, declaring(line))
	}
	for _, c := range []struct {
		before, after   string
		wider, narrower bool
	}{
		{"network: a.com, b.com", "network: [B.com, https://a.com]", false, false},
		{"network: a.com", "network: a.com, b.com", true, false},
		{"network: a.com", "network: b.com", true, true},
		{"network: a.com:443", "network: a.com", true, false},
		{"network: a.com", "network: a.com:443", false, true},
		{"network: x.a.com", `network: "*.a.com"`, true, false},
		{`network: "*.a.com"`, `network: "*.x.a.com, y.a.com"`, false, true},
		{`network: "*.a.com"`, "network: a.com", true, true},
		{"network: none", `network: "*"`, true, false},
		{"network: none", "", true, false},
		{"", "network: none", false, true},
		{"", `network: "*"`, false, false},
		{"", "network: a.com", true, true},
		{`network: "*"`, "network: a.com", true, true},
		{"workspace: none", "workspace: read", true, false},
		{"workspace: read", "workspace: write", true, false},
		{"workspace: read", "", true, false},
		{"workspace: write", "workspace: read", false, true},
		{"", "workspace: write", false, false},
	} {
		change := read(c.after).Since(read(c.before))
		if len(change.Wider) > 0 != c.wider || len(change.Narrower) > 0 != c.narrower {
			t.Errorf("%+v: %+v", c, change)
		}
	}
}

func FuzzPermissions(f *testing.F) {
	f.Add(declaring(`network: [a.com, "*.b.com:1", "::1", "*"]`, "workspace: read"))
	f.Add("---\nmetadata: &m\n  agent-code: *m\n---\n")
	f.Add("---\nmetadata:\n  agent-code:\n    network: &n [*n]\n---\n")
	f.Fuzz(func(t *testing.T, document string) {
		p, _ := skill.ParsePermissions([]byte(document))
		for _, entry := range p.Network {
			if again, err := skill.ParseHost(entry); again != entry {
				t.Errorf("%q reads back as %q: %v", entry, again, err)
			}
		}
		if change := p.Since(p); len(slices.Concat(change.Wider, change.Narrower)) > 0 {
			t.Errorf("%+v differs from itself: %+v", p, change)
		}
	})
}
