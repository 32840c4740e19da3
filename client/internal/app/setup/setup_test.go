package setup_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/app/setup"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/shared/protocol"
)

// machine has a home folder, a project, and two endpoints that texts call $A and $B.
type machine struct {
	t                *testing.T
	user, project    string
	a, b             *modeltest.Server
	warnings, detail string
}

func newMachine(t *testing.T) *machine {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	others := "OPENAI_BASE_URL AZURE_OPENAI_ENDPOINT AWS_REGION OLLAMA_HOST AGENT_CODE_MODEL AGENT_CODE_REGISTRY"
	for _, name := range append(setup.KeyVariables(), strings.Fields(others)...) {
		t.Setenv(name, "")
	}
	t.Setenv("AGENT_CODE_SECRET_STORE", "file")
	t.Setenv("AGENT_CODE_LOCAL_SERVERS", "none")
	t.Chdir(t.TempDir())
	m := &machine{t: t, user: filepath.Join(home, "agent-code", "agent_config.json"), project: "agent_config.json"}
	for _, server := range []**modeltest.Server{&m.a, &m.b} {
		*server = modeltest.StartFunc(func(r modeltest.Request) modeltest.Step { return modeltest.Step{Text: "key=" + r.Key} })
		t.Cleanup((*server).Close)
	}
	return m
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%q is missing from: %v", want, got)
	}
}

func (m *machine) expand(text string) string {
	return strings.NewReplacer("$A", m.a.URL, "$B", m.b.URL).Replace(text)
}

func (m *machine) write(path, text string) {
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(m.t, os.WriteFile(path, []byte(m.expand(text)), 0o600))
}

func (m *machine) read(path string) string {
	data, err := os.ReadFile(path)
	check(m.t, err)
	return string(data)
}

func (m *machine) export(variables string) {
	for variable := range strings.FieldsSeq(m.expand(variables)) {
		name, value, _ := strings.Cut(variable, "=")
		m.t.Setenv(name, value)
	}
}

func (m *machine) load(options app.Options) *app.App {
	m.t.Helper()
	options.Warn = func(code protocol.Code, text string) { m.warnings += string(code) + ": " + text + "\n" }
	options.Env = environ.Current()
	options.Dir = options.Env.Abs(options.Dir)
	a, err := app.Load(options)
	check(m.t, err)
	return a
}

func (m *machine) set(key, text string) error { return m.setWith(app.Options{}, key, text) }

func (m *machine) setWith(options app.Options, key, text string) error {
	field, err := setup.Field(key)
	check(m.t, err)
	return m.load(options).Settings.SetText(m.t.Context(), field, m.expand(text))
}

// Ask says yes.
func (m *machine) Ask(_ context.Context, q ask.Question) (ask.Answer, error) {
	m.detail = q.Detail
	return ask.Yes, nil
}

// sent makes a request, and says which endpoint got which key.
func (m *machine) sent(options app.Options) string {
	m.t.Helper()
	settings := m.load(options).Settings
	target, err := settings.Target()
	check(m.t, err)
	name, scripted := map[string]string{m.a.URL: "A", m.b.URL: "B"}[target.BaseURL]
	if !scripted {
		m.t.Fatalf("the endpoint is %s", target.BaseURL)
	}
	endpoint, err := settings.Endpoint(m.t.Context(), target)
	if err != nil {
		return err.Error()
	}
	defer endpoint.Close()
	response, err := endpoint.Complete(m.t.Context(), model.Request{Model: "m"}, func(model.Delta) {})
	check(m.t, err)
	return name + " " + response.Message.Text
}

func TestAKeyGoesOnlyToItsOwnEndpoint(t *testing.T) {
	const paired = `{"openai_base_url": "$A", "openai_api_keys": ["user"]}`
	for name, c := range map[string]struct{ user, project, variables, want string }{
		"both exported":                    {"", "", "OPENAI_BASE_URL=$A OPENAI_API_KEY='exported'", "A key=exported"},
		"the file beats the variables":     {paired, "", "OPENAI_BASE_URL=$B OPENAI_API_KEY=exported", "A key=user"},
		"a stray key":                      {`{"openai_base_url": "$A"}`, "", "OPENAI_API_KEY=stray", "A key="},
		"a key exported for elsewhere":     {`{"openai_base_url": "$A"}`, "", "OPENAI_BASE_URL=$B OPENAI_API_KEY=stray", "A key="},
		"a preset's key, another address":  {`{"provider": "groq", "openai_base_url": "$A"}`, "", "GROQ_API_KEY=stray", "A key="},
		"a project redirects":              {paired, `{"openai_base_url": "$B"}`, "", "B key="},
		"a project redirects the exported": {"", `{"openai_base_url": "$B"}`, "OPENAI_BASE_URL=$A OPENAI_API_KEY=exported", "B key="},
		"a project brings both":            {paired, `{"openai_base_url": "$B", "openai_api_keys": ["project"]}`, "", "B key=project"},
		"as pasted":                        {"\ufeff{\r\n\"OpenAI_Base_URL\": \" $A \", \"openai_api_keys\": \" “user” \"}", "", "", "A key=user"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.write(m.user, c.user)
			m.write(m.project, c.project)
			m.export(c.variables)
			if got := m.sent(app.Options{TrustProject: true}); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWhichEndpointAndModelAreChosen(t *testing.T) {
	const groq = `{"provider": "groq", "openai_model": "user", "openai_api": "chat"}`
	for _, c := range []struct {
		user, project, variables string
		flags                    map[string]string
		want                     string
	}{
		{"", "", "", nil, "openai responses gpt-6.1-sol"},
		{"", "", "OPENAI_BASE_URL=$A", nil, "openai chat gpt-6.1-sol"},
		{"", "", "ANTHROPIC_API_KEY=k", nil, "anthropic anthropic claude-sonnet-5-5"},
		{"", "", "GITHUB_TOKEN=k MODEL_API_KEY=k AWS_REGION=eu-west-1", nil, "openai responses gpt-6.1-sol"},
		{"", "", "AWS_BEARER_TOKEN_BEDROCK=k", nil, "bedrock anthropic us.anthropic.claude-sonnet-5-5"},
		{"", "", "AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=eu-west-1", nil,
			"bedrock anthropic eu.anthropic.claude-sonnet-5-5"},
		{"", "", "AZURE_OPENAI_API_KEY=k AZURE_OPENAI_ENDPOINT=mine", nil, "azure responses gpt-6.1-sol"},
		{groq, "", "ANTHROPIC_API_KEY=k", nil, "groq chat user"},
		{groq, `{"openai_model": "project"}`, "", nil, "groq chat project"},
		{groq, `{"openai_model": "project"}`, "AGENT_CODE_MODEL=variable", nil, "groq chat variable"},
		{groq, "", "AGENT_CODE_MODEL=variable", map[string]string{"openai_model": "flag"}, "groq chat flag"},
		{groq, "", "", map[string]string{"provider": "Anthropic"}, "anthropic anthropic claude-sonnet-5-5"},
	} {
		m := newMachine(t)
		m.write(m.user, c.user)
		m.write(m.project, c.project)
		m.export(c.variables)
		target, err := m.load(app.Options{TrustProject: true, Overrides: c.flags}).Settings.Target()
		if got := target.Preset.Name + " " + target.API + " " + target.Model; got != c.want || err != nil {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestAPlainKeyMovesToTheStoreAndStaysWithItsEndpoint(t *testing.T) {
	m := newMachine(t)
	m.write(m.user, `{"openai_base_url": "$A", "openai_api_keys": ["plain-key"], "future": {"x": 1}}`)
	check(t, m.set("openai_model", "m"))
	if saved := m.read(m.user); strings.Contains(saved, "plain-key") || !strings.Contains(saved, `"future"`) {
		t.Errorf("the file is %s", saved)
	}
	contains(t, m.warnings, "future")
	contains(t, m.sent(app.Options{}), "A key=plain-key")

	check(t, m.set("openai_base_url", "$B"))
	if got := m.sent(app.Options{}); got != "B key=" {
		t.Errorf("after the address changed: %s", got)
	}
	contains(t, m.warnings, "so it is not sent to")

	check(t, m.set("openai_api_keys", "new-key"))
	contains(t, m.sent(app.Options{}), "B key=new-key")
	secrets := filepath.Join(filepath.Dir(m.user), "secrets.json")
	contains(t, m.read(secrets), "plain-key")
	check(t, os.Remove(secrets))
	contains(t, m.sent(app.Options{}), "which is not in the secret store")
}

func TestChangesThatMaySurpriseAreNamed(t *testing.T) {
	m := newMachine(t)
	m.export("OPENAI_BASE_URL=$A")
	m.write(m.user, `{"openai_api": "chat", "openai_model": "gpt-4o"}`)
	check(t, m.set("openai_api_keys", "for-a"))
	contains(t, m.warnings, "the key is saved for https://api.openai.com")
	check(t, m.set("provider", "anthropic"))
	contains(t, m.warnings, "openai_api is still chat")
	contains(t, m.warnings, "openai_model is still gpt-4o")
}

func TestBadValuesAreNotSaved(t *testing.T) {
	m := newMachine(t)
	m.write(m.user, "{}")
	for key, text := range map[string]string{
		"provider": "nope", "openai_base_url": "not a url", "permission_mode": "yolo", "permissions.deny": "Bash(rm *)",
		"context_window": "128k", "openai_model": " ", "openai_api_keys": `""`, "cloud_sync": "maybe",
	} {
		if err := m.set(key, text); err == nil || m.read(m.user) != "{}" {
			t.Errorf("%s = %q gave %v, and the file %s", key, text, err, m.read(m.user))
		}
	}
}

func TestAProjectCountsOnlyAsItWasTrusted(t *testing.T) {
	m := newMachine(t)
	m.write(m.user, `{"permissions": {"deny": ["shell(rm *)"]}}`)
	m.write(m.project, `{"permission_mode": "bypass", "permissions": {"deny": []}, "openai_api_keys": ["project-key"]}`)
	expect := func(when, mode string) {
		t.Helper()
		a := m.load(app.Options{})
		s := a.Settings
		if s.PermissionMode != mode || len(s.Permissions.Deny) != 1 || a.Project().Trusted() != (mode != "") {
			t.Errorf("%s: the mode is %s, denying %q, trusted %v", when, s.PermissionMode, s.Permissions.Deny, a.Project().Trusted())
		}
	}
	trust := func() { check(t, m.load(app.Options{}).Project().Trust(t.Context(), m)) }
	expect("at first", "")
	contains(t, m.warnings, string(protocol.CodeUntrusted)+": this folder is not trusted")

	trust()
	if !strings.Contains(m.detail, `permission_mode = "bypass"`) || strings.Contains(m.detail, "project-key") {
		t.Errorf("the person was shown %s", m.detail)
	}
	expect("once trusted", "bypass")

	check(t, m.set("permission_mode", "auto"))
	contains(t, m.read(m.project), `"auto"`)
	expect("after the person's own change", "auto")

	for _, path := range []string{m.project, ".agents/skills/new/skill.py", ".agents/skills/new/part.py"} {
		m.write(path, `{"permission_mode": "plan"}`)
		expect("after "+path+" changed", "")
		trust()
		expect("trusted again", "plan")
	}
	check(t, m.load(app.Options{}).Project().Untrust(t.Context()))
	expect("once withdrawn", "")
}

func TestTheWorkspaceIsNeverTheWholeHome(t *testing.T) {
	m := newMachine(t)
	expect := func(want string) {
		t.Helper()
		here, err := os.Getwd()
		check(t, err)
		here, err = filepath.EvalSymlinks(here)
		check(t, err)
		if got := m.load(app.Options{}).Root; got != filepath.Join(here, want) {
			t.Errorf("in %s the workspace is %s", here, got)
		}
	}
	expect(".")
	m.write("chats/current.json", "[]")
	m.write("workspace/a.txt", "")
	expect("workspace")
	t.Chdir(os.Getenv("HOME"))
	expect("workspace")
}
