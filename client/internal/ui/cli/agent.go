package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/client/internal/ui/page"
	"github.com/agent-code/agent-code/client/internal/ui/terminal"
	"github.com/agent-code/agent-code/shared/protocol"
)

const (
	maxPipedSize = 10 << 20
	// noInput is the input format of a command that leaves standard input alone.
	noInput     = "none"
	profileHelp = "use the provider, model and limits that are saved under this `name`"
)

// chatFlags are those of every command that opens a chat.
type chatFlags struct {
	// Options has the rules and the limits.
	protocol.Options
	model, provider, mode string
	// latest, resume, join and worktree say which chat to open, as in a protocol.Opening.
	latest         bool
	resume         string
	join, worktree bool
}

type agentFlags struct {
	chatFlags
	print                     bool
	outputFormat, inputFormat string
	images                    []string
}

func (c *cli) agentCommand() *cobra.Command {
	var f agentFlags
	command := &cobra.Command{
		Use: "agent-code [-p PROMPT]", Short: "A local-first coding agent, and the client of a registry of signed skills", Args: cobra.ArbitraryArgs,
	}
	command.Example = `  agent-code
  agent-code -p "Explain this repository"
  git diff | agent-code -p "Review this change"
  agent-code --continue --permission-mode accept-edits -p "Now fix what you found"
  agent-code manage search pdf`
	command.RunE = func(command *cobra.Command, args []string) error {
		if !f.print && f.inputFormat == "text" {
			if len(args) == 0 && f.images == nil && f.outputFormat == "text" && c.attended() {
				return c.interact(command.Context(), "", f.chatFlags, page.Chat)
			}
			return withoutPrompt(command, args)
		}
		if err := f.check(); err != nil {
			return err
		}
		if flag := flagForPrompt(os.Args[1:]); flag != "" && len(args) == 0 {
			return usagef("%s stands where the prompt belongs; if you mean the flag, put it before -p", flag)
		}
		return c.runPrint(command.Context(), f, args)
	}
	flags := command.Flags()
	flags.BoolVarP(&f.print, "print", "p", false, "run PROMPT as one task; piped input is added to it")
	flags.StringVar(&f.outputFormat, "output-format", "text", "text, json or stream-json")
	flags.StringVar(&f.inputFormat, "input-format", "text", "text, or stream-json to drive a whole conversation")
	flags.StringArrayVar(&f.images, "image", nil, "show the model this image `file`")
	f.add(command)
	return command
}

func (f *chatFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVarP(&f.latest, "continue", "c", false, "go on with this folder's latest chat")
	flags.StringVarP(&f.resume, "resume", "r", "", "go on with this `chat`")
	flags.StringVar(&f.model, "model", "", "the model's `id`")
	flags.StringVar(&f.provider, "provider", "", "the provider's `name`")
	flags.StringVar(&f.Profile, "profile", "", profileHelp)
	flags.StringVar(&f.mode, "permission-mode", "",
		"plan, ask, accept-edits, confined, auto or bypass; if none is set, confined, but ask with -p")
	flags.StringArrayVar(&f.Allow, "allow", nil, "allow what this `rule` matches, such as 'shell(go test *)'")
	flags.StringArrayVar(&f.Deny, "deny", nil, "refuse what this `rule` matches, in every mode")
	flags.StringArrayVar(&f.Folders, "add-dir", nil, "work in this `folder` too, as in the workspace")
	flags.IntVar(&f.MaxTurns, "max-turns", 0, "stop a task after this many answers of the model")
	flags.IntVar(&f.MaxTokens, "max-tokens-total", 0, "stop a task after this many tokens")
	flags.Var(moneyFlag{&f.MaxCost}, "max-cost", "stop a task once it has cost this `amount` of US dollars")
	flags.StringVar(&f.SSH, "ssh", "", "give the agent a shell on this `target`, such as user@host")
	flags.BoolVar(&f.Core, "core", false, "use the built-in tools only")
	flags.BoolVar(&f.worktree, "worktree", false, "work on a git branch and in a checkout of the chat's own")
	command.MarkFlagsMutuallyExclusive("continue", "resume")
}

func (f *chatFlags) overrides() map[string]string {
	return map[string]string{"openai_model": f.model, "provider": f.provider, "permission_mode": f.mode}
}

// opening is the chat that the flags ask for, in this folder and with this environment. begin comes first.
func (c *cli) opening(f chatFlags) protocol.Opening {
	o := f.Options
	o.Mode, o.Model, o.Provider = protocol.Mode(strings.ToLower(f.mode)), f.model, f.provider
	o.Dir, o.Env, o.TrustProject = workspace.Resolve(c.options.Dir, "."), c.options.Env.List(), c.options.TrustProject
	if c.options.Workspace != "" {
		o.Workspace = workspace.Resolve(o.Dir, c.options.Workspace)
	}
	o.CAFile, o.DefaultMode = c.options.CAFile, protocol.ModeConfined
	o.Folders = nil
	for _, folder := range f.Folders {
		o.Folders = append(o.Folders, workspace.Resolve(o.Dir, folder))
	}
	return protocol.Opening{Chat: f.resume, Continue: f.latest, Join: f.join, Worktree: f.worktree, Options: o}
}

// shieldPrompt moves the words after -p behind "--", so that a prompt may be a command's
// name or start with a dash. It is a switch, so that flags may stand between it and the prompt.
func shieldPrompt(args []string) []string {
	start := slices.IndexFunc(args, func(arg string) bool { return arg == "-p" || arg == "--print" || arg == "--" }) + 1
	if start == 0 || slices.Contains(args, "--") || !strings.HasPrefix(args[0], "-") {
		return args
	}
	end := start
	for ; end < len(args); end++ {
		if name, _, _ := strings.Cut(args[end], "="); strings.HasPrefix(name, "-") && !strings.ContainsAny(name, " \t\n") {
			break
		}
	}
	return slices.Concat(args[:start], args[end:], []string{"--"}, args[start:end])
}

// flagForPrompt returns the word after -p if it is a whole flag that may let the task do more.
// In `cat body | agent-code -p "$TITLE"` that word may be anyone's, such as --permission-mode=bypass.
func flagForPrompt(args []string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "-p" || arg == "--print" }) + 1
	if at == 0 || at == len(args) {
		return ""
	}
	name, _, hasValue := strings.Cut(args[at], "=")
	harmless := strings.Fields("--json --core --output-format --max-turns --max-tokens-total --max-cost --deny --continue -c")
	// A flag that takes the next word for its value is not one word of a stranger's.
	takesNext := !hasValue && at+1 < len(args) && !strings.HasPrefix(args[at+1], "-")
	if name == "--" || slices.Contains(harmless, name) || takesNext {
		return ""
	}
	return name
}

func withoutPrompt(command *cobra.Command, args []string) error {
	if len(args) == 0 && command.Flags().NFlag() == 0 {
		return command.Help()
	}
	if len(args) == 0 {
		return usagef("give the agent a task with -p PROMPT")
	}
	command.SuggestionsMinimumDistance = 2
	if similar := command.SuggestionsFor(args[0]); len(similar) > 0 {
		return usagef("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
	}
	return usagef("unknown command %q; to give the agent a task, use -p PROMPT", args[0])
}

func (f *agentFlags) check() error {
	switch {
	case !slices.Contains([]string{"text", "json", "stream-json"}, f.outputFormat):
		return usagef("--output-format is text, json or stream-json, not %q", f.outputFormat)
	case f.inputFormat == "stream-json":
		// Questions could not be told from answers in any other.
		f.outputFormat = "stream-json"
	case f.inputFormat != "text":
		return usagef("--input-format is text or stream-json, not %q", f.inputFormat)
	}
	return f.chatFlags.check()
}

func (f *chatFlags) check() (err error) {
	if f.MaxTurns < 0 || f.MaxTokens < 0 {
		return usagef("--max-turns and --max-tokens-total cannot be negative")
	}
	_, badAllow := permission.ParseAllow(f.Allow...)
	_, badDeny := permission.ParseDeny("", f.Deny...)
	if f.mode != "" {
		_, err = permission.ParseMode(f.mode)
	}
	return errors.Join(badAllow, badDeny, err)
}

// firstPrompt is the task that the command line and piped input give.
func (c *cli) firstPrompt(ctx context.Context, f agentFlags, args []string) (input prompt, err error) {
	input.text = strings.Join(args, " ")
	for _, path := range f.images {
		image, err := model.ReadImage(path)
		if err != nil {
			return input, fmt.Errorf("--image: %w", err)
		}
		input.images = append(input.images, image)
	}
	if f.inputFormat != "text" {
		return input, nil
	}
	piped, err := c.piped(ctx)
	if err != nil {
		return input, err
	}
	// Piped text may come from anywhere, so it never becomes a command or part of a shell line.
	input.literal = piped != "" && !strings.HasPrefix(input.text, "/")
	if input.text = strings.TrimSpace(input.text + "\n\n" + piped); input.text == "" {
		return input, usagef("the prompt is empty; write it after -p, or pipe it in")
	}
	return input, nil
}

func (c *cli) piped(ctx context.Context) (string, error) {
	if info, err := c.In.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return "", nil // A closed standard input pipes nothing.
	}
	hint := time.AfterFunc(3*time.Second, func() { c.Notef("Waiting for standard input to end. If nothing is piped in, add </dev/null.") })
	defer hint.Stop()
	return terminal.Await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(c.Text(), maxPipedSize+1))
		if len(data) > maxPipedSize {
			return "", fmt.Errorf("more than %d MiB is piped in; save it to a file and name that in the prompt", maxPipedSize>>20)
		}
		return strings.TrimSpace(strings.ToValidUTF8(string(data), "\uFFFD")), err
	})
}
