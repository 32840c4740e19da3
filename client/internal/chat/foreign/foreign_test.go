package foreign_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/chat/foreign"
)

const (
	claudeFile = "testdata/claude/projects/-home-ada-shop/5e551011-0000-4000-8000-000000000001.jsonl"
	codexFile  = "testdata/codex/sessions/2026/03/02/rollout-2026-03-02T10-00-00-019c0000-0000-7000-8000-000000000001.jsonl"
	forkFile   = "testdata/codex/archived_sessions/rollout-2026-03-02T10-02-00-019c0000-0000-7000-8000-000000000003.jsonl"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func longAfter() time.Time { return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC) }

func readBytes(t *testing.T, data []byte, now time.Time) (foreign.Chat, error) {
	log, ok := foreign.FromBytes(t.Context(), data)
	if !ok {
		return foreign.Chat{}, foreign.ErrEmpty
	}
	return log.Read(t.Context(), now)
}

// outline has a line for each step, which starts with its parent's index unless that is the step before.
func outline(c foreign.Chat) string {
	var out strings.Builder
	for i, s := range c.Steps {
		if s.After != i-1 {
			fmt.Fprintf(&out, "after %d: ", s.After)
		}
		fmt.Fprint(&out, s.Kind)
		show := func(shown bool, format string, args ...any) {
			if shown {
				fmt.Fprintf(&out, " "+format, args...)
			}
		}
		if m := s.Message; m != nil {
			show(m.CallID != "", "%s", m.CallID)
			show(m.Text != "", "%q", m.Text)
			show(m.Reasoning != "", "thinks %q", m.Reasoning)
			show(m.Calls != nil, "%v", m.Calls)
			show(m.Images != nil, "images %d", len(m.Images))
			show(m.IsError, "failed")
		}
		show(s.Text != "", "%q", s.Text)
		show(s.Context != "", "with %q", s.Context)
		show(s.Keep > 0, "keeps %d", s.Keep)
		show(s.Steers, "steers")
		show(s.Stopped, "stopped")
		out.WriteString("\n")
	}
	return out.String()
}

func wantOutline(t *testing.T, c foreign.Chat, want string) {
	t.Helper()
	if got := outline(c); got != strings.TrimPrefix(want, "\n") {
		t.Errorf("got\n%s\nwant%s", got, want)
	}
}

func TestClaudeCodesSession(t *testing.T) {
	logs, err := foreign.FindClaude("testdata/claude")
	check(t, err)
	if len(logs) != 1 {
		t.Fatalf("found %d logs, want 1", len(logs))
	}
	c, err := logs[0].Read(t.Context(), longAfter())
	check(t, err)
	wantOutline(t, c, `
user "Fix the café’s cart" with "The file cart.go:\npackage cart"
assistant "Looking." thinks "Look first." [{c1 Bash {"command":"go test"}} {c2 Read {"file_path":"cart.png"}} {c3 Agent {"prompt":"Find the total"}}]
tool c2 images 1
tool c1 "FAIL" failed
tool c3 "In sum.go"
user "Keep it short" steers
assistant "Fixed."
user "Add a tax"
assistant "I will rewri" stopped
after 6: user "/tax 20%" with "Add a tax of 20%."
assistant "Taxed."
compaction "The cart is fixed and taxed." keeps 1
user "Ship it" with "<bash-input>ls</bash-input>"
user "Again"
assistant "Shipped."
`)
	got := fmt.Sprint(c.Title, "|", c.Dir, "|", c.Steps[1].Model, "|", c.Steps[0].Time.Format(time.DateTime), "|", c.Warnings)
	if want := "The cart|/home/ada/shop|claude-x|2026-03-02 09:00:02|[]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

const codexStart = `
user "<div> is off" images 1
assistant "Looking." thinks "Look first." [{c1 exec_command {"cmd":"go test"}} {c2 apply_patch {"input":"*** Begin Patch\n*** End Patch"}}]
tool c1 "Process exited with code 1\nOutput:\nFAIL" failed
tool c2 "Exit code: 0\nOutput:\nExit code: 1"
assistant [{c3 mcp__docs__find {}}]
tool c3 "Found"
user "Keep it short" steers
assistant [{call_7 web_search {"type":"search","query":"div"}}]
tool call_7 "[the provider ran this search, and Codex did not keep its results]"
assistant "Fixed."`

func TestCodexsSessions(t *testing.T) {
	logs, err := foreign.FindCodex(t.Context(), "testdata/codex")
	check(t, err)
	if len(logs) != 4 {
		t.Fatalf("found %d logs, want 4", len(logs))
	}
	reverted, err := logs[0].Read(t.Context(), longAfter())
	check(t, err)
	wantOutline(t, reverted, codexStart+`
user "Add a tax"
assistant "I will rewri" stopped
after 9: rewind "Rewound in Codex."
user "Add a tax of 20%"
assistant "Taxed."
compaction "The cart is taxed."
user "Ship it"
assistant "Shipped."
`)
	got := fmt.Sprint(reverted.Title, "|", reverted.Dir, "|", reverted.Remote, "|", reverted.Steps[1].Model)
	if want := "The cart|/home/ada/shop|git@example.com:ada/shop.git|gpt-x"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	fork, err := logs[1].Read(t.Context(), longAfter())
	check(t, err)
	wantOutline(t, fork, codexStart+`
user "Add a tax of 20%"
assistant "Taxed."
user "Round it"
assistant "Rounded."
after 11: rewind "Rewound in Codex."
`)
	if _, err := logs[2].Read(t.Context(), longAfter()); !errors.Is(err, foreign.ErrEmpty) {
		t.Errorf("a subagent's log gave %v", err)
	}

	early, err := logs[3].Read(t.Context(), longAfter())
	check(t, err)
	wantOutline(t, early, `
user "List it"
assistant [{c1 shell {"command":["ls"]}}]
tool c1 "{\"output\":\"no\",\"metadata\":{\"exit_code\":2}}" failed
assistant "Nothing."
`)
	if early.Dir != "/home/ada/shop" {
		t.Errorf("its folder is %q", early.Dir)
	}

	for path, want := range map[string]foreign.Chat{codexFile: reverted, forkFile: fork} {
		log, _ := foreign.Open(t.Context(), path)
		if got, err := log.Read(t.Context(), longAfter()); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("by its name, %s gives %v and\n%s", path, err, outline(got))
		}
	}
}

func TestSessionsWithFewFieldsAreWholeAndApart(t *testing.T) {
	const (
		asks    = `{"type":"user","message":{"content":"Q"}`
		answers = `{"type":"assistant","message":{"content":"A"}`
		items   = `{"type":"response_item","payload":{"type":"message","role":"user","content":"Q"}}
			{"type":"response_item","payload":{"type":"message","role":"assistant","content":"A"}}`
	)
	for name, session := range map[string]string{
		"projects/p/bare-#":                           asks + "}\n" + answers + "}",
		"projects/p/plain-#":                          `{"type":"user","message":"Q"}` + "\n" + `{"type":"assistant","message":"A"}`,
		"projects/p/same-uuids-#":                     asks + `,"uuid":"u"}` + "\n" + answers + `,"uuid":"a","parentUuid":null}`,
		"sessions/#":                                  items,
		"sessions/rollout-#":                          `{"type":"session_meta","payload":{"id":"#"}}` + "\n" + items,
		"sessions/rollout-2026-03-02T10-00-00-chat_#": `{"type":"session_meta","payload":{}}` + "\n" + items,
	} {
		home := t.TempDir()
		for _, n := range []string{"1", "2"} {
			path := filepath.Join(home, strings.ReplaceAll(name, "#", n)+".jsonl")
			check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			check(t, os.WriteFile(path, []byte(strings.ReplaceAll(session, "#", n)), 0o600))
		}
		ofClaude, claudeErr := foreign.FindClaude(home)
		ofCodex, codexErr := foreign.FindCodex(t.Context(), home)
		check(t, errors.Join(claudeErr, codexErr))
		ids := map[string]bool{}
		for _, found := range append(ofClaude, ofCodex...) {
			log, recognised := foreign.Open(t.Context(), found.Path())
			c, err := log.Read(t.Context(), time.Unix(0, 0))
			if got := outline(c); !recognised || err != nil || got != "user \"Q\"\nassistant \"A\"\n" {
				t.Errorf("%s gives %v and\n%s", name, err, got)
			}
			ids[c.ID] = true
		}
		if len(ids) != 2 {
			t.Errorf("two files %s are %d chats", name, len(ids))
		}
	}
}

func TestACallsArgumentsAndOutputMayBeObjects(t *testing.T) {
	c, err := readBytes(t, []byte(`{"type":"response_item","payload":{"type":"message","role":"user","content":"Q"}}
		{"type":"response_item","payload":{"type":"function_call","call_id":"c","name":"sh","arguments":{"cmd": "ls"}}}
		{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":{"text": "x"}}}`), longAfter())
	check(t, err)
	wantOutline(t, c, `
user "Q"
assistant [{c sh {"cmd":"ls"}}]
tool c "{\"text\":\"x\"}"
`)
}

func TestASummaryBeforeItsLineIsTheTitle(t *testing.T) {
	c, err := readBytes(t, []byte(`{"type":"summary","summary":"Ours","leafUuid":"u"}
		{"type":"summary","summary":"Another file's","leafUuid":"x"}
		{"type":"user","uuid":"u","message":{"content":"Q"}}`), longAfter())
	if err != nil || c.Title != "Ours" {
		t.Errorf("got %q, %v", c.Title, err)
	}
}

func TestATimeIsReadOrNamed(t *testing.T) {
	want := time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	for stamp, readable := range map[string]bool{
		`"2026-03-02T11:00:00+01:00"`: true, `"2026-03-02T11:00:00+0100"`: true, `"2026-03-02 10:00:00.000"`: true,
		`1772445600`: true, `1772445600000`: true, `"1772445600.0"`: true,
		`"yesterday"`: false, `"NaN"`: false, `1e30`: false, `-1`: false, `{}`: false,
	} {
		c, err := readBytes(t, []byte(`{"type":"user","message":{"content":"Q"},"timestamp":`+stamp+`}`), longAfter())
		check(t, err)
		named := len(c.Warnings) == 1 && strings.Contains(c.Warnings[0], stamp)
		if c.Steps[0].Time.Equal(want) != readable || named == readable {
			t.Errorf("%s gives %v and %q", stamp, c.Steps[0].Time, c.Warnings)
		}
	}
}

func TestAStopHooksWordsAreNotThePersons(t *testing.T) {
	for _, line := range []string{
		`{"type":"user","message":{"content":"Stop hook feedback:\nTest it"}}`,
		`{"type":"user","isMeta":true,"message":{"content":"Stop hook feedback: Test it"}}`,
		`{"type":"response_item","payload":{"type":"message","role":"user","content":"<hook_prompt hook_run_id=\"1\">Test it</hook_prompt>"}}`,
	} {
		c, err := readBytes(t, []byte(line), longAfter())
		check(t, err)
		wantOutline(t, c, fmt.Sprintf("user %q steers\n", chat.Objection+"Test it"))
	}
}

func TestAForkWithoutItsBeginningNamesTheFile(t *testing.T) {
	_, err := readBytes(t, contentOf(t, forkFile), longAfter())
	if err == nil || !strings.Contains(err.Error(), "000000000002.jsonl") {
		t.Errorf("got %v", err)
	}
}

func TestHoweverAFileIsSavedItReadsTheSame(t *testing.T) {
	packer, err := zstd.NewWriter(nil)
	check(t, err)
	for _, path := range []string{claudeFile, codexFile} {
		data := contentOf(t, path)
		want, err := readBytes(t, data, longAfter())
		check(t, err)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
		check(t, err)
		for name, saved := range map[string][]byte{
			"windows.jsonl":    append([]byte("\ufeff\r\n"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n \r\n"))...),
			"spaced.txt":       bytes.TrimSpace(bytes.ReplaceAll(data, []byte(`":"`), []byte(`": "`))),
			"wide.jsonl":       wide,
			"packed.jsonl.zst": packer.EncodeAll(data, nil),
		} {
			name = filepath.Join(t.TempDir(), name)
			check(t, os.WriteFile(name, saved, 0o600))
			log, _ := foreign.Open(t.Context(), name)
			if got, err := log.Read(t.Context(), longAfter()); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s as %s gives %v and\n%s", path, name, err, outline(got))
			}
		}
	}
}

func TestADamagedLineIsNamedAndTheRestIsKept(t *testing.T) {
	data := bytes.Replace(contentOf(t, claudeFile), []byte(`"Keep it short"`), []byte(`"Keep`), 1)
	c, err := readBytes(t, append(data, `{"parentUuid":"a9","ty`...), longAfter())
	check(t, err)
	if !strings.Contains(outline(c), "tool c3 \"In sum.go\"\nassistant \"Fixed.\"\n") || len(c.Steps) != 14 {
		t.Errorf("got\n%s", outline(c))
	}
	if len(c.Warnings) != 1 || !strings.HasPrefix(c.Warnings[0], "line 16 and 1 more") {
		t.Errorf("the warnings are %q", c.Warnings)
	}
}

func TestALineWithoutEndIsRefused(t *testing.T) {
	_, err := readBytes(t, append(contentOf(t, codexFile), make([]byte, chat.MaxEventSize+1<<20)...), longAfter())
	if err == nil || err.Error() != "line 26 cannot be read: it is longer than 64 MiB" {
		t.Errorf("got %v", err)
	}
}

func TestAnImageThatAProviderWouldRefuseBecomesANote(t *testing.T) {
	c, err := readBytes(t, bytes.ReplaceAll(contentOf(t, claudeFile), []byte("iVBORw0K"), []byte("AAAAAAAA")), longAfter())
	check(t, err)
	if !strings.Contains(outline(c), "tool c2 \"[image not imported]\"\n") {
		t.Errorf("got\n%s", outline(c))
	}
}

func openStore(t testing.TB) *chat.Store {
	t.Helper()
	store, err := chat.Open(t.Context(), t.TempDir())
	check(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func imported(t *testing.T, store *chat.Store, c foreign.Chat) chat.Tree {
	t.Helper()
	id, _, err := store.ImportTranscript(t.Context(), c.Transcript, true)
	check(t, err)
	tree, err := store.Load(t.Context(), id)
	check(t, err)
	return tree
}

func TestImportingAfterEveryLineGivesTheSameChatAsOnce(t *testing.T) {
	for _, path := range []string{claudeFile, codexFile} {
		lines := slices.Collect(bytes.Lines(contentOf(t, path)))
		whole, err := readBytes(t, bytes.Join(lines, nil), longAfter())
		check(t, err)
		store, now := openStore(t), whole.Steps[0].Time
		var grown chat.Tree
		for n := range lines {
			c, err := readBytes(t, bytes.Join(lines[:n+1], nil), now)
			if errors.Is(err, foreign.ErrEmpty) {
				continue
			}
			check(t, err)
			grown = imported(t, store, c)
		}
		once := imported(t, openStore(t), whole)
		if got, want := texts(grown), texts(once); !slices.Equal(got, want) {
			t.Errorf("%s: got\n%q, want\n%q", path, got, want)
		}
	}
}

// texts has each branch as a person would read it.
func texts(tree chat.Tree) (branches []string) {
	for _, leaf := range tree.Leaves() {
		path, _ := tree.Path(string(leaf.ID))
		branches = append(branches, chat.Markdown(tree.Title, path))
	}
	return branches
}

// Another machine, with another version, must make the same events, or sync shows the chat twice.
func TestIdsStayAsTheyWereReleased(t *testing.T) {
	for path, want := range map[string]string{claudeFile: "985079f75b426c2b@d2b524ae", codexFile: "2d7538a56f22f509@6ae9a1af"} {
		c, err := readBytes(t, contentOf(t, path), longAfter())
		check(t, err)
		if got := imported(t, openStore(t), c).Branches()[0].Ref; got != want {
			t.Errorf("%s is imported as %s, want %s", path, got, want)
		}
	}
}

// Whatever is read is a tree that can be stored whole, and a second import adds nothing to it.
func FuzzRead(f *testing.F) {
	f.Add(contentOf(f, claudeFile))
	f.Add(contentOf(f, codexFile))
	f.Add([]byte(`{"type":"assistant","uuid":"a","message":{"content":"x"}}` + "\n" + `{"type":"user","message":{"content":"y"}}`))
	store := openStore(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := readBytes(t, data, time.Unix(0, 0))
		if err != nil {
			return
		}
		for i, s := range c.Steps {
			if s.After >= i || s.After >= 0 && s.Clock <= c.Steps[s.After].Clock {
				t.Fatalf("step %d does not come after its parent:\n%s", i, outline(c))
			}
		}
		c.ID, c.Title = chat.NewID(), ""
		if tree := imported(t, store, c); len(tree.Events) != len(c.Steps) {
			t.Errorf("%d events are stored of\n%s", len(tree.Events), outline(c))
		}
		if _, outcome, err := store.ImportTranscript(t.Context(), c.Transcript, false); outcome != chat.Unchanged {
			t.Errorf("a second import gave %q, %v", outcome, err)
		}
	})
}
