package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/e2e/rig"
)

const (
	terminalMessages = 10_000
	// terminalSection is a few hundred bytes of what a model writes.
	terminalSection = "## A step\n\nRead the **table** with `convert --check`, and compare it with the result, row by row, before you go on:\n\n" +
		"- every row is kept\n- no column moves\n\n```go\nfunc check(rows []Row) error {\n\treturn compare(rows, \"result.csv\") // It reads both.\n}\n```\n\n"
)

func BenchmarkTerminal(b *testing.B) {
	r := newReport(b)
	m, chunks := terminalMachine(b)
	terminalStarts(r, m)
	firstAnswer(r)
	switchChats(r)

	m.StopDaemon()
	term := m.Terminal("tui", "--continue")
	term.Resize(160, 50)
	term.See("The latest message", "Now check table 0.")
	both := []int{term.PID(), daemonPID(m)}
	drawn := func(figure string, times int, do func(n int)) {
		walls, before := make([]float64, times), threadTime(b, both...)
		for n := range walls {
			start := time.Now()
			do(n)
			walls[n] = millis(time.Since(start))
		}
		r.atMost(figure+": median", "%.1f ms", percentile(walls, 50), 16)
		r.show("The same: 99th percentile, and mean CPU time", "%.1f ms, %.1f ms", percentile(walls, 99), (threadTime(b, both...)-before)/float64(times))
	}
	press := func(key string) {
		before := term.Screen()
		term.Type(key).Await("a change", func(screen string) bool { return screen != before })
	}
	stream := func(n int) {
		word := fmt.Sprintf("word%d", n)
		chunks <- " " + word + map[bool]string{true: "\n\n"}[n%20 == 19]
		term.See(word)
	}
	drawn("A letter typed in that chat", 300, func(n int) { press(string(rune('a' + n%26))) })
	drawn("A page scrolled", 300, func(int) { press(rig.PageUp) })
	term.Type(rig.Enter)
	chunks <- "Here it is.\n\n"
	term.See("Here it is.")
	drawn("A streamed chunk", 300, stream)
	chunks <- strings.Repeat(terminalSection, 50_000/len(terminalSection)) + "That was long.\n\n"
	term.See("That was long.")
	drawn("A streamed chunk, after 50 KB of the same answer", 300, func(n int) { stream(1000 + n) })
	close(chunks)
	term.Lose("Esc stop")

	time.Sleep(settleTime)
	before, written := threadTime(b, both...), len(term.Raw())
	time.Sleep(10 * time.Second)
	r.atMost("Idle for 10 s: CPU time", "%.1f ms", threadTime(b, both...)-before, 1)
	r.atMost("The same: written to the terminal", "%.0f B", float64(len(term.Raw())-written), 0)
	r.show("The same: memory of the terminal UI, and of the daemon", "%.0f MB, %.0f MB", residentMemory(b, both[0]), residentMemory(b, both[1]))
}

func terminalStarts(r *report, m *rig.Machine) {
	b := r.b
	firstFrame := func(args ...string) func() cost {
		return func() cost {
			start := time.Now()
			term := m.Terminal(args...).See("Settings")
			defer leave(term)
			return cost{wall: millis(time.Since(start))}
		}
	}
	longChat := func() cost {
		start := time.Now()
		term := m.Terminal("tui", "--continue").See("The latest message")
		defer leave(term)
		return cost{wall: millis(time.Since(start)), cpu: threadTime(b, term.PID(), daemonPID(m))}
	}
	costs := compare(15, cold(m, firstFrame("tui")), warm(b, m, firstFrame("tui")),
		cold(m, firstFrame("tui", "--continue")), cold(m, longChat), warm(b, m, longChat))
	r.atMost("First frame, with no daemon running", "%.0f ms", costs[0].wall, 100)
	r.atMost("The same, with a daemon", "%.0f ms", costs[1].wall, 100)
	r.atMost("First frame, resuming a chat of 10,000 messages with no daemon running", "%.0f ms", costs[2].wall, 100)
	r.show("Until that chat is on the screen: wall and CPU time", "%.0f ms, %.0f ms", costs[3].wall, costs[3].cpu)
	r.show("The same, with a daemon", "%.0f ms, %.0f ms", costs[4].wall, costs[4].cpu)
}

func leave(term *rig.Terminal) { term.Type(rig.Ctrl('c')).Wait() }

// firstAnswer finds when a new chat is usable. The first frame does not wait for that.
func firstAnswer(r *report) {
	m := rig.NewMachine(r.b, nil)
	useModel(m, echoModel(r.b))
	answered := func() cost {
		start := time.Now()
		term := m.Terminal("tui").See("Settings").Say("Hello there.").See("You said: Hello there.")
		wall := millis(time.Since(start))
		leave(term.Lose("Esc stop"))
		return cost{wall: wall}
	}
	costs := compare(15, cold(m, answered), warm(r.b, m, answered))
	r.show("Until a message typed at the first frame is answered: with no daemon running, and with one",
		"%.0f ms, %.0f ms", costs[0].wall, costs[1].wall)
}

func switchChats(r *report) {
	m := rig.NewMachine(r.b, nil)
	defer m.StopDaemon()
	useModel(m, echoModel(r.b))
	storeLongChat(r.b, m)
	const long, short = "You said: The long one.", "You said: The short one."
	term := m.Terminal("tui", "--continue").See("The latest message")
	defer leave(term)
	term.Say("The long one.").See(long).Lose("Esc stop")
	term.Type("\x1bt").Lose(long).Say("The short one.").See(short).Lose("Esc stop")
	both := []int{term.PID(), daemonPID(m)}

	switchTo := func(text string) func() cost {
		return func() cost {
			term.Type("\x1bj").See("Go to which chat?")
			time.Sleep(400 * time.Millisecond) // An earlier Enter is taken for typing.
			before, start := threadTime(r.b, both...), time.Now()
			term.Type(rig.Enter).See(text)
			return cost{wall: millis(time.Since(start)), cpu: threadTime(r.b, both...) - before}
		}
	}
	costs := compare(9, switchTo(long), switchTo(short))
	r.show("Switching to a short open chat: wall and CPU time", "%.0f ms, %.0f ms", costs[1].wall, costs[1].cpu)
	r.show("The same, to one of 10,000 messages", "%.0f ms, %.0f ms", costs[0].wall, costs[0].cpu)
}

// terminalMachine has one long chat, and a streamingModel.
func terminalMachine(b *testing.B) (*rig.Machine, chan string) {
	m := rig.NewMachine(b, nil)
	url, chunks := streamingModel(b)
	useModel(m, url)
	storeLongChat(b, m)
	return m, chunks
}

// streamingModel streams what is sent on chunks until that is closed.
func streamingModel(b *testing.B) (url string, chunks chan string) {
	chunks = make(chan string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// The agent first asks what the endpoint knows of the model.
		if !strings.HasSuffix(request.URL.Path, "/chat/completions") {
			http.NotFound(w, request)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			select {
			case <-request.Context().Done():
				return
			case text, more := <-chunks:
				if !more {
					fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
					return
				}
				fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", text)
				_ = http.NewResponseController(w).Flush() // The chunk then never shows, which fails the run.
			}
		}
	}))
	b.Cleanup(server.Close)
	return server.URL, chunks
}

func storeLongChat(b *testing.B, m *rig.Machine) {
	m.OK("config", "set", "context_window", "100000000")
	messages := make([]map[string]string, terminalMessages)
	for i := range messages {
		messages[i] = map[string]string{"role": "user", "content": fmt.Sprintf("Now check table %d.", i)}
		if i%2 == 1 {
			messages[i] = map[string]string{"role": "assistant", "content": strings.Repeat(terminalSection, 2)}
		}
	}
	messages[len(messages)-1]["content"] += "The latest message."
	list, err := json.Marshal(messages)
	rig.Check(b, err)
	m.Write("../chat.json", string(list))
	m.OK("chats", "import", "../chat.json")
}

// threadTime is the CPU time that running processes have used, in milliseconds and to the nanosecond.
func threadTime(b *testing.B, pids ...int) (total float64) {
	for _, pid := range pids {
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		rig.Check(b, err)
		if len(threads) == 0 {
			b.Fatalf("process %d has ended", pid)
		}
		for _, thread := range threads {
			if counts, err := os.ReadFile(thread); err == nil {
				total += number(b, strings.Fields(string(counts))[0]) / 1e6
			}
		}
	}
	return total
}
