package running

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/instructions"
	"github.com/agent-code/agent-code/client/internal/system/savefile"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
)

// InstructionsFile is where Remember writes: in the person's settings folder if own, and else in the workspace.
func (c *Chat) InstructionsFile(own bool) string {
	if own {
		return workspace.Resolve(c.Root, instructions.ToAddTo(c.Settings.Paths.Config))
	}
	return workspace.Resolve(c.Root, instructions.ToAddTo(c.Root))
}

// Remember adds a line to the instructions. The project's change is a task, which can be undone.
func (c *Chat) Remember(ctx context.Context, text string, own bool) Result {
	path, line := c.InstructionsFile(own), "- "+strings.Join(strings.Fields(text), " ")
	name, inside := workspace.Within(c.Root, path)
	var result Result
	switch {
	case scan.Mask(line) != line:
		result.Err = errors.New("this holds a key or a token, which must not go to the model with every task; nothing was written")
	case own:
		name, result.Err = path, appendLine(path, line)
	case !inside || !strings.EqualFold(filepath.Ext(path), ".md") || !c.Gate.Policy().Readable(path):
		// A cloned project could link that name to any file of the person's.
		result.Err = fmt.Errorf("the project's instructions are a link to %s; add the line there yourself", path)
	default:
		result = c.asTask(ctx, "/remember "+text, func() error {
			return c.recordEdit(ctx, []string{path}, func() error { return appendLine(path, line) })
		})
	}
	if result.Err == nil {
		result.Text = "Added to " + name + "."
		c.Mention("The person has added to their instructions:\n" + line)
	}
	return result
}

// appendLine keeps to the file's line ends.
func appendLine(path, line string) error {
	old, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(line+"\n"), 0o644))
	}
	if err != nil {
		return err
	}
	if bytes.IndexByte(old, 0) >= 0 {
		return fmt.Errorf("%s is not UTF-8; save it in that encoding first", path)
	}
	end := "\n"
	if bytes.Contains(old, []byte("\r\n")) {
		end = "\r\n"
	}
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		line = end + line
	}
	return savefile.Write(path, append(old, line+end...))
}
