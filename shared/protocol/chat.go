package protocol

import "time"

// Opening says which chat to open. With neither Chat nor Continue it is a new one. A chat that has a
// worktree always opens in it.
type Opening struct {
	// Chat is "CHAT" or "CHAT@BRANCH". The start of an id is enough.
	Chat string `json:"chat,omitempty"`
	// Continue opens the workspace's latest chat.
	Continue bool `json:"continue,omitempty"`
	// Join takes a chat as it is. One that is open stays unchanged. Any other opens in its own
	// folder and with the options that it last had, which these can only make stricter.
	//
	// Without Join, a chat opens with these options alone. If it is at work or watched it keeps
	// its own, takes the mode and the model, and is refused if it lacks one of the limits.
	Join bool `json:"join,omitempty"`
	// IfNew lets a Chat that is not stored start anew under that id, which must be whole. A chat is
	// stored with its first message, so this keeps the id of an empty one when the host has ended.
	IfNew bool `json:"if_new,omitempty"`
	// Like is an open chat whose mode and model a new one starts with.
	Like string `json:"like,omitempty"`
	// Worktree gives the chat a git branch and a checkout of its own.
	Worktree bool `json:"worktree,omitempty"`
	Options
}

// Options is what a chat runs with. An empty field leaves the choice to the settings.
type Options struct {
	// Dir is the caller's current folder, from which the settings choose the workspace. Workspace
	// names it outright. One of the two must be absolute, unless the chat has a folder of its own.
	Dir       string `json:"dir,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Env is the environment, as from os.Environ. It is never stored. Without it the chat has the host's.
	Env []string `json:"env,omitempty"`

	Mode     Mode   `json:"mode,omitempty"`
	Model    string `json:"model,omitempty"`
	Provider string `json:"provider,omitempty"`
	// Profile names an entry of the setting profiles. It decides the provider, model and limits that are empty here.
	Profile string `json:"profile,omitempty"`
	// DefaultMode holds where neither Mode nor the settings name one. It is [ModeAsk] if empty, and never [ModePlan].
	DefaultMode Mode `json:"default_mode,omitempty"`
	// Allow and Deny add to the settings' permission rules.
	Allow []string `json:"allow,omitempty"`
	Deny  []string `json:"deny,omitempty"`
	// Folders are worked in as the workspace is. Each is a full path without links.
	Folders []string `json:"folders,omitempty"`
	// Core leaves out all but the built-in tools.
	Core bool `json:"core,omitempty"`
	// MaxTurns, MaxTokens and MaxCost limit each task.
	MaxTurns  int   `json:"max_turns,omitempty"`
	MaxTokens int   `json:"max_tokens,omitempty"`
	MaxCost   Money `json:"max_cost,omitempty"`

	// TrustProject uses the folder's own settings and code, for as long as the chat is open.
	TrustProject bool `json:"trust_project,omitempty"`
	// CAFile is the full path of certificate authorities to trust besides the system's. It is never stored.
	CAFile string `json:"ca_file,omitempty"`
	// SSH is a machine on which the agent gets a shell.
	SSH string `json:"ssh,omitempty"`
	// Servers are MCP servers besides those of the settings, by name. They are never stored.
	Servers map[string]Server `json:"servers,omitempty"`
}

// Release empties the option that overrides a setting, if one does.
func (o *Options) Release(setting string) {
	switch setting {
	case "permission_mode":
		o.Mode = ""
	case "openai_model":
		o.Model = ""
	case "provider":
		o.Provider = ""
	}
}

// Server is an MCP server: a program to start, or an address.
type Server struct {
	// Type is "stdio", "http" or "sse". If it is empty, Command or URL tells.
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
}

// Change is what Configure changes.
type Change struct {
	// Mode holds from the next tool call, and for a question that is open. Model holds from the next
	// request to the model.
	Mode  Mode   `json:"mode,omitempty"`
	Model string `json:"model,omitempty"`
	// Release names settings, such as "openai_model", that the files decide again.
	Release []string `json:"release,omitempty"`
	// Reload reads the settings, skills and instructions again. Restart also takes up what a chat
	// holds fixed, such as its sandbox and the project's trust. Both wait for the running request.
	Reload  bool `json:"reload,omitempty"`
	Restart bool `json:"restart,omitempty"`
}

// Status is how an open chat stands.
type Status struct {
	Chat  string `json:"chat_id"`
	Title string `json:"title"`
	// Workspace is the chat's folder, and Dir the one below it where shell lines start.
	Workspace string    `json:"workspace"`
	Dir       string    `json:"dir,omitempty"`
	Worktree  *Worktree `json:"worktree,omitempty"`
	// Model is empty until one is set up. Provider is empty where the settings choose it.
	Model    string `json:"model"`
	Provider string `json:"provider,omitempty"`
	Mode     Mode   `json:"mode"`
	// AfterPlan is the mode that leaving plan mode returns to.
	AfterPlan Mode `json:"after_plan"`
	// Sandbox is what confines commands: "bubblewrap", "landlock", "seatbelt", "podman" or "none". It is empty
	// until that is known. SandboxNetwork is what they really have: "filtered", "open" or "none".
	Sandbox        string `json:"sandbox,omitempty"`
	SandboxNetwork string `json:"sandbox_network,omitempty"`
	// SandboxAsks says why the mode cannot count on the sandbox, and so asks about commands.
	// SandboxError says why the sandbox cannot start, so that no command runs.
	SandboxAsks  string `json:"sandbox_asks,omitempty"`
	SandboxError string `json:"sandbox_error,omitempty"`
	// Used and Window count the tokens of the model's context.
	Used   int `json:"used_tokens"`
	Window int `json:"window_tokens"`
	// Usage is what the chat has used so far, on this branch.
	Usage Usage `json:"usage,omitzero"`
	// Linked is the machine of the SSH link.
	Linked string `json:"linked,omitempty"`
	// Resumable says that the last task was cut short, and can be continued.
	Resumable bool `json:"resumable,omitempty"`
	// RunningJobs counts the background jobs that run.
	RunningJobs int `json:"running_jobs,omitempty"`
}

// Worktree is a checkout that was made for one chat.
type Worktree struct {
	Branch string `json:"branch"`
	// Origin is the workspace that it merges into.
	Origin string `json:"origin"`
}

// State is how a chat's work stands.
type State string

// The states. A chat is Waiting for the answer to a question.
const (
	Running State = "running"
	Waiting State = "waiting"
	Done    State = "done"
	Failed  State = "failed"
	Stopped State = "stopped"
)

// Busy reports whether work is under way.
func (s State) Busy() bool { return s == Running || s == Waiting }

// Summary is a chat as a list shows it.
type Summary struct {
	Chat      string `json:"chat_id"`
	Title     string `json:"title"`
	Workspace string `json:"workspace"`
	// Project is the main checkout of the workspace's repository, or else the workspace.
	Project string `json:"project"`
	// Worktree is the branch of the worktree that the workspace is in, if one was made for a chat.
	Worktree string    `json:"worktree,omitempty"`
	State    State     `json:"state"`
	Updated  time.Time `json:"updated"`
	// Mode is set for a chat that is open, and Asks is the text of its open question.
	Mode Mode   `json:"mode,omitempty"`
	Asks string `json:"asks,omitempty"`
	// RunningJobs counts its background jobs that run.
	RunningJobs int `json:"running_jobs,omitempty"`
	// Result is how its last task ended, if List was asked for this chat alone and that is known. After
	// a task that is done, a later shell line or command of a skill or an add-on takes its place.
	Result *Result `json:"result,omitempty"`
}

// IsOpen reports whether the host has the chat open, so that it can be watched.
func (s Summary) IsOpen() bool { return s.Mode != "" }

// Overview is what a watcher of the list gets, whenever any of it has changed.
type Overview struct {
	// Chats has those that are at work, and the latest others.
	Chats []Summary `json:"chats"`
	Sync  Sync      `json:"sync"`
	// Pulling is set while an Open waits for newer messages from other machines.
	Pulling *Progress `json:"pulling,omitempty"`
	// Revision moves when stored chats have been added, changed or removed.
	Revision uint64 `json:"revision"`
}

// Sync is how the sync of chats stands. It is the zero value until that is known.
type Sync struct {
	// Phase is the state that `agent-code sync status --json` prints, and Text words it.
	Phase string `json:"phase,omitempty"`
	Text  string `json:"text,omitempty"`
	// Error explains a phase in which sync does not work, and Code leads to the remedy.
	Error string `json:"error,omitempty"`
	Code  Code   `json:"code,omitempty"`
}

// Command is a slash command that a chat takes.
type Command struct {
	Name string `json:"name"`
	Args string `json:"args,omitempty"`
	Help string `json:"help"`
	// Task reports that it hands its arguments to the model, as a message does.
	Task bool `json:"task,omitempty"`
	// Aliases are whole lines that stand for it.
	Aliases []string `json:"aliases,omitempty"`
}

// Completion is what may take the place of the word that is being typed.
type Completion struct {
	Text string `json:"text"`
	Note string `json:"note"`
}
