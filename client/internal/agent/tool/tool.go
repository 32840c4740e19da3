// Package tool defines what the agent can call.
//
// A call has two steps so that one gate can judge every tool. Prepare reads the
// arguments and declares what the call would touch, and must change nothing. Only
// when the gate allows all of it does the loop call Run.
package tool

import (
	"context"
	"encoding/json"

	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/protocol"
)

// Tool is a built-in tool, or one that a skill, an add-on or an MCP server provides.
type Tool struct {
	Name        string
	Description string
	// Parameters is a JSON Schema.
	Parameters json.RawMessage
	// OnDemand keeps the schema out of requests until the tool is loaded. Until then the
	// model sees its name and the first sentence of its description.
	OnDemand bool
	// Concurrent says that Prepare does not depend on earlier calls having finished. Such
	// a call runs beside others if it turns out to be read-only.
	Concurrent bool
	// Notes is what the tool's source says about all of its tools. The model gets it once,
	// with the first of them that it loads or calls.
	Notes string
	// Prepare's error is shown to the model as the call's result.
	Prepare func(ctx context.Context, arguments json.RawMessage) (Action, error)
}

// Action is a call that is ready to be judged and run.
type Action struct {
	// Title says in one line what the call acts on: a path, a pattern or a command.
	Title string
	// Check comes before the person is asked, and returns why the call is bound to fail, if it is. The
	// model gets that error unasked, so it must tell nothing that needs permission. Check may be nil.
	Check func(ctx context.Context) error
	// Preview returns what a person should see before approving, such as a diff. It may be nil.
	Preview func() string
	// Needs is empty for a call that touches nothing outside the agent.
	Needs []Need
	// Approved, if set, is told before Run which guarded files the gate has opened to the call.
	Approved func(opens []Need)
	// Recorded says that Run itself records all that it changes, so that the workspace need not be watched for it.
	Recorded bool
	// ChecksMarkers says that Run itself refuses to write a masked value, which CheckMarkers then leaves to it.
	ChecksMarkers bool
	// Run returns soon after ctx ends. Its error is shown to the model as the call's result.
	Run func(ctx context.Context) (Result, error)
}

// Need is one thing that an action asks permission for.
type Need struct {
	Access Access
	Target string
	// Origin says whose code it is, for Code. A remembered answer holds for that origin alone.
	Origin string
	// InSandbox says, for Web, that the server is one that a confined command has started.
	InSandbox bool
}

// Access is a kind of need.
type Access string

// The kinds of need, and what each takes as its target.
const (
	// Read and Edit take an absolute path whose symbolic links are resolved.
	Read Access = "read"
	Edit Access = "edit"
	// Shell takes a command line that starts in the workspace's root.
	Shell Access = "shell"
	// Code runs a skill's code in the active runner. It takes the skill's name.
	Code Access = "code"
	// Instructions loads a skill's instructions, which only a deny rule refuses. It takes the skill's name.
	Instructions Access = "instructions"
	// Agent starts an agent that a person has written, which only a deny rule refuses. It takes the agent's name.
	Agent Access = "agent"
	// Web makes requests to the network. It takes a host name.
	Web Access = "web"
	// PrivateHost takes the HOST:PORT of an address on this machine or its own network.
	PrivateHost Access = "host"
	// Connect takes the HOST:PORT of any other connection that leaves the sandbox.
	Connect Access = "connect"
	// Unsaved lets a command change a file or folder of which undo has no copy. It takes a path as Edit does.
	Unsaved Access = "unsaved"
	// Unconfined takes a command line that is to run outside the sandbox.
	Unconfined Access = "unconfined"
	// Remote takes a command line that is to run on another machine.
	Remote Access = "remote"
	// Addon runs an add-on's code, which nothing confines. It takes the add-on's name.
	Addon Access = "addon"
	// MCP calls a tool of an MCP server. It takes the server's name.
	MCP Access = "mcp"
	// Confirm is a call that its own tool wants approved each time, which no rule can waive.
	Confirm Access = "confirm"
	// Unchecked is a call that a guard has failed to judge. It is asked about in every mode, and
	// takes the fault in words that complete "it ...".
	Unchecked Access = "unchecked"
)

// Result is what the model gets back.
type Result struct {
	Text    string
	Images  []model.Image
	IsError bool
	// Load names on-demand tools whose descriptions and schemas the model gets with the result.
	Load []string
	// Diffs show the person what the call has changed. The tool masks them, and the model never gets them.
	Diffs []protocol.FileDiff
	// Lasting, if set, names Text as instructions that outlast a compaction, until others of that name come.
	Lasting string
	// Verbatim says that the gate has judged Text by its content, so that it is not masked.
	Verbatim bool
}

// Text is the result of a call that went well.
func Text(text string) Result { return Result{Text: text} }
