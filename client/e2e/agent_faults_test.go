package e2e

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

// sleeping waits for the sleep whose id a command wrote to a file, and returns a test for its end.
func (c *coder) sleeping(pidFile string) (ended func() bool) {
	if runtime.GOOS != "linux" {
		c.t.Skip("processes are looked for in /proc")
	}
	ended = func() bool {
		pid, _ := os.ReadFile(c.Path(pidFile))
		line, _ := os.ReadFile(fmt.Sprintf("/proc/%s/cmdline", strings.TrimSpace(string(pid))))
		return !strings.HasPrefix(string(line), "sleep\x00")
	}
	rig.Eventually(c.t, "the sleep in "+pidFile, func() bool { return !ended() })
	return ended
}

func TestAgentLeavesNoProcessAndResumesHoweverItEnds(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 130, syscall.SIGHUP: 130, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			c := newCoder(t, modelCalls("$ nohup sleep 999 >/dev/null 2>&1 & echo $! > behind; echo started", "$ echo $$ > front; exec sleep 999", "$ touch never"), modelSays("resumed"))
			agent := c.Start("", "--permission-mode", "auto", "-p", "go")
			behind, front := c.sleeping("behind"), c.sleeping("front")
			agent.Signal(signal)
			agent.Wait().Want(t, status)
			rig.Eventually(t, "the commands to end", func() bool { return behind() && front() })

			c.equal(c.OK("--continue", "-p", "/continue").Stdout, "resumed\n")
			c.wantResults("started", "", "interrupted")
			c.OK("undo", "--yes")
			c.equal([]bool{c.has("behind"), c.has("never")}, "[false false]")
		})
	}
}

func TestAgentEndsItsJobsWhenItIsDone(t *testing.T) {
	c := newCoder(t, modelCalls("$ sleep 999 & echo $! > pid", "$ until test -e seen; do sleep 0.02; done"), modelSays("done"))
	agent := c.Start("", "--permission-mode", "auto", "-p", "go")
	ended := c.sleeping("pid")
	c.Write("seen", "")
	agent.Wait().Want(t, 0)
	c.wantResults("still running, as job 1", "")
	c.equal(ended(), true)
}

func TestAgentResumesAfterKillsAtManyPoints(t *testing.T) {
	c := newCoder(t)
	const kills = 8
	for i := range kills {
		c.model.Append(modelCalls(fmt.Sprintf("$ echo %d >> log", i), fmt.Sprintf(`write {"path":"f%d","content":"x"}`, i)), modeltest.Step{Text: "half an ans", Hang: true})
	}
	for i := range kills {
		args := []string{"--permission-mode", "auto", "--output-format", "stream-json", "-p", fmt.Sprint("task ", i)}
		if i > 0 {
			args = append(args, "--continue")
		}
		agent := c.Start("", args...)
		// Each run is killed one event later than the one before, or in mid-answer.
		rig.Eventually(t, "the next event", func() bool {
			return strings.Count(agent.Stdout(), "\n") >= i+2 || strings.Contains(agent.Stdout(), "text_delta")
		})
		agent.Kill()
	}
	c.sent()
	c.model = c.Model(modelSays("whole"))
	c.configure(nil)
	c.equal(c.OK("-c", "-p", "sum up").Stdout, "whole\n")
	for i := range kills {
		c.includes(c.sent().Messages, fmt.Sprint("task ", i))
	}
	c.excludes(c.sent().Messages, "half an ans")
}

func TestAgentSaysWhatToChangeWhenTheProviderRefuses(t *testing.T) {
	c := newCoder(t)
	for status, advice := range map[int]string{401: "openai_api_keys", 404: "openai_model", 429: "openai_api_keys"} {
		c.model.Append(modeltest.Step{Status: status, Header: map[string]string{"Retry-After": "3600"}, Body: `{"error":{"message":"no, scripted-key"}}`})
		run := c.Run("-p", "go").Want(t, 1, fmt.Sprint(status), advice)
		c.equal(run.Stdout, "")
		c.excludes(run.Stderr, "scripted-key")
	}
}

func TestAgentGivesUsefulResultsForBadCalls(t *testing.T) {
	c := newCoder(t, modelCalls(
		`read {"path": "a`, `read {"file":"a"}`, `teleport {}`, `read {"path":"huge"}`, `read {"path":"program"}`, `grep {"pattern":"needle"}`,
		"$ cat; read -r line || echo no input", `shell {"command":"yes","timeout_seconds":0.3}`, "$ seq 100000"), modelSays("done"))
	c.Write("program", "\x7fELF\x00\x00needle")
	c.Write("huge", strings.Repeat("a line of a log\n", 10_000))
	rig.Check(t, os.Truncate(c.Path("huge"), 1<<30))
	c.auto("go")
	results := c.wantResults("valid JSON", `"path" is missing`, "unknown tool", "a line of a log", "binary", "", "no input", "timed out", "\n100000")
	if size := len(c.sent().Body); size > 256<<10 {
		t.Errorf("the request has %d bytes", size)
	}

	spill := regexp.MustCompile(regexp.QuoteMeta(c.Data) + `[\w/.-]*\w`).FindString(results[8])
	c.model.Append(modelCalls(fmt.Sprintf(`read {"path":%q,"offset":50000,"limit":2}`, spill)), modelSays("done"))
	c.OK("-c", "-p", "and the middle?")
	c.wantResults("50001")
}

func TestAgentLosesNoOutputUnderLoad(t *testing.T) {
	c := newCoder(t)
	var commands, outputs []string
	for i := range 100 {
		commands, outputs = append(commands, fmt.Sprintf("$ echo out-%d.", i)), append(outputs, fmt.Sprintf("out-%d.", i))
	}
	c.model.Append(modelCalls(commands...), modelSays("done"))
	c.OK("-p", "go")
	c.wantResults(outputs...)
}

func TestAgentReadsSettingsAsPeopleSaveThem(t *testing.T) {
	c := newCoder(t, modelSays("done"))
	c.configure(map[string]any{"openai_api_keys": []string{` "pasted-key" `}})
	c.Write(c.settingsFile(), "\ufeff"+c.Read(c.settingsFile())+"\r\n")
	c.OK("-p", "go")
	c.equal(c.sent().Key, "pasted-key")

	const broken = "{\n  \"openai_model\": \"m\",\n]\n"
	c.Write(c.settingsFile(), broken)
	for _, args := range [][]string{{"-p", "go"}, {"config", "set", "openai_model", "x"}, {"config", "unset", "openai_model"}, {"doctor"}} {
		c.Run(args...).Want(t, 1, "line 3, column 1")
	}
	c.equal(c.Read(strings.TrimSpace(c.OK("config", "path").Stdout)), broken)
}

func TestAgentRefusesWrongUsageBeforeAnyRequest(t *testing.T) {
	c := newCoder(t)
	for args, want := range map[string]string{
		"-p": "prompt is empty", "-p x --output-format xml": "--output-format", "-p x --permission-mode yolo": "accept-edits",
		"-p x --allow shell(": "not a permission rule", "-p x --max-turns -1": "negative", "-p x -c -r y": "resume", "docter": "doctor",
		"config get nope": "no setting", "config set openai_api_keys k": "--stdin",
	} {
		c.Run(strings.Fields(args)...).Want(t, 2, want)
	}
	c.Write("fake.png", "text")
	for args, want := range map[string]string{
		"-p x --image fake.png": "not a PNG", "-p x -c": "no chat to continue", "-p x -r nope": "chats list", "-p x --workspace typo": "not a folder",
		"-p /nope": "/help", "-p /continue": "nothing to continue", "undo": "no task has changes",
	} {
		c.Run(strings.Fields(args)...).Want(t, 1, want)
	}
	c.Pipe(strings.Repeat("x", 11<<20), "-p", "read this").Want(t, 1, "10 MiB")
	c.equal(len(c.model.Requests()), 0)
}
