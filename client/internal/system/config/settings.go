package config

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Settings is agent_config.json. Each field's tags are its whole description: "help" is
// shown to people, "choices" lists the legal values, and "secret" keeps it out of output.
// One that is "personal" counts only in the person's own file.
type Settings struct {
	Provider            string   `json:"provider" help:"the model provider's preset"`
	BaseURL             string   `json:"openai_base_url" help:"the endpoint's URL, whatever the provider"`
	Model               string   `json:"openai_model" help:"the model's id"`
	APIKeys             []string `json:"openai_api_keys" secret:"true" help:"API keys, used in turn"`
	API                 string   `json:"openai_api" choices:"chat,responses,anthropic" help:"the endpoint's protocol"`
	ReasoningEffort     string   `json:"reasoning_effort" choices:"none,minimal,low,medium,high,xhigh,max" help:"how long the model may think"`
	MaxOutputTokens     int      `json:"max_output_tokens" help:"the most tokens of one answer"`
	ContextWindow       int      `json:"context_window" help:"the model's context in tokens, if it is not recognised"`
	StallTimeoutSeconds int      `json:"stall_timeout_seconds" help:"how long the endpoint may stay silent"`

	DailyCostLimit float64                    `json:"daily_cost_limit" help:"the most US dollars that all of a day's tasks may cost"`
	Prices         map[string]json.RawMessage `json:"prices" personal:"true" help:"US dollars for a million tokens, by model"`

	Registry          string   `json:"registry" help:"the registry's URL"`
	CloudSync         bool     `json:"cloud_sync" help:"whether chats and skills sync through the registry"`
	SecretStore       string   `json:"secret_store" choices:"keyring,file" help:"where new secrets are saved"`
	DisabledSkills    []string `json:"disabled_skills" help:"skills that the agent does not see, by folder name"`
	Agents            []string `json:"agents" help:"other agents that installed skills are linked to"`
	AllowedPublishers []string `json:"allowed_publishers" help:"if not empty, the only publishers whose skills are installed"`
	Python            string   `json:"python" help:"the Python that runs skills"`

	CAFile string `json:"ca_file" personal:"true" help:"a file of certificate authorities to trust besides the system's"`

	Interface      string      `json:"interface" choices:"auto,tui,gui" help:"what agent-code opens"`
	Workspace      string      `json:"workspace" help:"the folder to work in, instead of the current one"`
	PermissionMode string      `json:"permission_mode" choices:"plan,ask,accept-edits,confined,auto,bypass" help:"what the agent may do unasked; if not set, confined, but ask for -p and the SDK"`
	Permissions    Permissions `json:"permissions"`
	Sandbox        Sandbox     `json:"sandbox"`
	Browser        Browser     `json:"browser"`
	WebSearch      WebSearch   `json:"web_search"`

	Hooks map[string]json.RawMessage `json:"hooks" help:"commands that run around calls and tasks, by event"`

	Profiles map[string]json.RawMessage `json:"profiles" personal:"true" help:"sets of provider, model and limits"`

	MCPServers      map[string]json.RawMessage `json:"mcp_servers" secret:"true" help:"MCP servers, by name"`
	DisabledServers []string                   `json:"disabled_mcp_servers" help:"MCP servers that are switched off"`
	SkillSettings   map[string]json.RawMessage `json:"skill_settings" secret:"true" help:"each skill's own settings, by its folder's name"`
	Email           Email                      `json:"email_api"`
}

// Permissions are rules such as "shell(git commit *)".
type Permissions struct {
	Allow []string `json:"allow" help:"rules for what needs no approval"`
	Deny  []string `json:"deny" help:"rules for what is refused in every mode"`
}

// Sandbox says where commands run.
type Sandbox struct {
	Kind    string   `json:"kind" choices:"auto,bubblewrap,landlock,seatbelt,podman,none" help:"what confines commands"`
	Network Network  `json:"network" choices:"filtered,true,false" help:"what network confined commands can reach"`
	Image   string   `json:"image" help:"the Podman sandbox's image"`
	Runtime string   `json:"runtime" help:"the Podman sandbox's OCI runtime, such as runsc"`
	Env     []string `json:"env" help:"variables that commands and skills may see although they look secret"`
}

// Browser sets up the agent's browser.
type Browser struct {
	Path       string   `json:"path" help:"the browser's program"`
	AllowHosts []string `json:"allow_hosts" help:"private addresses that web tools may reach, as HOST:PORT"`
}

// WebSearch sets up the web_search tool, which is offered only with a provider.
type WebSearch struct {
	Provider string `json:"provider" choices:"searxng,brave" help:"the search service"`
	URL      string `json:"url" help:"the SearXNG instance"`
	APIKey   string `json:"api_key" secret:"true" help:"the key for Brave"`
}

// Email is the sending service of the temp_mail skill.
type Email struct {
	Provider  string `json:"provider" help:"the service that sends mail"`
	APIKey    string `json:"api_key" secret:"true" help:"its API key"`
	APISecret string `json:"api_secret" secret:"true" help:"its API secret"`
	FromAddr  string `json:"from_addr" help:"the sender's address"`
	FromName  string `json:"from_name" help:"the sender's name"`
}

func defaults() Settings {
	return Settings{
		SecretStore: "keyring", Python: "python3", Interface: "auto",
		Sandbox: Sandbox{Kind: "auto", Network: NetworkFiltered},
	}
}

// Field describes one setting. The key of a nested one has a dot, as in "sandbox.kind".
type Field struct {
	Key     string
	Help    string
	Choices []string
	Secret  bool
	Kind    reflect.Kind
	index   []int
	// Personal says that a project's file cannot set it.
	Personal bool
}

// Fields lists every setting.
func Fields() []Field { return fieldsOf(reflect.TypeFor[Settings](), "", nil) }

func fieldsOf(t reflect.Type, prefix string, parent []int) (fields []Field) {
	for member := range t.Fields() {
		key, index := prefix+member.Tag.Get("json"), append(parent[:len(parent):len(parent)], member.Index...)
		if member.Type.Kind() == reflect.Struct {
			fields = append(fields, fieldsOf(member.Type, key+".", index)...)
			continue
		}
		fields = append(fields, Field{
			Key: key, Help: member.Tag.Get("help"), Secret: member.Tag.Get("secret") != "", Kind: member.Type.Kind(), index: index,
			Choices: strings.FieldsFunc(member.Tag.Get("choices"), func(r rune) bool { return r == ',' }),

			Personal: member.Tag.Get("personal") != "",
		})
	}
	return fields
}

// FindField looks a key up in any letter case.
func FindField(key string) (Field, bool) {
	for _, field := range Fields() {
		if strings.EqualFold(field.Key, key) {
			return field, true
		}
	}
	return Field{}, false
}

// Get returns the field's value in s.
func (f Field) Get(s *Settings) any { return f.in(s).Interface() }

func (f Field) in(s *Settings) reflect.Value { return reflect.ValueOf(s).Elem().FieldByIndex(f.index) }
