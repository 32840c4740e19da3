package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/host/command"
)

// offer keeps the server's list of tools in step with the skills.
type offer struct {
	server  *sdk.Server
	own     []tool.Tool
	skills  *skills.Set
	gate    *permission.Gate
	notify  func(string)
	explain func(error) string

	mu sync.Mutex
	// listed are the tools on offer, and names what the client calls them.
	listed []tool.Tool
	names  []string
}

// update makes the list anew once a call has shown that a skill's tools changed, and the SDK tells the client.
func (o *offer) update() {
	o.mu.Lock()
	defer o.mu.Unlock()
	tools := slices.Concat(o.own, o.skills.Tools())
	if slices.EqualFunc(tools, o.listed, func(a, b tool.Tool) bool {
		return a.Name == b.Name && a.Description == b.Description && bytes.Equal(a.Parameters, b.Parameters)
	}) {
		return
	}
	var names []string
	for _, t := range tools {
		name := t.Name
		for n := 1; slices.Contains(names, name); n++ {
			name = tool.Qualified("skill", t.Name, n)
		}
		names = append(names, name)
		o.add(name, t)
	}
	o.server.RemoveTools(slices.DeleteFunc(o.names, func(name string) bool { return slices.Contains(names, name) })...)
	o.listed, o.names = tools, names
}

func (o *offer) add(name string, t tool.Tool) {
	// That is how the SDK refuses a schema.
	defer func() {
		if refusal := recover(); refusal != nil {
			o.notify(fmt.Sprintf("the tool %s is left out: %v", name, refusal))
		}
	}()
	o.server.AddTool(&sdk.Tool{Name: name, Description: t.Description, InputSchema: t.Parameters}, func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		defer o.update()
		result, err := o.call(ctx, t, request.Params.Arguments)
		if err != nil {
			result = tool.Result{Text: o.explain(err), IsError: true}
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Masked().Text}}, IsError: result.IsError}, nil
	})
}

func (o *offer) call(ctx context.Context, t tool.Tool, arguments json.RawMessage) (tool.Result, error) {
	if len(arguments) == 0 {
		arguments = json.RawMessage("{}")
	}
	// An update may have made a skill manual since its tools were listed.
	if now, isSkills := o.skills.Find(t.Name); isSkills && t.OnDemand {
		t = now
	}
	action, err := t.Prepare(ctx, arguments)
	if err == nil {
		err = tool.CheckMarkers(arguments, action)
	}
	if err == nil {
		err = o.gate.PermitIn(ctx, command.AtLeastAuto, t.Name, action)
	}
	if err != nil {
		return tool.Result{}, err
	}
	return action.Run(ctx)
}
