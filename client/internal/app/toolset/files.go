package toolset

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/files"
	"github.com/agent-code/agent-code/client/internal/system/filechange"
)

// fileTools makes a set of file tools, after it has taken back what a killed agent left half changed.
func (ts *Set) fileTools() []tool.Tool {
	data := ts.Settings.Paths.Data
	notes, err := filechange.Recover(context.Background(), data)
	for _, note := range notes {
		ts.Notify(note)
	}
	if err != nil {
		ts.Notify(err.Error())
	}
	tools := files.Tools(files.Options{
		Root: ts.Root, DataDir: data, Readable: ts.readable, Showable: ts.showable, Record: ts.RecordEdit,
		AsInSandbox: ts.inSandboxTemp, Temp: ts.Gate.Policy().Temp,
	})
	if inside := ts.runner.Path(ts.Root); inside != ts.Root {
		for i := range tools {
			tools[i] = takingPathsFrom(inside, tools[i])
		}
	}
	return tools
}

// takingPathsFrom lets the model pass on a path that a command in the container printed.
func takingPathsFrom(inside string, t tool.Tool) tool.Tool {
	prepare := t.Prepare
	t.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		if rest, mounted := strings.CutPrefix(gjson.GetBytes(arguments, "path").String(), inside); mounted && (rest == "" || rest[0] == '/') {
			if mapped, err := sjson.SetBytes(arguments, "path", "."+rest); err == nil {
				arguments = mapped
			}
		}
		return prepare(ctx, arguments)
	}
	return t
}
