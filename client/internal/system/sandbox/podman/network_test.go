package podman_test

import (
	"runtime"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/podman"
)

func TestFiltersOnlyWhereASocketPasses(t *testing.T) {
	local := sandbox.Open
	if runtime.GOOS == "linux" {
		local = sandbox.Filtered
	}
	for _, c := range []struct {
		host, runtime string
		setting, want sandbox.Network
	}{
		{"", "", sandbox.Filtered, local},
		{"unix:///absent.sock", "/usr/bin/crun", sandbox.Filtered, local},
		{"ssh://core@machine.test/podman.sock", "", sandbox.Filtered, sandbox.Open},
		{"tcp://machine.test:8080", "runc", sandbox.Filtered, sandbox.Open},
		{"", "runsc", sandbox.Filtered, sandbox.Open},
		{"", "runsc", sandbox.NoNetwork, sandbox.NoNetwork},
		{"", "", sandbox.Open, sandbox.Open},
	} {
		env := environ.Of([]string{"CONTAINER_HOST=" + c.host})
		r := podman.New(podman.Options{Env: env, Runtime: c.runtime, Network: c.setting})
		if got := r.Enforced().Network; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		r.Close()
	}
}
