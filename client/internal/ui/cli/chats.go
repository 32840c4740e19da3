package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/app"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/host/worktree"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/shared/skill"
)

const minutes = "2006-01-02 15:04"

func (c *cli) chatsCommand() *cobra.Command {
	return group("chats", "List, search, import, export and delete chats",
		c.command("list", "List the chats, newest first", cobra.NoArgs, c.listChats),
		c.command("search QUERY", "Find chats by their words", cobra.MinimumNArgs(1), c.searchChats),
		c.command("show CHAT[@BRANCH]", "Print a chat, and list its branches", cobra.ExactArgs(1), c.showChat),
		passedOn(c.withChats("fork CHAT[@BRANCH]", "Copy a chat, and print the copy's id", cobra.ExactArgs(1), c.forkChat)),
		c.exportCommand(),
		passedOn(c.importChatsCommand()),
		passedOn(c.withChats("delete CHAT", "Delete a chat", cobra.ExactArgs(1), c.deleteChat)),
		c.inChat("handoff", "Add the workspace's unpushed work to a chat, for another machine"),
		c.inChat("apply", "Apply the work that was handed over in a chat"),
	)
}

func (c *cli) withChats(use, short string, args cobra.PositionalArgs, do func(context.Context, *chat.Store, []string) error) *cobra.Command {
	return c.command(use, short, args, func(ctx context.Context, a *app.App, args []string) error {
		store, err := a.Chats(ctx)
		if err != nil {
			return err
		}
		return do(ctx, store, args)
	})
}

// inChat runs the slash command of the same name.
func (c *cli) inChat(name, short string) *cobra.Command {
	return c.bare(name+" CHAT[@BRANCH]", short, cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		flags := agentFlags{chatFlags: chatFlags{resume: args[0]}, outputFormat: "text", inputFormat: noInput}
		return c.runPrint(ctx, flags, []string{"/" + name})
	})
}

func chatRow(a *app.App, s chat.Summary) []string {
	return []string{s.ID, s.Updated.Local().Format(minutes), s.Title, s.Place(a.Settings.Paths.Home)}
}

func (c *cli) listChats(ctx context.Context, a *app.App, _ []string) error {
	store, err := a.Chats(ctx)
	if err != nil {
		return err
	}
	all, err := store.List(ctx)
	if err != nil {
		return err
	}
	return list(c, all, "There are no chats yet.", func(s chat.Summary) []string { return chatRow(a, s) })
}

func (c *cli) searchChats(ctx context.Context, a *app.App, args []string) error {
	store, err := a.Chats(ctx)
	if err != nil {
		return err
	}
	found, err := store.Search(ctx, strings.Join(args, " "))
	if err != nil {
		return err
	}
	return list(c, found, "No chat has all of those words in one message.", func(m chat.Match) []string {
		return append(chatRow(a, m.Summary), skill.Shorten(m.Excerpt, 120))
	})
}

func loadChat(ctx context.Context, a *app.App, ref string) (tree chat.Tree, path []chat.Event, err error) {
	store, err := a.Chats(ctx)
	if err != nil {
		return tree, nil, err
	}
	id, branch := chat.SplitRef(ref)
	if tree, err = store.Load(ctx, id); err == nil {
		path, err = tree.Path(branch)
	}
	return tree, path, err
}

func (c *cli) showChat(ctx context.Context, a *app.App, args []string) error {
	tree, path, err := loadChat(ctx, a, args[0])
	if err != nil {
		return err
	}
	branches := tree.Branches()
	shown := struct {
		chat.Export
		Branches []chat.BranchSummary `json:"branches"`
	}{chat.Tree{Summary: tree.Summary, Events: path}.Export(), branches}
	return c.report(shown, func() {
		c.Print(chat.Markdown(tree.Title, path))
		if len(branches) > 1 {
			c.Printf("\n## Branches\n\nShow or resume one by this name:\n\n")
			for _, branch := range branches {
				c.Printf("- %s  %s  %s", branch.Ref, branch.Updated.Local().Format(minutes), branch.LastRequest)
			}
		}
	})
}

func (c *cli) forkChat(ctx context.Context, store *chat.Store, args []string) error {
	branch, err := store.Resume(ctx, args[0])
	if err == nil {
		branch, err = branch.Fork(ctx)
	}
	if err != nil {
		return err
	}
	forked, err := store.Find(ctx, branch.ID())
	if err != nil {
		return err
	}
	return c.report(forked, func() { c.Printf("%s", forked.ID) })
}

func (c *cli) deleteChat(ctx context.Context, store *chat.Store, args []string) error {
	found, err := store.Find(ctx, args[0])
	if err != nil {
		return err
	}
	if err := c.checkDeletable(ctx, found); err != nil {
		return err
	}
	if err := ask.Confirm(ctx, c, fmt.Sprintf("Delete the chat %q for good, on every machine that it syncs to?", found.Title), ""); err != nil {
		return err
	}
	if err := store.Delete(ctx, found.ID); err != nil {
		return err
	}
	return c.report(found, func() { c.Printf("Deleted %s.", found.ID) })
}

// checkDeletable refuses a chat whose task would bring it back, or whose worktree would be left behind.
func (c *cli) checkDeletable(ctx context.Context, found chat.Summary) error {
	if err := c.checkNotAtWork(ctx, found.ID); err != nil {
		return err
	}
	paths, err := config.DefaultPaths(c.options.Env)
	if err != nil {
		return err
	}
	return worktree.Store{DataDir: paths.Data}.CheckDeletable(found.ID, found.Workspace)
}
