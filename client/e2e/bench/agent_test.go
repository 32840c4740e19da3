package bench

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/model/modeltest"
)

const taskSteps = 20

func BenchmarkAgent(b *testing.B) {
	r := newReport(b)
	sideBySide(r)
	manySkills(r)
	manyChats(r)
	wholeSetup(r)
}

func sideBySide(r *report) {
	agents := []*agent{newAgent(r.b, ours(), rig.Binary("agent-code"))}
	for _, peer := range peers() {
		if program, err := findPeer(peer.pattern); err != nil {
			r.skip("Beside "+peer.name, err.Error())
		} else {
			agents = append(agents, newAgent(r.b, peer, program))
		}
	}
	var versions, prompts, tasks []func() cost
	for _, a := range agents {
		versions, prompts, tasks = append(versions, a.version), append(prompts, a.task(0)), append(tasks, a.task(taskSteps))
	}
	version, prompt, task := compare(9, versions...), compare(5, prompts...), compare(5, tasks...)

	r.detail = "\n" + row("Agent", "`--version`", "One prompt: wall, CPU, memory", "20 steps: wall, CPU, memory", "First request") + row("---", "---", "---", "---", "---")
	all := func(c cost) string { return fmt.Sprintf("%.0f ms, %.0f ms, %.0f MB", c.wall, c.cpu, c.memory) }
	for i, a := range agents {
		r.detail += row(a.name, fmt.Sprintf("%.1f ms", version[i].wall), all(prompt[i]), all(task[i]), fmt.Sprintf("%.0f B", a.firstRequest()))
		switch a.name {
		case "pi":
			r.ratio("First request, against pi's", "%.0f B", agents[0].firstRequest(), a.firstRequest(), 1)
		case "Codex":
			r.ratio("`--version`, against Codex's", "%.1f ms", version[0].wall, version[i].wall, 1.5)
		}
	}
	if len(agents) > len(peers()) {
		againstTheBest(r, "One prompt", prompt[0], prompt[1:])
		againstTheBest(r, "20 shell steps", task[0], task[1:])
	}
}

func againstTheBest(r *report, figure string, own cost, others []cost) {
	best := others[0]
	for _, c := range others {
		best.cpu, best.memory = min(best.cpu, c.cpu), min(best.memory, c.memory)
	}
	r.ratio(figure+": CPU time, against the best peer's", "%.0f ms", own.cpu, best.cpu, 0.5)
	r.ratio(figure+": memory, against the best peer's", "%.0f MB", own.memory, best.memory, 2.0/3)
}

func manySkills(r *report) {
	bare, full := newAgent(r.b, ours(), rig.Binary("agent-code")), newAgent(r.b, ours(), rig.Binary("agent-code"))
	for i := range 1000 {
		name := fmt.Sprintf("sample-skill-%d", i)
		full.Write(filepath.Join(full.Data, "skills", name, "SKILL.md"), skillFile(name))
	}
	costs := compare(15, full.task(0), bare.task(0))
	if !strings.Contains(full.model.Requests()[0].System, "sample-skill-0") {
		r.b.Fatal("the agent did not find the skills")
	}
	r.atMost("1,000 skills: growth of the first request", "%.0f B", full.firstRequest()-bare.firstRequest(), 8000)
	r.ratio("1,000 skills: one prompt, against none", "%.1f ms", costs[0].wall, costs[1].wall, 2)
}

// skillFile has about the size of a real SKILL.md.
func skillFile(name string) string {
	return rig.SkillFile(name, "1.0.0", strings.Repeat("Use it when a table needs another format. ", 6)) +
		strings.Repeat("\n## A step\n\nRead the **table** with `convert --check`, and compare [the result](result.md) with it:\n\n- every row is kept\n- no column moves\n", 60)
}

func manyChats(r *report) {
	bare, full := newAgent(r.b, ours(), rig.Binary("agent-code")), newAgent(r.b, ours(), rig.Binary("agent-code"))
	storeChats(r.b, full.Machine, 10_000, 4)
	costs := compare(9, full.task(taskSteps), full.task(0), bare.task(taskSteps), bare.task(0))
	// The limit leaves room for noise. Work in proportion to the chats would be far past it.
	r.ratio("10,000 stored chats: CPU time of a step, against none", "%.2f ms",
		(costs[0].cpu-costs[1].cpu)/taskSteps, (costs[2].cpu-costs[3].cpu)/taskSteps, 1.2)
}

// agent is a product with a machine and a scripted model of its own.
type agent struct {
	product
	*rig.Machine
	b       *testing.B
	program string
	model   *modeltest.Server
	// The model asks for steps commands, and counts the tasks in which it saw the output of all.
	steps, finished atomic.Int64
}

func newAgent(b *testing.B, p product, program string) *agent {
	a := &agent{product: p, Machine: peerMachine(b), b: b, program: program}
	a.model = modeltest.StartFunc(a.answer)
	b.Cleanup(a.model.Close)
	p.configure(b, a.Machine, a.model.URL)
	return a
}

func (a *agent) answer(request modeltest.Request) modeltest.Step {
	if len(request.Tools) == 0 {
		return modeltest.Step{Text: "A title"}
	}
	var done int64
	for _, message := range request.Messages {
		if message.Role != model.Tool {
			continue
		}
		if !slices.Contains(strings.Split(message.Text, "\n"), fmt.Sprintf("step-%d", done)) {
			return modeltest.Step{Text: "A command's output is missing from: " + message.Text}
		}
		done++
	}
	if done < a.steps.Load() {
		return modeltest.Step{Calls: []modeltest.Call{{Name: a.tool, Arguments: fmt.Sprintf(a.arguments, fmt.Sprintf("echo step-%d", done))}}}
	}
	a.finished.Add(1)
	return modeltest.Step{Text: "Done."}
}

func (a *agent) version() cost {
	c, _ := timed(a.b, a.Command(a.program, "--version"))
	return c
}

func (a *agent) task(steps int64) func() cost {
	return func() cost {
		a.steps.Store(steps)
		c, result := weighed(a.b, a.Machine, a.program, append(strings.Fields(a.args), "Do the task.")...)
		if a.finished.Swap(0) == 0 {
			a.b.Fatalf("the task was not finished by %s", result)
		}
		return c
	}
}

// firstRequest is the size of the first body that offered tools.
func (a *agent) firstRequest() float64 {
	requests := a.model.Requests()
	return float64(len(requests[slices.IndexFunc(requests, func(r modeltest.Request) bool { return len(r.Tools) > 0 })].Body))
}
