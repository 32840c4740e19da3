package toolset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/storage"
	"github.com/agent-code/agent-code/client/internal/system/workspace"
)

// Standing is what confines commands now, and how far.
type Standing struct {
	// Kind is never Auto.
	Kind string
	sandbox.Enforced
	// Wanted is the network that the settings ask for.
	Wanted sandbox.Network
	// Asks says why the mode cannot count on the sandbox, and so asks about commands, or is "".
	Asks string
	// Failure says why the kind that was chosen by name runs nothing.
	Failure error
}

// Standing finds out for a mode. It starts no container, and no sandbox but an empty one.
func (ts *Set) Standing(ctx context.Context, mode permission.Mode) Standing {
	r := ts.runner
	s := Standing{Kind: r.Kind(), Wanted: r.network}
	s.Enforced, _ = r.Enforced()
	if mode == permission.Confined || mode == permission.Auto {
		s.Asks = ts.confinement.Unenforced(mode)
	}
	if s.Kind == None || s.Kind == Podman {
		return s
	}
	native, err := r.native()
	if native != nil {
		// The person may have mended the cause since.
		err = native.Check(ctx)
	}
	s.Failure = err
	return s
}

// PassedOver says why the kind auto has not taken a better sandbox than the one in use, and how to get it.
// It is nil if there is none.
func (r *Runner) PassedOver(ctx context.Context) error {
	if r.kind != Auto || !r.confines() {
		return nil
	}
	var causes []error
	for _, backend := range r.backends() {
		if backend.Name() == r.Kind() {
			break
		}
		causes = append(causes, backend.Check(ctx, r.network))
	}
	return errors.Join(causes...)
}

// Prove starts the system's own sandbox, which has to pass its canary, and runs an empty command in it.
func (r *Runner) Prove(ctx context.Context) error {
	root := workspace.Resolve(r.root, r.root)
	if root != workspace.Resolve(root, r.settings.Paths.Home) && root != filepath.Dir(root) {
		return r.runNothing(ctx)
	}
	// These folders can have no sandbox, which says nothing about the machine.
	scratch, err := os.MkdirTemp("", "agent-code-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	other := NewRunner(r.settings, nil, filepath.Join(scratch, "workspace"), r.bypassed, r.notify)
	defer other.Close()
	other.folders = func() storage.Folders { return storage.Of(filepath.Join(scratch, "data"), other.root) }
	if err := os.Mkdir(other.root, 0o700); err != nil {
		return err
	}
	return other.runNothing(ctx)
}

func (r *Runner) runNothing(ctx context.Context) error {
	p, err := r.Start(ctx, sandbox.Spec{Script: ":", Dir: r.root, MergeStderr: true})
	if err != nil {
		return err
	}
	defer p.Close()
	output, _ := io.ReadAll(p.Stdout) // Wait tells of a sandbox that is lost.
	status, err := p.Wait()
	if err == nil && status != 0 {
		return fmt.Errorf("a shell in the %s sandbox ended with status %d: %s",
			r.Kind(), status, strings.TrimSpace(string(output)))
	}
	return err
}
