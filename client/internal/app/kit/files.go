package kit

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
func (k *Kit) fileTools() []tool.Tool {
	data := k.Settings.Paths.Data
	notes, err := filechange.Recover(context.Background(), data)
	for _, note := range notes {
		k.Notify(note)
	}
	if err != nil {
		k.Notify(err.Error())
	}
	tools := files.Tools(files.Options{
		Root: k.Root, DataDir: data, Readable: k.readable, Showable: k.showable, Record: k.RecordEdit,
	})
	if inside := k.runner.Path(k.Root); inside != k.Root {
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
