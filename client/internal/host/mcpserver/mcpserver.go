// Package mcpserver offers the installed skills and the store's search to another agent, over MCP.
//
// That agent asks its own person before a call, so nothing is asked here. The sandbox and
// the deny rules hold all the same, and a tool that wants each call confirmed is refused.
package mcpserver

import (
	"context"
	"fmt"
	"io"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/errgroup"

	"github.com/agent-code/agent-code/client/internal/agent/tool/skills"
	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/host/command"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/shared/protocol"
)

// importPatience is below the time that clients give a server to start.
const importPatience = 8 * time.Second

// Serve answers on in and out until in ends. explain words the failure of a call, with its remedy.
func Serve(
	ctx context.Context, a *app.App, version string, in io.ReadCloser, out io.WriteCloser, explain func(error) string,
) error {
	if err := a.PrepareWorkspace(ctx, false); err != nil {
		return err
	}
	chats, err := a.Chats(ctx)
	if err != nil {
		return err
	}
	// The chat only lends its gate and its skills. Nothing is said in it, so it is never stored.
	c, err := running.New(ctx, a, chats.Start(), running.Options{Asker: beforehand{a.Asker}, Emit: func(e protocol.Event) {
		if e.Text != "" {
			a.Warn(e.Code, e.Text)
		}
	}})
	if err != nil {
		return err
	}
	defer c.Close()
	// What confined keeps from a skill, it keeps from one that another agent calls too.
	if mode := c.Gate.Policy().Mode; !mode.KeepsFiles() {
		c.SetMode(command.AtLeastAuto(mode))
	}

	set := c.Tools.Skills()
	importAll(ctx, set, c.Notify)
	server := sdk.NewServer(&sdk.Implementation{Name: "agent-code", Version: version}, &sdk.ServerOptions{
		Instructions: "Skills are instructions for particular tasks. When one of these fits, load it with load_skill first:\n" + set.Prompt(),
	})
	(&offer{server: server, own: ownTools(a, set), skills: set, gate: c.Gate, notify: c.Notify, explain: explain}).update()
	if err := server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out}); err != nil {
		return fmt.Errorf("read MCP messages from standard input: %w", err)
	}
	return nil
}

// beforehand refuses every question that the command line has not answered already.
type beforehand struct{ asker ask.Asker }

func (b beforehand) Ask(ctx context.Context, q ask.Question) (ask.Answer, error) {
	if q.Flag != ask.YesFlag {
		return ask.NoOne{}.Ask(ctx, q)
	}
	return b.asker.Ask(ctx, q)
}

// importAll finds out the tools of the skills that have not run before, since a client wants every schema at once.
func importAll(ctx context.Context, set *skills.Set, notify func(string)) {
	ctx, cancel := context.WithTimeoutCause(ctx, importPatience, fmt.Errorf("it was not imported within %v", importPatience))
	defer cancel()
	var imports errgroup.Group
	imports.SetLimit(4)
	for _, found := range set.Unimported() {
		if set.Withheld(found) != nil {
			continue
		}
		imports.Go(func() error {
			if err := set.Import(ctx, found); err != nil {
				notify(err.Error())
			}
			return nil
		})
	}
	_ = imports.Wait()
}
