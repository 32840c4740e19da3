package chat_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tidwall/sjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

func imported(t *testing.T, store *chat.Store, data []byte) *chat.Branch {
	t.Helper()
	summary, err := store.Import(t.Context(), data, "folder:app")
	check(t, err)
	return resume(t, store, summary.ID)
}

func TestAnExportComesBackTheSame(t *testing.T) {
	here, there := open(t, t.TempDir()), open(t, t.TempDir())
	branch := say(t, here.Start(), "<b>é & \u2028 \x1b[0m 😀", "a")
	say(t, resume(t, here, branch.ID()), "left")
	check(t, say(t, branch, "right").Rename(t.Context(), "Named"))
	data := export(t, here, branch.ID())

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(data)
	check(t, err)
	for _, saved := range [][]byte{data, append([]byte("\ufeff"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...), wide} {
		if again := export(t, there, imported(t, there, saved).ID()); !bytes.Equal(again, data) {
			t.Errorf("it came back as\n%s\nwant\n%s", again, data)
		}
	}
	if got := titles(t, there); len(got) != 1 {
		t.Errorf("importing it three times gave %q", got)
	}
}

func TestAnEditedOrDeletedExportBecomesANewChat(t *testing.T) {
	store := open(t, t.TempDir())
	branch := say(t, store.Start(), "one", "two", "three", "four")
	data := export(t, store, branch.ID())

	expectSaid(t, imported(t, store, bytes.Replace(data, []byte(`"two"`), []byte(`"2"`), 1)), "one", "2", "three", "four")
	shortened, err := sjson.DeleteBytes(data, "events.1")
	check(t, err)
	expectSaid(t, imported(t, store, shortened), "one", "three", "four")
	expectSaid(t, resume(t, store, branch.ID()), "one", "two", "three", "four")

	other := open(t, t.TempDir())
	imported(t, other, bytes.Replace(data, []byte(`"title": "one"`), []byte(`"title": "Better"`), 1))
	imported(t, other, data)
	if got := titles(t, other); len(got) != 1 || got[0] != "Better" {
		t.Errorf("after its title was edited, the list is %q", got)
	}

	check(t, store.Delete(t.Context(), branch.ID()))
	back := imported(t, store, data)
	if expectSaid(t, back, "one", "two", "three", "four"); back.ID() == branch.ID() {
		t.Error("the deleted chat's id came back")
	}
}

func TestEventsOfANewerVersionAreKeptAndLinkTheRest(t *testing.T) {
	var events []string
	parent := ""
	for i, rest := range []string{
		`"v":1,"kind":"user","message":{"role":"user","text":"before"},"mood":"calm"`, `"v":1,"kind":"sketch"`,
		`"v":2,"kind":"user","message":7`, `"v":1,"kind":"user"`, `"v":1,"kind":"user","message":{"role":"user","text":"after"}`,
	} {
		fields := fmt.Sprintf(`"chat":"0123456789abcdef","parent":%q,"clock":%d,"time":"2026-01-01T00:00:00Z",%s}`, parent, i+1, rest)
		parent = fmt.Sprintf("%x", sha256.Sum256([]byte("{"+fields)))
		events = append(events, fmt.Sprintf(`{"id":%q,%s`, parent, fields))
	}
	store := open(t, t.TempDir())
	branch := imported(t, store, []byte(`{"id":"0123456789abcdef","events":[`+strings.Join(events, ",")+`]}`))
	expectSaid(t, branch, "before", "after")
	tree, err := store.Load(t.Context(), branch.ID())
	check(t, err)
	if got := fmt.Sprintf("%s", tree.Export().Events); got != fmt.Sprint(events) || len(branch.Others) > 0 {
		t.Errorf("the export has %s, in %d more branches", got, len(branch.Others))
	}
	if found, err := store.Search(t.Context(), "after"); len(found) != 1 {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestOpenAIMessages(t *testing.T) {
	const list = `[
		{"role":"system","content":"dropped"},
		{"role":"User","content":[{"type":"text","text":"look"},{"type":"image_url","image_url":{"url":"data:image/png;base64,AQI="}}]},
		{"role":"assistant","content":null,"tool_calls":[{"id":"a","function":{"name":"read","arguments":{"path":"x"}}},{"function":{"name":"ls","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"text of x"},
		{"role":"tool","content":"x"},
		{"role":"assistant","function_call":{"name":"pwd","arguments":"{}"}},
		{"role":"function","name":"pwd","content":"/"}]`
	want := []model.Message{
		{Role: model.User, Text: "look", Images: []model.Image{{MediaType: "image/png", Data: []byte{1, 2}}}},
		{Role: model.Assistant, Calls: []model.Call{{ID: "a", Name: "read", Arguments: `{"path":"x"}`}, {ID: "call_2_1", Name: "ls", Arguments: "{}"}}},
		{Role: model.Tool, CallID: "a", Text: "text of x"},
		{Role: model.Tool, CallID: "call_2_1", Text: "x"},
		{Role: model.Assistant, Calls: []model.Call{{ID: "call_5_0", Name: "pwd", Arguments: "{}"}}},
		{Role: model.Tool, CallID: "call_5_0", Text: "/"},
	}
	store := open(t, t.TempDir())
	for _, data := range []string{list, `{"messages":` + list + `}`} {
		var got []model.Message
		for _, e := range imported(t, store, []byte(data)).History() {
			got = append(got, *e.Message)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
	if all, err := store.List(t.Context()); err != nil || all[0].Project != "folder:app" {
		t.Errorf("the import is not the project's: %v, %v", all, err)
	}
}

func TestBadImportsSayWhyAndAddNothing(t *testing.T) {
	store := open(t, t.TempDir())
	for data, want := range map[string]string{
		"": "not valid JSON", "[\n{\"role\":\n": "line 3", `{"a":1}`: "neither", `[]`: "no message", `{"events":[1]}`: "item 1",
		`{"events":[{"v":1,"chat":"c","kind":"user","clock":"1"}]}`:                        "clock",
		`{"events":[{"v":1,"chat":"c","kind":"user","message":{"role":"user","text":5}}]}`: "message.text",
		`[{"role":"user","content":"a"},{"role":"robot"}]`:                                 `message 2 has the role "robot"`,
		"[{\"role\":\"user\",\"content\":\"caf\xe9\"}]":                                    "UTF-8",
		"{\"a\":1}\n{\"a\":2}\n":                                                           "not a session of Claude Code or Codex",
	} {
		if _, err := store.Import(t.Context(), []byte(data), ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", data, err, want)
		}
	}
	if got := titles(t, store); got != nil {
		t.Errorf("the list is %q", got)
	}
}

func TestMarkdownFencesOutput(t *testing.T) {
	task := chat.Of(chat.Task)
	task.Changes = []chat.Change{{Path: "a.go", Status: "modified", Added: 2, Deleted: 1}, {Path: "b.png", Status: "added", Binary: true}}
	got := chat.Markdown("Title", []chat.Event{chat.Said(model.Message{Role: model.Tool, Text: "```\n# no heading"}), task})
	for _, want := range []string{"# Title\n", "``````\n```\n# no heading\n``````\n", "2 files changed, +2 -1", "a.go  (+2 -1)", "b.png  (binary)"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from\n%s", want, got)
		}
	}
}
