package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/host/running"
	"github.com/agent-code/agent-code/client/internal/system/ask"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/protocol"
)

// sender is who a request is from.
type sender struct {
	rights protocol.Rights
	// relayed says that the text may be anyone's.
	relayed bool
}

// needShell refuses what starts a program, for a caller who may not.
func (from sender) needShell(what string) error {
	if from.rights.Shell {
		return nil
	}
	return protocol.Errorf(protocol.CodeForbidden, "permission denied: this caller may not run %s", what)
}

// check judges a built-in command, and returns nil or the refusal. A command that it does not name
// is refused when it is relayed, so that a new one cannot be forgotten.
func (from sender) check(ctx context.Context, c *running.Chat, name, args string) error {
	switch name {
	case "mode":
		return from.checkMode(ctx, c, args)
	case "plan":
		return from.checkPlan(ctx, c, args)
	case "approve":
		mode, err := modeToGoIn(c, args)
		if err != nil {
			return err
		}
		return from.confirmLooser(ctx, c, mode)
	case "permissions", "add-dir":
		if args != "" && !from.rights.Local {
			return protocol.Errorf(protocol.CodeForbidden, "permission denied: this caller may not change the rules")
		}
	case "ssh", "open":
		if err := from.needShell("/" + name); err != nil {
			return err
		}
	}
	if !from.relayed {
		return nil
	}
	switch name {
	case "clear", "reset", "new", "history", "cost", "title", "fork", "resume", "stop", "continue", "compact",
		"jobs", "diff", "worktree", "save", "handoff", "model", "skills", "reload", "help", "init", "context":
		return nil
	case "permissions", "add-dir":
		return confirmRuleChange(ctx, c, name, args)
	case "remember":
		_, own := whatToRemember(args)
		need := tool.Need{Access: tool.Edit, Target: c.InstructionsFile(own)}
		return permit(ctx, c, asItIs, "/remember", need)
	case "undo", "redo", "rewind", "apply", "merge", "discard":
		return checkRestoring(c)
	case "ssh":
		return checkLink(ctx, c, args)
	case "open":
		return checkOpen(ctx, c, args)
	}
	return fmt.Errorf("/%s can only be typed, in the terminal UI or the window", name)
}

// confirmRuleChange asks about every change but a new deny rule, which allows nothing.
func confirmRuleChange(ctx context.Context, c *running.Chat, name, args string) error {
	if args == "" || name == "permissions" && strings.HasPrefix(strings.ToLower(args), "deny ") {
		return nil
	}
	question := ask.Question{Text: "Change what the agent may do?", Detail: "/" + name + " " + args}
	if name == "add-dir" {
		question.Flag = "--add-dir FOLDER"
	}
	return ask.Require(ctx, c.Asker, question)
}

// checkRestoring is for the commands that change files, in ways that can be taken back or are asked about.
func checkRestoring(c *running.Chat) error {
	if c.Gate.Policy().Mode == permission.Plan {
		return errors.New("permission denied: this command changes files, which plan mode does not allow")
	}
	return nil
}

func (from sender) checkMode(ctx context.Context, c *running.Chat, name string) error {
	if name == "" {
		return nil
	}
	mode, err := permission.ParseMode(name)
	if err != nil {
		return err
	}
	return from.confirmLooser(ctx, c, mode)
}

func (from sender) checkPlan(ctx context.Context, c *running.Chat, task string) error {
	if task != "" || c.Gate.Policy().Mode != permission.Plan {
		return nil
	}
	return from.confirmLooser(ctx, c, afterPlan(c))
}

// confirmLooser asks before a mode that allows more than the one in force and the one that the agent was started in.
func (from sender) confirmLooser(ctx context.Context, c *running.Chat, mode permission.Mode) error {
	if err := CheckMode(from.rights, protocol.Mode(mode)); err != nil {
		return err
	}
	if !from.relayed || !mode.Exceeds(c.Gate.Policy().Mode) || !mode.Exceeds(c.StartMode()) {
		return nil
	}
	return ask.Require(ctx, c.Asker, ask.Question{
		Text: fmt.Sprintf("Change the permission mode to %s, which allows more?", mode),
		Flag: "--permission-mode " + string(mode),
	})
}

// CheckMode refuses a mode that is looser than a caller's rights allow.
func CheckMode(rights protocol.Rights, mode protocol.Mode) error {
	if permission.Mode(mode).Exceeds(permission.Mode(rights.LoosestMode)) {
		return protocol.Errorf(protocol.CodeForbidden, "permission denied: this caller may not use the mode %s", mode)
	}
	return nil
}

// checkLink asks before the person's keys are offered to a machine that only the text names.
func checkLink(ctx context.Context, c *running.Chat, target string) error {
	if target == "" || target == c.SSH || strings.EqualFold(target, "off") {
		return nil
	}
	return ask.Require(ctx, c.Asker, ask.Question{
		Text: "Sign in to this machine with your SSH keys, and give the agent a shell there?", Detail: target,
		Flag: "--ssh TARGET",
	})
}

// checkOpen asks unless the file is a document, because the system's opener runs programs, outside the sandbox.
func checkOpen(ctx context.Context, c *running.Chat, name string) error {
	path := workspace.Resolve(c.Root, fileNamed(name))
	_, inside := workspace.Within(c.Root, path)
	info, missing := os.Stat(path)
	if name == "" || !inside || missing != nil {
		return nil //nolint:nilerr // The command itself says what is wrong.
	}
	documents := []string{".txt", ".md", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp"}
	isDocument := slices.Contains(documents, strings.ToLower(filepath.Ext(path)))
	if isDocument && info.Mode().IsRegular() && info.Mode()&0o111 == 0 {
		return nil
	}
	return ask.Confirm(ctx, c.Asker, "Open this outside the sandbox? The system's opener may run it.", path)
}

// checkShell judges a line after "!" as it would a command of the model's: by the add-ons' guards, the hooks, and then the gate.
func (from sender) checkShell(ctx context.Context, c *running.Chat, script string) error {
	if err := from.needShell("a shell line"); err != nil || !from.relayed {
		return err
	}
	line := fromRoot(c, script)
	c.Tools.Skills() // The gate learns from this which files are skills'.
	c.Tools.Addons().Import(ctx)
	unchecked, veto := c.Tools.Addons().Check(ctx, "shell", map[string]string{"command": line})
	if veto != nil {
		return veto
	}
	needs := []tool.Need{{Access: tool.Shell, Target: line}}
	arguments, _ := json.Marshal(map[string]string{"command": line}) // It holds only text.
	verdict, veto := c.Tools.ReadHooks(ctx).Check(ctx, "shell", arguments, needs)
	if veto != nil {
		return veto
	}
	return permit(ctx, c, asItIs, "shell", slices.Concat(unchecked, verdict.Needs, needs)...)
}

func asItIs(mode permission.Mode) permission.Mode { return mode }

// checkCode judges a command of a skill or an add-on. The person has installed it to be called by
// name, and from a script there is no other way, so it is judged as in auto mode: deny rules and
// plan mode refuse it, and a skill's asks where the sandbox is lacking.
func (from sender) checkCode(ctx context.Context, c *running.Chat, name string, need func() tool.Need) error {
	if err := from.needShell("/" + name); err != nil || !from.relayed {
		return err
	}
	return permit(ctx, c, AtLeastAuto, "/"+name, need())
}

// AtLeastAuto is the mode for code that the person has called by name: plan mode refuses it, and no other asks.
func AtLeastAuto(mode permission.Mode) permission.Mode {
	if mode == permission.Ask || mode == permission.AcceptEdits || mode == permission.Confined {
		return permission.Auto
	}
	return mode
}

// permit gives the gate's refusal without its advice to the model.
func permit(ctx context.Context, c *running.Chat, adjust func(permission.Mode) permission.Mode, name string, needs ...tool.Need) error {
	err := c.Gate.PermitIn(ctx, adjust, name, tool.Action{Title: name, Needs: needs})
	if refusal, refused := errors.AsType[*permission.RefusalError](err); refused {
		return errors.New(refusal.Why)
	}
	return err
}
