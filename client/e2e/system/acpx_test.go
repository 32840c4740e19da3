//go:build system && linux

package system_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

func TestSystemACPX(t *testing.T) {
	cache, err := os.UserCacheDir()
	rig.Check(t, err)
	tools := filepath.Join(cache, "agent-code", "node")
	program := filepath.Join(tools, "npm", "node_modules", ".bin", "acpx")
	if _, err := os.Stat(program); err != nil {
		unavailable(t, "acpx is not installed; run deploy/peers.sh node")
	}
	useRig(t, "")

	write := func(path string) modeltest.Step {
		return modeltest.Step{Calls: []modeltest.Call{{Name: "write", Arguments: `{"path":"` + path + `","content":"hi\n"}`}}}
	}
	m := rig.NewMachine(t, nil)
	model := m.Model(write("allowed"), modeltest.Step{Text: "Written."}, write("refused"), modeltest.Step{Text: "Left."})
	m.Setenv("PATH", filepath.Join(tools, "conda", "bin")+":"+os.Getenv("PATH"))
	m.OK("config", "set", "permission_mode", "ask")
	acpx := func(args ...string) rig.Result {
		args = append([]string{"--agent", rig.Binary("agent-code") + " acp", "--cwd", m.Dir}, args...)
		return rig.Start(t, m.Command(program, args...)).Wait()
	}

	acpx("--approve-all", "--format", "json", "--model", modeltest.Model+"-mini", "exec", "Write it").
		Want(t, 0, "session/request_permission", `"type":"diff"`, "Written.", `"stopReason":"end_turn"`)
	if got := m.Read("allowed"); got != "hi\n" {
		t.Errorf("the file holds %q", got)
	}
	if got := model.Requests()[0].Model; got != modeltest.Model+"-mini" {
		t.Errorf("the model was %q", got)
	}

	const permissionDenied = 5
	acpx("--deny-all", "exec", "Write another").Want(t, permissionDenied, "write refused", "Left.")
	if _, err := os.Stat(m.Path("refused")); err == nil {
		t.Error("the refused file was written")
	}
	acpx("sessions", "list").Want(t, 0, "Write it", "Write another")
}
