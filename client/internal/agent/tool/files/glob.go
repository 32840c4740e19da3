package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
}

func (t *toolset) glob(_ context.Context, args globArgs) (tool.Action, error) {
	if args.Pattern == "" {
		return tool.Action{}, errors.New("pattern is empty; use * for every file")
	}
	only, err := parseFilter(args.Pattern)
	if err != nil {
		return tool.Action{}, err
	}
	dir, err := t.resolve(cmp.Or(args.Path, "."))
	if err != nil {
		return tool.Action{}, err
	}
	// The pattern's leading folders may be absolute or climb, so they are part of the need.
	base, rest := doublestar.SplitPattern(only.pattern)
	dir, only.pattern = t.resolveFrom(dir, base), rest
	return tool.Action{
		Title: only.pattern + " in " + t.display(dir),
		Needs: []tool.Need{{Access: tool.Read, Target: dir}},
		Run:   func(ctx context.Context) (tool.Result, error) { return t.findFiles(ctx, dir, only) },
	}, nil
}

func (t *toolset) findFiles(ctx context.Context, dir string, only filter) (tool.Result, error) {
	p, info, err := t.existing(dir)
	if err != nil {
		return tool.Result{}, err
	}
	defer p.root.Close()
	if !info.IsDir() {
		return tool.Result{}, fmt.Errorf("%s is a file; path must be a folder", p.shown)
	}
	found := results{limit: maxListed}
	err = found.gather(ctx, func(ctx context.Context) error {
		return t.eachFile(ctx, dir, only, &found, func(abs string, _ workspace.Entry) error {
			found.add(t.display(abs))
			return nil
		})
	})
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Text(found.text("No files match.", "Narrow the pattern or the path.")), nil
}
