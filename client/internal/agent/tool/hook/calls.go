package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Hooked runs the hooks around t. A refusal comes before the person is asked.
func (s *Set) Hooked(t tool.Tool) tool.Tool {
	if !s.Has(BeforeCall, AfterCall, AfterFailure) {
		return t
	}
	prepare := t.Prepare
	t.Prepare = func(ctx context.Context, arguments json.RawMessage) (tool.Action, error) {
		action, err := prepare(ctx, arguments)
		if err != nil {
			return action, err
		}
		verdict, err := s.Check(ctx, t.Name, arguments, action.Needs)
		if err == nil && verdict.Arguments != nil {
			arguments = verdict.Arguments
			verdict.remarks = append(verdict.remarks, "A hook changed this call's arguments to "+string(arguments))
			action, err = prepare(ctx, arguments)
		}
		if err != nil {
			return action, err
		}
		action = s.following(call{t.Name, arguments, action.Needs}, action, verdict)
		action.Needs = slices.Concat(action.Needs, verdict.Needs)
		return action, nil
	}
	return t
}

// Verdict is what the hooks make of a call that they let pass.
type Verdict struct {
	// Needs make the gate ask: for a hook that wants it to, and for one that gave no verdict.
	Needs []tool.Need
	// Arguments is nil unless a hook has changed them.
	Arguments json.RawMessage

	remarks []string
	// faulty has the hooks that gave no verdict.
	faulty []Hook
}

// Check puts a call before the PreToolUse hooks. Its error is the first refusal.
func (s *Set) Check(ctx context.Context, name string, arguments json.RawMessage, needs []tool.Need) (v Verdict, refusal error) {
	c := call{name, arguments, needs}
	for _, h := range s.matching(c, BeforeCall) {
		for _, input := range s.inputs(ctx, h, c) {
			o := s.run(ctx, h, input)
			switch {
			case o.refusal != "":
				return v, fmt.Errorf("a hook refused this call: %s", o.refusal)
			case o.fault != nil && !s.isWaived(h):
				fault := fmt.Sprintf("was not checked by a hook in %s (%v); a yes goes on without that hook for this task", h.File, o.fault)
				v.faulty = append(v.faulty, h)
				v.Needs = append(v.Needs, tool.Need{Access: tool.Unchecked, Target: fault})
			case o.doubt != "":
				v.Needs = append(v.Needs, tool.Need{Access: tool.Unchecked, Target: "is one that a hook has you confirm (" + o.doubt + ")"})
			}
			if o.remark != "" {
				v.remarks = append(v.remarks, "A hook adds: "+o.remark)
			}
			if changed := c.updated(input, o.input); changed != nil {
				c.arguments, v.Arguments = changed, changed
			}
		}
	}
	return v, nil
}

// following has the later hooks run after an action, and adds all that hooks have said to its result.
func (s *Set) following(c call, action tool.Action, verdict Verdict) tool.Action {
	after, afterFailure := s.matching(c, AfterCall), s.matching(c, AfterFailure)
	// A hook may change any file, as a formatter does after an edit.
	action.Recorded = action.Recorded && len(after)+len(afterFailure) == 0
	run := action.Run
	action.Run = func(ctx context.Context) (tool.Result, error) {
		for _, h := range verdict.faulty {
			// The call runs only after the person's yes.
			s.waived.Store(h.String(), true)
		}
		result, err := run(ctx)
		if ctx.Err() != nil {
			return result, err
		}
		hooks, text := after, result.Masked().Text
		if err != nil {
			text = wordsOf(err.Error())
		}
		if err != nil || result.IsError {
			hooks = afterFailure
		}
		said := slices.Concat(verdict.remarks, s.report(ctx, hooks, c, text))
		if len(said) == 0 {
			return result, err
		}
		note := "\n[" + wordsOf(strings.Join(said, "\n")) + "]"
		if err != nil {
			return result, fmt.Errorf("%w%s", err, note)
		}
		result.Text = strings.TrimRight(result.Text, "\n") + note
		return result, nil
	}
	return action
}

// report tells hooks of a call's result, and returns what they say.
func (s *Set) report(ctx context.Context, hooks []Hook, c call, result string) (said []string) {
	if len(hooks) == 0 {
		return nil
	}
	before := c.editedFiles()
	for _, h := range hooks {
		for _, input := range s.inputs(ctx, h, c) {
			if h.Event == AfterFailure {
				input["error"] = result
			} else {
				input["tool_response"] = responseOf(input, result)
			}
			o := s.run(ctx, h, input)
			if o.refusal != "" {
				said = append(said, "A hook objects, after the call has run: "+o.refusal)
			}
			if o.remark != "" {
				said = append(said, "A hook adds: "+o.remark)
			}
		}
	}
	if c.editedFiles() != before {
		said = append(said, "A hook has changed what you wrote, as a formatter does. Read it again before you edit it.")
	}
	return said
}

// editedFiles returns a fingerprint of those that the call has edited.
func (c call) editedFiles() string {
	var paths []string
	for _, need := range c.needs {
		if need.Access == tool.Edit {
			paths = append(paths, need.Target)
		}
	}
	return workspace.Fingerprint(paths, workspace.Worktree{}, nil)
}

func (s *Set) isWaived(h Hook) bool {
	_, waived := s.waived.Load(h.String())
	return waived
}

func (s *Set) matching(c call, event Event) []Hook {
	return slices.DeleteFunc(slices.Clone(s.Hooks), func(h Hook) bool {
		return h.Event != event || !slices.ContainsFunc(c.names(), h.matches) || !s.passesFilter(h, c)
	})
}

// passesFilter asks whether a hook's "if" would deny the call, were it a deny rule. In doubt, the hook runs.
func (s *Set) passesFilter(h Hook, c call) bool {
	if h.If == "" {
		return true
	}
	rules, err := permission.ClaudeFile{Top: h.Dir, OfProject: true, Home: s.Home}.Translate(h.If)
	policy := permission.Policy{Mode: permission.Bypass, Deny: rules, Root: s.Root}
	return err != nil || policy.Decide(c.name, c.needs).Verdict == permission.Denied
}

// inputs returns what a hook is told of a call: once, or for a patch, once for each file.
func (s *Set) inputs(ctx context.Context, h Hook, c call) (all []map[string]any) {
	name := c.names()[0]
	if at := slices.IndexFunc(c.names(), h.matches); at >= 0 {
		name = c.names()[at]
	}
	for _, arguments := range c.inClaudeTerms(s.runnerOf(h).Path) {
		input := s.input(h)
		maps.Copy(input, map[string]any{"tool_name": name, "tool_input": arguments})
		if made := tool.CallOf(ctx); made != nil {
			input["tool_use_id"] = made.ID
		}
		all = append(all, input)
	}
	return all
}
