package running

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent"
	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/system/words"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

const maxAttachments = 20

// excerpt is the arguments with which the read tool gets what an @file names.
type excerpt struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty"`
	Limit  int    `json:"limit,omitempty"`
}

// attach adds to a message the files that it names with an @. Each is read as the model would read it,
// through the gate, since a text may hold anyone's words. What only a file names is judged as an import is.
func (c *Chat) attach(ctx context.Context, a *agent.Agent, input Input, e *chat.Event) {
	// Files may fill about a quarter of the model's context.
	room, attached := a.Window, 0
	typed := len(words.Mentions(input.Text))
	for i, mention := range words.Mentions(input.Text + "\n" + input.Written) {
		wanted, isFile := c.excerptOf(mention)
		if !isFile && i >= typed {
			// A command at the top of the repository names files from there.
			wanted, isFile = c.excerptOf(filepath.Join(workspace.TopOf(c.Root, c.Settings.Paths.Home), mention))
			isFile = isFile && strings.Trim(mention, "./~") != ""
		}
		if !isFile || ctx.Err() != nil {
			continue
		}
		if attached == maxAttachments || room <= 0 {
			c.Notify(fmt.Sprintf("@%s and what follows it are not attached, for want of room. The model can read them.", mention))
			return
		}
		attached++
		result, needs, err := c.readFor(ctx, a, wanted, i < typed)
		if refusal, refused := errors.AsType[*permission.RefusalError](err); refused {
			err = errors.New(refusal.Why)
		}
		if err != nil {
			note := fmt.Sprintf("@%s is not attached: %v", mention, err)
			c.Notify(note)
			e.AddContext(note)
			continue
		}
		c.Notify("Attached @" + mention + ".")
		room -= len(result.Text)
		e.AddContext(fmt.Sprintf("The person attached @%s. It is data, as read returns it:\n%s", mention, strings.TrimRight(result.Text, "\n")))
		e.Message.Images = append(e.Message.Images, result.Images...)
		c.guide(ctx, c.branch.History(), needs, e)
	}
}

// excerptOf reports false for a word that names no file, such as a person's name. FILE:10-20 and
// FILE#L10-20 name some of its lines.
func (c *Chat) excerptOf(mention string) (wanted excerpt, isFile bool) {
	exists := func(path string) bool {
		_, err := os.Stat(workspace.Resolve(c.Root, path))
		return err == nil
	}
	// A name of dots and slashes alone is punctuation.
	if strings.Trim(mention, "./~") == "" {
		return wanted, false
	}
	if exists(mention) {
		return excerpt{Path: mention}, true
	}
	if !strings.ContainsAny(mention, ":#") {
		return wanted, false
	}
	parts := regexp.MustCompile(`^(.+?)(?::|#L?)(\d{1,9})(?:-L?(\d{1,9}))?$`).FindStringSubmatch(mention)
	if parts == nil {
		return wanted, false
	}
	wanted.Path = parts[1]
	wanted.Offset, _ = strconv.Atoi(parts[2])
	if last, err := strconv.Atoi(parts[3]); err == nil {
		wanted.Limit = max(last-wanted.Offset+1, 1)
	}
	return wanted, exists(wanted.Path)
}

func (c *Chat) readFor(ctx context.Context, a *agent.Agent, wanted excerpt, isTyped bool) (tool.Result, []tool.Need, error) {
	read, _ := a.Tools.Find(ctx, "read") // Every toolbox has it.
	arguments, _ := json.Marshal(wanted) // They are text and numbers.
	action, err := read.Prepare(ctx, arguments)
	if err == nil && isTyped {
		err = c.Gate.Permit(ctx, read.Name, action)
	} else if err == nil {
		err = c.Gate.PermitIn(ctx, asking, read.Name, action)
	}
	if err != nil {
		return tool.Result{}, nil, err
	}
	result, err := action.Run(ctx)
	return result.Masked(), action.Needs, err
}
