package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/filechange"
)

// maxEditable bounds the files that are held in memory, and so those that can be changed.
const maxEditable = 16 << 20

// draft collects changes in memory, so that all are known to be possible before any is made.
type draft struct {
	tools *toolset
	files []*draftFile
}

type draftFile struct {
	place
	abs           string
	before, after version
	// info is nil if the file does not exist.
	info fs.FileInfo
}

// version is the state of a file. Its zero value is a file that does not exist.
type version struct {
	exists bool
	data   []byte
	// origin is the existing file that this is a version of, whose mode, owner and attributes it keeps.
	origin *draftFile
	// executable, unless nil, overrides those bits of the mode.
	executable *bool
}

// change makes the action of a tool that changes the files at paths. plan fills in a draft
// and returns the result's text.
func (t *toolset) change(paths []string, plan func(*draft) (string, error)) tool.Action {
	action := tool.Action{Recorded: true, ChecksMarkers: true}
	var names []string
	for _, abs := range paths {
		action.Needs = append(action.Needs, tool.Need{Access: tool.Edit, Target: abs})
		names = append(names, t.display(abs))
	}
	action.Title = strings.Join(names, ", ")
	action.Check = func(context.Context) error {
		if slices.ContainsFunc(paths, t.isUnknown) {
			return nil
		}
		d := &draft{tools: t}
		defer d.close()
		_, err := d.fill(plan)
		return err
	}
	action.Preview = func() string {
		d := &draft{tools: t}
		defer d.close()
		if _, err := d.fill(plan); err != nil {
			return "This call will fail: " + err.Error()
		}
		return d.diff()
	}
	action.Run = func(ctx context.Context) (tool.Result, error) {
		unlock, err := filechange.Lock(ctx, t.DataDir, paths)
		if err != nil {
			return tool.Result{}, err
		}
		defer unlock()
		d := &draft{tools: t}
		defer d.close()
		text, err := d.fill(plan)
		if err != nil {
			return tool.Result{}, err
		}
		diffs := d.keptDiffs()
		if err := t.Record(ctx, paths, func() error { return d.commit(ctx) }); err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Text: text, Diffs: diffs}, nil
	}
	return action
}

// fill has plan fill in the draft, and checks the outcome.
func (d *draft) fill(plan func(*draft) (string, error)) (string, error) {
	text, err := plan(d)
	if err != nil {
		return "", err
	}
	return text, d.checkMarkers()
}

// file adds abs to the draft. If it exists, the model must have seen what it holds now.
func (d *draft) file(abs string) (*draftFile, error) {
	for _, f := range d.files {
		if f.abs == abs {
			return f, nil
		}
	}
	p, err := d.tools.locate(abs)
	if err != nil {
		return nil, err
	}
	f := &draftFile{place: p, abs: abs}
	d.files = append(d.files, f)
	info, err := p.stat()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder, not a file", p.shown)
	case !d.tools.seen.has(abs):
		return nil, notRead(p.shown)
	case info.Size() > maxEditable:
		return nil, fmt.Errorf("%s is larger than %d MiB; change it with a shell command", p.shown, maxEditable>>20)
	}
	if err := d.changeable(f, info); err != nil {
		return nil, err
	}
	in, err := p.open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, maxEditable+1))
	if err != nil {
		return nil, p.explain(err)
	}
	if !d.tools.seen.matches(abs, data) {
		return nil, fmt.Errorf("%s has changed since you read it; read it again first", p.shown)
	}
	f.info = info
	f.before = version{exists: true, data: data, origin: f}
	f.after = f.before
	return f, nil
}

// changeable refuses a file that is read-only, or that the draft has under another name.
func (d *draft) changeable(f *draftFile, info fs.FileInfo) error {
	if err := filechange.Writable(f.abs, info); err != nil {
		return fmt.Errorf("%s was not changed: %w. Ask the person before you make it writable or replace it", f.shown, err)
	}
	for _, other := range d.files {
		if other.info != nil && os.SameFile(other.info, info) {
			return fmt.Errorf("%s and %s are two names of one file; change it under one name at a time", other.shown, f.shown)
		}
	}
	return nil
}

func notRead(shown string) error {
	return fmt.Errorf("%s has not been read; read it before you change it", shown)
}

// document returns the file's drafted content for editing.
func (f *draftFile) document() (document, error) {
	if !f.after.exists {
		return document{}, f.explain(fs.ErrNotExist)
	}
	if what := notText(f.after.data); what != "" {
		return document{}, fmt.Errorf("%s cannot be edited: it is %s", f.shown, what)
	}
	return parseDocument(f.after.data), nil
}

func (f *draftFile) write(content string) error {
	// Deleting a file first is no way to change its encoding.
	if origin := f.after.origin; origin != nil {
		if err := f.accepts(origin.before.data, content); err != nil {
			return err
		}
	}
	f.after.exists, f.after.data = true, rewrite(f.after.data, content)
	return nil
}

func (d *draft) close() {
	for _, f := range d.files {
		f.root.Close()
	}
}
