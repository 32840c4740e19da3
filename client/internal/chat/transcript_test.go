package chat_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/model"
	"github.com/agent-code/agent-code/shared/scan"
)

// leaked is put together here so that no scanner takes this file for one with a secret.
const leaked = "ghp_" + "Zq8Lk2Vw9Rt4Ny7Bc1Md6Hs3Jf5Gp0XaEuTi"

// transcript has the texts as messages of the person and the model in turn.
func transcript(texts ...string) chat.Transcript {
	t := chat.Transcript{Agent: "Other", ID: "s1", Project: "remote:example.com/shop", Subfolder: "api"}
	for i, text := range texts {
		e := chat.Said(model.Message{Role: []model.Role{model.User, model.Assistant}[i%2], Text: text})
		e.Clock, e.Time = int64(i+1), time.Unix(int64(1000+i), 0)
		t.Steps = append(t.Steps, chat.Step{Event: e, After: i - 1, Key: "k"})
	}
	return t
}

func importAs(t *testing.T, store *chat.Store, from chat.Transcript, anew bool, want chat.Outcome) string {
	t.Helper()
	id, outcome, err := store.ImportTranscript(t.Context(), from, anew)
	check(t, err)
	if outcome != want {
		t.Errorf("the outcome is %s, want %s", outcome, want)
	}
	return id
}

func TestATranscriptAddsOnlyWhatIsNew(t *testing.T) {
	store := open(t, t.TempDir())
	id := importAs(t, store, transcript("a", "b"), false, chat.Added)
	importAs(t, store, transcript("a", "b"), false, chat.Unchanged)
	importAs(t, store, transcript("worded otherwise", "b", "c", "d"), false, chat.Extended)
	importAs(t, store, transcript("a"), true, chat.Unchanged)
	branch := resume(t, store, id)
	if len(branch.History()) != 4 || len(branch.Others) != 0 {
		t.Errorf("the chat is\n%s\nbeside %d branches", chat.Markdown("", branch.History()), len(branch.Others))
	}
	if summary, _ := store.Find(t.Context(), id); summary.Updated.Unix() != 1003 {
		t.Errorf("it was updated at %v", summary.Updated)
	}
}

func TestTwoMachinesMakeTheSameStepsOfATranscript(t *testing.T) {
	here, there := open(t, t.TempDir()), open(t, t.TempDir())
	elsewhere := transcript("a", "b")
	elsewhere.Project = "folder:shop"
	id := importAs(t, here, transcript("a", "b"), false, chat.Added)
	importAs(t, there, elsewhere, false, chat.Added)

	merged := imported(t, there, export(t, here, id))
	if merged.ID() != id || len(merged.History()) != 2 || len(merged.Others) != 0 {
		t.Errorf("chat %s has %d steps beside %d branches", merged.ID(), len(merged.History()), len(merged.Others))
	}
	fork, err := merged.Fork(t.Context())
	check(t, err)
	for _, id := range []string{id, fork.ID()} {
		summary, _ := there.Find(t.Context(), id)
		request, _ := there.LastRequest(t.Context(), id)
		if summary.Project != "remote:example.com/shop" || request.Subfolder != "api" {
			t.Errorf("%q belongs to %q in %q", summary.Title, request.Subfolder, summary.Project)
		}
	}
}

func TestADeletedTranscriptComesBackOnlyWhenAskedFor(t *testing.T) {
	store := open(t, t.TempDir())
	first := importAs(t, store, transcript("a", "b"), false, chat.Added)
	check(t, store.Delete(t.Context(), first))
	importAs(t, store, transcript("a", "b", "c"), false, chat.LeftDeleted)
	if got := titles(t, store); got != nil {
		t.Errorf("the list is %q", got)
	}
	second := importAs(t, store, transcript("a", "b"), true, chat.Added)
	importAs(t, store, transcript("a", "b"), true, chat.Unchanged)
	if grown := importAs(t, store, transcript("a", "b", "c"), false, chat.Extended); grown != second || second == first {
		t.Errorf("the ids are %s, %s and %s", first, second, grown)
	}
}

func TestATitleFollowsTheOtherAgentUntilOneIsGivenHere(t *testing.T) {
	store, from := open(t, t.TempDir()), transcript("a", "b")
	id := importAs(t, store, from, false, chat.Added)
	retitle := func(title, want string) {
		t.Helper()
		from.Title = title
		importAs(t, store, from, false, chat.Unchanged)
		if got := titles(t, store); !slices.Equal(got, []string{want}) {
			t.Errorf("the list is %q, want %q", got, want)
		}
	}
	retitle("One", "One")
	retitle("Two", "Two")
	check(t, resume(t, store, id).Rename(t.Context(), "Mine"))
	retitle("Three", "Mine")
}

func TestATranscriptsSecretsAreNotStored(t *testing.T) {
	store, from := open(t, t.TempDir()), transcript("use "+leaked, "I saw "+leaked)
	from.Title, from.Steps[0].Context, from.Steps[1].Message.Reasoning = leaked, leaked, leaked
	from.Steps[1].Message.Calls = []model.Call{
		{ID: "1", Arguments: `{"a":["x\n\u0067` + leaked[1:] + `"]}`}, {ID: "2", Arguments: "{broken " + leaked},
	}
	stored := string(export(t, store, importAs(t, store, from, false, chat.Added)))
	if strings.Contains(stored, leaked[4:]) || strings.Count(stored, "[masked GitHub token") != 8 {
		t.Errorf("the chat is %s", stored)
	}
}

// Masking leaves valid arguments valid, and hides a secret that is added to them.
func FuzzMaskedArguments(f *testing.F) {
	f.Add(`{"a\"":["\\",1,""]}`)
	f.Add(`"-----BEGIN PRIVATE ` + `KEY-----\n` + strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", 2) + `"`)
	f.Fuzz(func(t *testing.T, value string) {
		arguments := `{"v":` + value + `,"token":"` + leaked + `"}`
		got := chat.Said(model.Message{Calls: []model.Call{{Arguments: arguments}}}).Masked().Message.Calls[0].Arguments
		if json.Valid([]byte(arguments)) && !json.Valid([]byte(got)) || strings.HasSuffix(got, leaked+`"}`) {
			t.Errorf("%s became %s", arguments, got)
		}
	})
}

func TestPasswordsThatTheOtherAgentReadAreNotStored(t *testing.T) {
	store := open(t, t.TempDir())
	from := transcript("see .env", "DB_PASSWORD=hunter2\r\nPORT=80\nURL=redis://u:hunter3@h\nGH_TOKEN="+leaked)
	stored := string(export(t, store, importAs(t, store, from, false, chat.Added)))
	if strings.Contains(stored, "hunter") || !strings.Contains(stored, "PORT=80") || len(scan.Markers(stored)) != 3 ||
		!strings.Contains(stored, "GH_TOKEN="+scan.Mask(leaked)) {
		t.Errorf("the chat is %s", stored)
	}
}
