package seatbelt_test

import (
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/environ"
	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/seatbelt"
)

func open(t *testing.T, m sandboxtest.Machine) sandboxtest.Confining {
	data := filepath.Join(m.Home, "data")
	backend := seatbelt.Backend{Program: &seatbelt.Program{}, Dir: data + "/seatbelt"}
	if err := backend.Check(t.Context(), m.Network); err != nil {
		t.Fatal(err)
	}
	host := sandbox.NewHost(environ.Current())
	t.Cleanup(host.Close)
	runner := confine.New(confine.Options{
		Backend: backend, Host: host, Root: m.Workspace, Home: m.Home, Network: m.Network,
		StateDir: data + "/state", CacheDir: data + "/cache", Hidden: []string{data},
	})
	t.Cleanup(runner.Close)
	return runner
}

func TestConformance(t *testing.T) {
	sandboxtest.Run(t, func(t *testing.T, workspace string) sandbox.Runner {
		return open(t, sandboxtest.Machine{Home: t.TempDir(), Workspace: workspace, Network: sandbox.Filtered})
	})
}

func TestBoundary(t *testing.T) { sandboxtest.RunConfining(t, open) }
