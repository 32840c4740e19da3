package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

const (
	maxOutput = 4 << 20
	// maxRemark is how many characters of a hook's words go on.
	maxRemark = 10_000
	// objection is the exit status of a hook that refuses.
	objection = 2
)

// outcome is what a hook has said.
type outcome struct {
	// refusal, doubt and remark are for the model; a doubt has the person asked.
	refusal, doubt, remark string
	// halts says that the agent is not to go on.
	halts bool
	// input takes the place of a call's arguments.
	input map[string]any
	// fault says why it gave no verdict: it could not start, or did not end.
	fault error
}

// reply is the JSON that a hook may print.
type reply struct {
	Continue                                    *bool
	StopReason, SystemMessage, Decision, Reason string
	HookSpecificOutput                          struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput                                                    map[string]any
	}
}

func wordsOf(text string) string { return skill.Shorten(strings.TrimSpace(scan.Mask(text)), maxRemark) }

// run tells the person of a hook's first failure.
func (s *Set) run(ctx context.Context, h Hook, input map[string]any) outcome {
	status, stdout, stderr, err := s.execute(ctx, h, input)
	switch {
	case ctx.Err() != nil:
		return outcome{fault: ctx.Err()}
	case err == nil && status == 0:
		return s.read(h, stdout)
	case err == nil && status == objection && !cannotFindScript(stderr):
		return outcome{refusal: cmp.Or(wordsOf(stderr), s.read(h, stdout).refusal, "it gave no reason")}
	}
	// Any other status holds nothing up, as many a hook ends with that of a grep. One that broke gave no verdict.
	fault := err
	if err == nil {
		err = fmt.Errorf("exit status %d: %s", status, skill.Shorten(wordsOf(stderr), 300))
		if status == objection || status >= 126 || broke(stderr) {
			fault = err
		}
	}
	if _, told := s.failed.LoadOrStore(h.String(), true); !told {
		note := fmt.Sprintf("A hook in %s failed (%s): %v", h.File, skill.Shorten(h.String(), 200), err)
		if h.Own && !h.Outside && fault != nil {
			note += "\nIf the sandbox is in its way, give it \"outside_sandbox\": true."
		}
		s.Notify(note)
	}
	return outcome{fault: fault}
}

// cannotFindScript knows the words of Python and dash, which then exit with the status of an objection.
func cannotFindScript(stderr string) bool {
	return strings.Contains(stderr, ": can't open file '") || strings.Contains(stderr, ": 0: cannot open ")
}

// broke reports whether a hook's last words are those of a crash, or of a file that the sandbox keeps from it.
func broke(stderr string) bool {
	signs := []string{
		"no such file", "directory nonexistent", "read-only file system", "permission denied", "not found", "cannot find",
		"enoent", "erofs", "eacces", "traceback (most recent", "syntaxerror", "syntax error", "\n    at ", "panic: ",
	}
	stderr = strings.ToLower(stderr)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(stderr, sign) })
}

func (s *Set) read(h Hook, stdout string) (o outcome) {
	var r reply
	if !strings.HasPrefix(strings.TrimSpace(stdout), "{") || json.Unmarshal([]byte(stdout), &r) != nil {
		if h.Event == OnPrompt {
			o.remark = wordsOf(stdout)
		}
		return o
	}
	if r.SystemMessage != "" {
		s.Notify(wordsOf(r.SystemMessage))
	}
	specific := r.HookSpecificOutput
	reason := cmp.Or(wordsOf(specific.PermissionDecisionReason), wordsOf(r.Reason), wordsOf(r.StopReason), "it gave no reason")
	o.remark, o.input, o.halts = wordsOf(specific.AdditionalContext), specific.UpdatedInput, r.Continue != nil && !*r.Continue
	switch decision := strings.ToLower(cmp.Or(specific.PermissionDecision, r.Decision)); {
	case o.halts, decision == "deny", decision == "block":
		o.refusal = reason
	case decision == "ask":
		o.doubt = reason
	}
	return o
}

func (s *Set) execute(ctx context.Context, h Hook, input map[string]any) (status int, stdout, stderr string, err error) {
	if !h.Own && workspace.Fingerprint(s.scripts, workspace.Worktree{}, nil) != s.trusted {
		return 0, "", "", errors.New("its scripts have changed since they were trusted")
	}
	runner := s.runnerOf(h)
	limited, cancel := context.WithTimeout(ctx, h.timeout())
	defer cancel()
	p, err := runner.Start(limited, s.specOf(h, runner))
	if err != nil {
		return 0, "", "", err
	}

	var passing sync.WaitGroup
	passing.Go(func() {
		_ = json.NewEncoder(p.Stdin).Encode(input) // A hook need not read it.
		p.Stdin.Close()
	})
	passing.Go(func() { stdout = drain(p.Stdout) })
	passing.Go(func() { stderr = drain(p.Stderr) })
	status, err = p.Wait()
	if limited.Err() != nil {
		err = fmt.Errorf("it had not ended after %s", h.timeout())
	}
	// What it has left running may hold the pipes open.
	const grace = time.Second
	closing := time.AfterFunc(grace, p.Close)
	passing.Wait()
	if closing.Stop() {
		p.Close()
	}
	return status, stdout, stderr, err
}

func drain(pipe io.Reader) string {
	kept, _ := io.ReadAll(io.LimitReader(pipe, maxOutput)) // A closed pipe ends it as well.
	_, _ = io.Copy(io.Discard, pipe)
	return string(kept)
}

func (s *Set) runnerOf(h Hook) sandbox.Runner {
	if h.Outside {
		return s.Outside
	}
	return s.Runner
}

func (s *Set) specOf(h Hook, runner sandbox.Runner) sandbox.Spec {
	project := runner.Path(h.Dir)
	spec := sandbox.Spec{Script: h.Command, Dir: s.Root, Env: []string{projectVariable + "=" + project}, Stdin: true}
	if _, inside := workspace.Within(h.Dir, s.Root); inside {
		// Its relative paths start where its settings are.
		spec.Dir = h.Dir
	}
	if len(h.Args) > 0 {
		spec.Script = ""
		for _, arg := range append([]string{h.Command}, h.Args...) {
			spec.Args = append(spec.Args, withProject(arg, project))
		}
	}
	for _, path := range s.shown(h) {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Path: path})
	}
	return spec
}
