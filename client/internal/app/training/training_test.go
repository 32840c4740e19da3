package training_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/agent-code/agent-code/client/internal/agent/checkpoint"
	"github.com/agent-code/agent-code/client/internal/app/training"
	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
)

// treeOf makes a chat of words, one an event. Each follows the one before, or after "^N" the Nth.
// A word's first letter is its kind, and the word is its text.
func treeOf(script string) (tree chat.Tree) {
	parent := ""
	for word := range strings.FieldsSeq(script) {
		message := model.Message{Role: model.User, Text: word}
		e := chat.Event{}
		switch word[0] {
		case '^':
			parent = word[1:] + "."
			continue
		case 'u':
			e = chat.Said(message)
		case 's':
			e = chat.Said(message)
			e.Steers = true
		case 'h':
			message.Text = chat.Objection + word
			e = chat.Said(message)
			e.Steers = true
		case 'i':
			message.Images = []model.Image{{}}
			e = chat.Said(message)
		case 'a', 'x':
			e = chat.Said(model.Message{Role: model.Assistant, Text: word, Reasoning: "private"})
			e.Stopped = word[0] == 'x'
		case 'c':
			e = chat.Said(model.Message{Role: model.Assistant, Calls: []model.Call{{ID: "id", Name: word, Arguments: "{}"}}})
		case 'r':
			e = chat.Said(model.Message{Role: model.Tool, CallID: "id", Text: word})
		case 'k':
			e = chat.Of(chat.Task)
			e.Checkpoint = word
		case 'z':
			e = chat.Of(chat.Compaction)
			e.Text = word
		case '<':
			e = chat.Of(chat.Rewind)
		}
		e.Clock = int64(len(tree.Events) + 1)
		e.ID, e.Parent = chat.ID(strconv.FormatInt(e.Clock, 10)+"."), chat.ID(parent)
		tree.Events, parent = append(tree.Events, e), string(e.ID)
	}
	return tree
}

func export(t *testing.T, format training.Format, trees ...chat.Tree) (lines []string) {
	t.Helper()
	w := training.NewWriter(format, func(example any) error {
		line, err := json.Marshal(example)
		lines = append(lines, string(line))
		return err
	})
	history := map[string]checkpoint.State{
		"kept": checkpoint.Standing, "kundone": checkpoint.Undone, "kpartly": checkpoint.PartlyUndone,
	}
	for _, tree := range trees {
		if err := w.Add(tree, nil, history); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

// words gives a list of messages as treeOf takes them, with brackets around what is not learned.
func words(line, path string) string {
	var all []string
	for _, m := range gjson.Get(line, path).Array() {
		text := m.Get("content").Str + m.Get("tool_calls.0.function.name").Str
		if _, summary, isSummary := strings.Cut(text, "summary:\n\n"); isSummary {
			text = summary
		}
		if m.Get("role").Str == "system" {
			text = "system:" + strings.TrimPrefix(text, chat.Objection)
		}
		if m.Get("weight").Raw == "0" {
			text = "(" + text + ")"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

func TestWhatIsTaught(t *testing.T) {
	for script, want := range map[string][]string{
		"u1 c1 r1 a1 kept u2 a2":     {"u1 c1 r1 a1 u2 a2"},
		"u1 c1 r1 s1 a1":             {"u1 c1 r1 s1 a1"},
		"u1 a1 h1 c2 r2 a2":          {"u1 (a1) system:h1 c2 r2 a2"},
		"u1 a1 h1":                   nil,
		"u1":                         nil,
		"u1 c1 r1":                   nil,
		"u1 x1":                      nil,
		"u1 x1 a1":                   {"u1 (x1) a1"},
		"u1 a1 kundone":              nil,
		"u1 a1 u2 c2":                {"u1 a1"},
		"u1 x1 u2 a2":                {"u1 (x1) u2 a2"},
		"u1 a1 kpartly u2 a2":        {"u1 (a1) u2 a2"},
		"u1 a1 kundone u2 a2":        {"u1 u2 a2"},
		"u1 a1 kundone u1 a2":        {"u1 a2"},
		"i1 a1 u2 a2":                {"i1\n[image left out] (a1) u2 a2"},
		"u1 a1 u2 a2 u3 a3 ^2 u4 a4": {"u1 a1 u4 a4"},
		"u1 a1 u2 a2 ^2 <":           {"u1 a1"},
		"u1 a1 u2 ^2 u3 a3 ^3 a2":    {"u1 a1 u2 a2", "u1 (a1) u3 a3"},
		"u1 a1 u2 c2 r2 z1 a2 u3 a3": {"u1 a1 u2 c2", "z1 a2 u3 a3"},
		"z1 u1 a1":                   {"z1 u1 a1"},
		"u1 a1 ^9 a2":                {"u1 a1"},
	} {
		var got []string
		for _, line := range export(t, training.SFT, treeOf(script)) {
			got = append(got, words(line, "messages"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}
}

func TestWhatIsPaired(t *testing.T) {
	for script, want := range map[string][]string{
		"u1 a1 u2 a2":                                 nil,
		"u1 a1 u2 a2 u3 a3 ^2 u4 c4 r4 a4":            {"u1 a1 u4: c4 > a2"},
		"u1 a1 u2 c2 r2 a2 ^2 < u3 a3":                {"u1 a1 u3: a3 > c2"},
		"u1 c1 r1 c2 r2 a2 kundone u1 c1 r3 c4 r4 a4": {"u1 c1 r3: c4 > c2"},
		"u1 c1 r1 a1 kundone u1 c1 r2 a2":             {"u1 c1 r2: a2 > a1"},
		"u1 c1 r1 kundone u1 c1 r1 a2":                nil,
		"u1 a1 kundone u1 a2 h2 a3":                   nil,
		"u1 a1 u2 x2 ^2 u3 a3 ^2 u4 a4":               {"u1 a1 u4: a4 > a3", "u1 a1 u4: a4 > x2"},
		"u1 a1 kundone u1 a2":                         {"u1: a2 > a1"},
		"u1 a1 kundone u2 a2 kundone u3 a3":           {"u1 u2 u3: a3 > a2", "u1 u2 u3: a3 > a1"},
		"u1 a1 kundone u2 a1":                         nil,
		"u1 a1 kundone u2 x2":                         nil,
		"u1 a1 kundone u2 c2 r2 s2 a2":                nil,
		"u1 c1 r1 s1 a1 kundone u1 a2":                {"u1: a2 > c1"},
		"u1 a1 u2 ^2 u3 a3":                           nil,
		"u1 a1 u2 a2 ^2 u3 a3 ^4 u4 a4":               nil,
		"u1 a1 z1 u2 a2 kundone u2 a3 u4 a4 z":        {"z1 u2: a3 > a2"},
	} {
		var got []string
		for _, line := range export(t, training.DPO, treeOf(script)) {
			got = append(got, fmt.Sprintf("%s: %s > %s",
				words(line, "input.messages"), words(line, "preferred_output"), words(line, "non_preferred_output")))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}
}

func TestAForkTeachesOnlyItsOwnTasks(t *testing.T) {
	lines := export(t, training.SFT, treeOf("u1 a1"), treeOf("u1 a1"), treeOf("u1 a1 u2 a2"))
	if len(lines) != 2 || words(lines[1], "messages") != "u1 (a1) u2 a2" {
		t.Errorf("got %q", lines)
	}
}

func TestAnUndoIsKnownFromTheNextMessageWhereThereIsNoHistory(t *testing.T) {
	tree := treeOf("u1 a1 kelsewhere u1 a2")
	tree.Events[3].Undos = map[string]string{"kelsewhere": "undone"}
	want := `{"input":{"messages":[{"role":"user","content":"u1"}]},` +
		`"preferred_output":[{"role":"assistant","content":"a2"}],"non_preferred_output":[{"role":"assistant","content":"a1"}]}`
	if got := export(t, training.DPO, tree); !slices.Equal(got, []string{want}) {
		t.Errorf("got %s", got)
	}
}

func TestAnExampleHasOpenAIsShapeAndNoSecret(t *testing.T) {
	const leaked = "ghp_" + "Zq8Lk2Vw9Rt4Ny7Bc1Md6Hs3Jf5Gp0XaEuTi"
	tree := treeOf("u c r a")
	tree.Events[0].Context = leaked
	tree.Events[1].Message.Calls[0].Arguments = `{"token":"` + leaked + `"}`
	for _, i := range []int{0, 2, 3} {
		tree.Events[i].Message.Text = leaked
	}
	got := strings.ReplaceAll(export(t, training.SFT, tree)[0], tree.Events[3].Masked().Message.Text, "M")
	want := `{"messages":[{"role":"user","content":"M\n\n\u003ccontext\u003e\nM\n\u003c/context\u003e"},` +
		`{"role":"assistant","tool_calls":[{"id":"id","type":"function","function":{"name":"c","arguments":"{\"token\":\"M\"}"}}]},` +
		`{"role":"tool","content":"M","tool_call_id":"id"},{"role":"assistant","content":"M"}]}`
	if got != want || tree.Events[3].Masked().Message.Text == leaked {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPasswordsAreMaskedAndCodeIsNot(t *testing.T) {
	for text, want := range map[string]string{
		"     1→DB_PASSWORD=hunter2\nPORT=80":              "     1→DB_PASSWORD=*\nPORT=80",
		`export STRIPE_KEY="a b"; PGPASS='x' psql`:         `export STRIPE_KEY="*"; PGPASS='*' psql`,
		`{"output":"A=1\nJWT_SECRET=abc\nB=2"}`:            `{"output":"A=1\nJWT_SECRET=*\nB=2"}`,
		"DATABASE_URL=postgres://ada:p@ss@db/x":            "DATABASE_URL=postgres://ada:*@db/x",
		`TOKEN="$1" KEY=os.environ["K"] KEY==k`:            "",
		"DB_PASSWORD=Xy(9ccc\ndb_password=hhh12345":        "DB_PASSWORD=*\ndb_password=*",
		"f(PASSWORD=password, x=1) http://h:3000?to=a@b.c": "",
		"MAX_TOKENS=100 KEY_FILE=id USE_TOKEN=1":           "",
		"redis://u:${PW}@h http://h:80/a@b":                "",
	} {
		tree := treeOf("u a")
		tree.Events[1].Message.Text = text
		got := gjson.Get(export(t, training.SFT, tree)[0], "messages.1.content").Str
		if strings.ReplaceAll(got, "[masked password]", "*") != cmp.Or(want, text) {
			t.Errorf("%s gives %s", text, got)
		}
	}
}
