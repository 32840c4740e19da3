// Package web provides web_fetch and web_search, and what the browser has in common with
// them: which URLs a model may name, Markdown from HTML, and paging.
//
// Permission comes in two steps. Prepare declares the host by name, with no look-up, since a
// look-up already tells the name's owner something. Only Run learns that it is private, and asks.
package web

import (
	"context"
	"embed"
	"time"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/egress"
)

//go:embed *.json
var specs embed.FS

const defaultTimeout = 30 * time.Second

// Options configures the tools.
type Options struct {
	Guard *egress.Guard
	// Root is the resolved workspace, outside which no file URL leads.
	Root string
	// Approve asks about a private HOST:PORT that the model named. If it is nil, the answer is no.
	Approve func(ctx context.Context, hostport string) error
	// Allows reports whether a host needs no question. It may be nil.
	Allows func(host string) bool
	Search Search
	// Timeout limits a request, from dialling to its last byte. Zero is 30 s.
	Timeout time.Duration
}

// Tools returns web_fetch, and web_search if a provider is set.
func Tools(o Options) []tool.Tool {
	if o.Timeout == 0 {
		o.Timeout = defaultTimeout
	}
	tools := []tool.Tool{tool.Define(specs, "web_fetch", (&fetcher{options: o}).prepare)}
	if o.Search.Provider != "" {
		tools = append(tools, tool.Define(specs, "web_search", searcher{o}.prepare))
	}
	return tools
}
