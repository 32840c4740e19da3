//go:build linux

package toolset_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/tool/mcp"
	"github.com/agent-code/agent-code/client/internal/app/toolset"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/sandboxtest"
)

func TestEachChatRunsCommandsInItsOwnEnvironment(t *testing.T) {
	t.Setenv("OF_THE_PROCESS", "leaked")
	m := newMachine(t)
	root := m.home + "/project"
	runners := map[string]*toolset.Runner{}
	for _, name := range []string{"a", "b"} {
		sandboxtest.Write(t, m.home, files{name + "/probe": "#!/bin/sh\necho " + name, name + ".npmrc": "tag=" + name + "\n"})
		settings := m.settings("PATH="+m.home+"/"+name+":"+os.Getenv("PATH"), "MINE="+name, "OPENAI_API_KEY=key",
			"NPM_CONFIG_USERCONFIG="+m.home+"/"+name+".npmrc")
		runners[name] = m.runner(settings, root)
		sandboxtest.Must(t, runners[name], root, "true")
	}
	const script = `probe; echo "$MINE[$OF_THE_PROCESS$OPENAI_API_KEY]"`
	for name, runner := range runners {
		want := name + "\n" + name + "[]\n"
		if got := sandboxtest.Must(t, runner.Host, root, script); got != want {
			t.Errorf("%s printed %q outside the sandbox", name, got)
		}
		if got := sandboxtest.Must(t, runner, root, script+"; cat ~/.npmrc"); got != want+"tag="+name+"\n" {
			t.Errorf("%s printed %q in the sandbox", name, got)
		}
	}
}

// recordingProxy refuses every request, and returns its URL and a function that tells what it has seen.
func recordingProxy(t *testing.T) (string, func() string) {
	var mu sync.Mutex
	var seen string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		seen += fmt.Sprintln(r.Host, r.Header.Get("Authorization"))
		http.Error(w, "refused", http.StatusBadRequest)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL, func() string {
		mu.Lock()
		defer mu.Unlock()
		return seen
	}
}

func TestEachChatUsesItsOwnKeyAndProxy(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "of-the-process")
	m := newMachine(t)
	sandboxtest.Write(t, m.home, files{".config/agent-code/agent_config.json": `{"mcp_servers": {
		"filed": {"type": "http", "url": "http://mcp.example", "headers": {"Authorization": "${MINE}"}}}}`})
	for _, name := range []string{"a", "b"} {
		proxy, seen := recordingProxy(t)
		settings := m.settings("HTTP_PROXY="+proxy, "MINE="+name,
			"OPENAI_BASE_URL=http://"+name+".example/v1", "OPENAI_API_KEY=key-"+name)
		target, err := settings.Target()
		m.check(err)
		provider, err := settings.Endpoint(t.Context(), target)
		m.check(err)
		_, modelErr := provider.Complete(t.Context(), model.Request{Model: "any"}, nil)
		provider.Close()
		set := m.tools(toolset.Options{Settings: settings, Root: m.home + "/project"})
		_, _, serverErr := set.Servers().Offers(t.Context(), "filed", true)
		for _, want := range []string{name + ".example Bearer key-" + name, "mcp.example " + name} {
			if !strings.Contains(seen(), want+"\n") {
				t.Errorf("the proxy saw %q, without %q (%v; %v)", seen(), want, modelErr, serverErr)
			}
		}
	}
}

func TestAChatsOwnServersWinAndAreTakenLiterally(t *testing.T) {
	m := newMachine(t)
	sandboxtest.Write(t, m.home, files{
		".config/agent-code/agent_config.json": `{"mcp_servers": {"docs": {"url": "http://filed.example"}}}`,
	})
	for core, want := range map[bool]string{false: "editor.example ${MINE}", true: ""} {
		proxy, seen := recordingProxy(t)
		own := mcp.Config{Type: mcp.HTTP, URL: "http://editor.example", Headers: map[string]string{"Authorization": "${MINE}"}}
		set := m.tools(toolset.Options{
			Settings: m.settings("HTTP_PROXY="+proxy, "MINE=filled"), Root: m.home + "/project", Core: core,
			Servers: map[string]mcp.Config{"docs": own},
		})
		_, _, err := set.Servers().Offers(t.Context(), "docs", true)
		if first, _, _ := strings.Cut(seen(), "\n"); first != want {
			t.Errorf("with core %v the proxy saw %q (%v)", core, seen(), err)
		}
	}
}

func TestBubblewrapIsTriedUntilItWorksAndThenNoMore(t *testing.T) {
	m := newMachine(t)
	sandboxtest.Write(t, m.home, files{"bin/bwrap": "#!/bin/sh\necho tried >>$HOME/trials; test -e $HOME/mended"})
	settings := m.settings("PATH="+m.home+"/bin", "AGENT_CODE_LANDLOCK_ABI=1")
	try := func() error {
		runner := toolset.NewRunner(settings, &m.shared, m.home+"/project", func() bool { return false }, func(string) {})
		defer runner.Close()
		return runner.Unavailable()
	}
	if try() == nil {
		t.Fatal("a bwrap that fails passed")
	}
	m.outside("touch mended")
	var chats sync.WaitGroup
	for range 20 {
		chats.Go(func() {
			if err := try(); err != nil {
				t.Error(err)
			}
		})
	}
	chats.Wait()
	if got := m.outside("cat trials"); got != "tried\ntried\n" {
		t.Errorf("the trials were %q", got)
	}
}
