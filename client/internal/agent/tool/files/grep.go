package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
)

const (
	maxMatches     = 200
	maxMatchLength = 300
	// maxGuardedNames bounds the skipped files that are named.
	maxGuardedNames = 20
	// grepBuffer is the size of the pieces in which a longer line is searched.
	grepBuffer = 256 << 10
)

type grepArgs struct {
	Pattern    string `json:"pattern"`
	Path       string `json:"path"`
	Glob       string `json:"glob"`
	IgnoreCase bool   `json:"ignore_case"`
}

func (t *toolset) grep(_ context.Context, args grepArgs) (tool.Action, error) {
	expression := args.Pattern
	if args.IgnoreCase {
		expression = "(?i)" + expression
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return tool.Action{}, fmt.Errorf(`%w; the pattern is RE2, which has no look-around, and \ makes a character plain`, err)
	}
	only, err := parseFilter(args.Glob)
	if err != nil {
		return tool.Action{}, err
	}
	abs, err := t.resolve(cmp.Or(args.Path, "."))
	if err != nil {
		return tool.Action{}, err
	}
	return tool.Action{
		Title: args.Pattern + " in " + t.display(abs),
		Needs: []tool.Need{{Access: tool.Read, Target: abs}},
		Run: func(ctx context.Context) (tool.Result, error) {
			g := grepper{tools: t, pattern: pattern, only: only, in: bufio.NewReaderSize(nil, grepBuffer), found: results{limit: maxMatches}}
			if err := g.found.gather(ctx, func(ctx context.Context) error { return g.search(ctx, abs) }); err != nil {
				return tool.Result{}, err
			}
			return tool.Text(g.found.text("No matches.", "Narrow the pattern, the path or the glob.")), nil
		},
	}, nil
}

// grepper is one run of grep.
type grepper struct {
	tools   *toolset
	pattern *regexp.Regexp
	only    filter
	in      *bufio.Reader
	found   results
}

var (
	errNotText = errors.New("grep searches only text")
	errGuarded = errors.New("the file holds secrets")
)

func (g *grepper) search(ctx context.Context, abs string) error {
	p, info, err := g.tools.existing(abs)
	if err != nil {
		return err
	}
	defer p.root.Close()
	if info.IsDir() {
		return g.searchFolder(ctx, abs)
	}
	f, err := p.open()
	if err != nil {
		return err
	}
	defer f.Close()
	return g.searchFile(ctx, f, p.shown, func() bool { return true }) // The gate has judged it.
}

func (g *grepper) searchFolder(ctx context.Context, dir string) error {
	var protected, binary, failed int
	var guarded []string
	err := g.tools.eachFile(ctx, dir, g.only, &g.found, func(abs string, e workspace.Entry) error {
		if !e.Type().IsRegular() {
			return nil
		}
		if g.tools.Readable != nil && !g.tools.Readable(abs) {
			protected++
			return nil
		}
		showable := sync.OnceValue(func() bool { return g.tools.Showable == nil || g.tools.Showable(abs) })
		f, err := e.Open()
		if err == nil {
			defer f.Close()
			err = g.searchFile(ctx, f, g.tools.display(abs), showable)
		}
		switch {
		case errors.Is(err, errGuarded):
			guarded = append(guarded, g.tools.display(abs))
		case errors.Is(err, errNotText):
			binary++
		case err != nil && ctx.Err() == nil:
			failed++
		}
		return ctx.Err()
	})
	if protected > 0 {
		g.found.note("Skipped %s that may not be read without permission.", count(protected, "file", "files"))
	}
	if len(guarded) > 0 {
		g.found.note("Skipped %s with secrets, which read asks about: %s.",
			count(len(guarded), "file", "files"), strings.Join(guarded[:min(len(guarded), maxGuardedNames)], ", "))
	}
	if failed > 0 {
		g.found.note("%s could not be read.", count(failed, "file", "files"))
	}
	if binary > 0 && len(g.found.lines) == 0 {
		g.found.note("Skipped %s.", count(binary, "binary or UTF-16 file", "binary or UTF-16 files"))
	}
	return err
}

func (g *grepper) searchFile(ctx context.Context, file io.Reader, shown string, showable func() bool) error {
	g.in.Reset(interruptible{ctx, file})
	head, err := g.in.Peek(sniffLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if what := notText(head); what != "" {
		return fmt.Errorf("%s is %s; %w", shown, what, errNotText)
	}
	if bytes.HasPrefix(head, []byte(byteOrderMark)) {
		_, _ = g.in.Discard(len(byteOrderMark))
	}
	for n, reported := 1, 0; ; {
		line, more, err := g.in.ReadLine()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if reported != n && g.pattern.Match(line) {
			if !showable() {
				return errGuarded
			}
			reported = n
			if !g.found.add(fmt.Sprintf("%s:%d:%s", shown, n, g.excerpt(line))) {
				return nil
			}
		}
		if !more {
			n++
		}
	}
}

// excerpt shows the part of a long line that holds the match.
func (g *grepper) excerpt(line []byte) string {
	line = []byte(scan.Mask(string(line)))
	start := 0
	// The match may have been in what is masked now.
	if match := g.pattern.FindIndex(line); match != nil {
		start = match[0] - maxMatchLength/3
	}
	if len(line) <= maxMatchLength || start <= 0 {
		return printable(line, maxMatchLength)
	}
	for most := start + utf8.UTFMax; start < most && !utf8.RuneStart(line[start]); {
		start++
	}
	return "[line cut] " + printable(line[start:], maxMatchLength)
}
