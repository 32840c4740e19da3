package bubblewrap

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// Check implements confine.Backend by trying an empty sandbox. One without network needs more rights.
func (b Backend) Check(ctx context.Context, network sandbox.Network) error {
	if runtime.GOOS != "linux" {
		return errors.New("bubblewrap works only on Linux")
	}
	bwrap, err := b.program()
	if err != nil {
		return err
	}
	var p *sandbox.Process
	isolated(bwrap, func() {
		args := slices.Concat([]string{bwrap}, namespaces(network), []string{"/bin/sh", "-c", ":"})
		p, err = b.Host.Start(ctx, sandbox.Spec{Args: args, Dir: "/", MergeStderr: true})
	})
	if err != nil {
		return err
	}
	defer p.Close()
	output, _ := io.ReadAll(p.Stdout)
	status, err := p.Wait()
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if status != 0 {
		complaint := strings.TrimSpace(string(output))
		return fmt.Errorf("bubblewrap cannot make a sandbox (%s): %s", complaint, advice(complaint))
	}
	return nil
}

func advice(complaint string) string {
	is := func(setting, value string) bool {
		data, _ := os.ReadFile("/proc/sys/" + setting)
		return strings.TrimSpace(string(data)) == value
	}
	switch {
	case is("user/max_user_namespaces", "0"), strings.Contains(complaint, "ENOSPC"):
		return "user namespaces are off or used up; run: sudo sysctl -w user.max_user_namespaces=15000"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "user namespaces are off; run: sudo sysctl -w kernel.unprivileged_userns_clone=1"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"), strings.Contains(complaint, "RTM_NEWADDR"):
		return "AppArmor denies it user namespaces; install Agent Code's Debian package, whose profile allows them " +
			"for /usr/bin/agent-code, and start the agent again. For a copy elsewhere, allow them for every use of " +
			"bubblewrap: sudo apt install apparmor-profiles && " +
			"sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && " +
			"sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
	}
	return `it needs user namespaces, which most containers forbid; allow them, or set sandbox.kind to "podman" or "none"`
}
