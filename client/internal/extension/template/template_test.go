package template_test

import (
	"strings"
	"testing"

	. "github.com/agent-code/agent-code/client/internal/extension/template"
	"github.com/agent-code/agent-code/shared/skill"
)

func fill(text string, dialect Dialect, arguments string) string {
	values := Values{Typed: true, Arguments: arguments, Dir: "/skill", Project: "/work"}
	return Fill(skill.ParseDocument([]byte(text)), dialect, values)
}

func TestFill(t *testing.T) {
	const example = "```sh\nawk '{print $1}' \"$0\"\n```\nIt costs $2, or $0.02."
	for _, test := range []struct {
		dialect               Dialect
		text, arguments, want string
	}{
		{Command, "Fix $ARGUMENTS.", `12 "a b"`, `Fix 12 "a b".`},
		{Command, "Fix $ARGUMENTS.", "", "Fix ."},
		{Command, "$0, $ARGUMENTS[1], $2 and $ARGUMENTS[2]", `x "a b"`, "x, a b, $2 and $ARGUMENTS[2]"},
		{Command, "Review PR $1 for $2.", "12 speed", "Review PR 12 for speed."},
		{Command, "$0 $1", "$1 {baseDir}", "$1 {baseDir}"},
		{Command, `$1.50 $1st $10 \$1 \$5 $ARGUMENTS_X $1.`, "a b", `$1.50 $1st $10 $1 \$5 $ARGUMENTS_X b.`},
		{Command, "Review.", "a.go", "Review.\n\nARGUMENTS: a.go"},
		{Command, "---\narguments: [issue, branch]\n---\n$issue $issues $branch", "7", "7 $issues $branch"},
		{Command, example, "", example},
		{Command, "List `ps | awk '{print $1}'`.", "all", "List `ps | awk '{print $1}'`.\n\nARGUMENTS: all"},
		{Command, "Keep it under $2.", "a b", "Keep it under $2.\n\nARGUMENTS: a b"},
		{Command, "---\nargument-hint: PR\n---\n`gh pr view $1`", "12", "`gh pr view 12`"},
		{Command, "Run `gh issue view $1`.", "12", "Run `gh issue view 12`."},
		{Command, "`gh pr view $0`", "12", "`gh pr view 12`"},
		{Skill, example, "sum the first column", example},
		{Skill, "Move $0 from $1.", "x y", "Move x from y."},
		{Skill, "---\nargument-hint: [a] [b]\n---\n`cp $0 $1`", "x y", "`cp x y`"},
		{Skill, "{baseDir}/a ${CLAUDE_SKILL_DIR}/b ${CLAUDE_PROJECT_DIR} ${baseDir}", "", "/skill/a /skill/b /work ${baseDir}"},
		{Prompt, "$1 $2 $0 $$1", "x y", "x y $0 $1"},
		{Prompt, "$FILE: $TITLE $HOME", `FILE=a.go TITLE="a b"`, "a.go: a b $HOME"},
	} {
		if got := fill(test.text, test.dialect, test.arguments); got != test.want {
			t.Errorf("%q with %q gives %q", test.text, test.arguments, got)
		}
	}
}

func TestTheModelIsToldWhatIsNotFilledIn(t *testing.T) {
	for text, want := range map[string]bool{
		"Status: !`git status`": true, "!`ls`": true, "```!\nls\n```": true, "Say `hi!` and `bye`.": false, "`#REF!` or `x`": false,
	} {
		got := fill(text, Command, "")
		if strings.Contains(got, "None has been run") != want || !strings.HasSuffix(got, text) {
			t.Errorf("%q gives %q", text, got)
		}
	}
	got := Fill(skill.ParseDocument([]byte("Fix $ARGUMENTS.")), Skill, Values{})
	if !strings.HasPrefix(got, "$ARGUMENTS below stands for") || !strings.HasSuffix(got, "\nFix $ARGUMENTS.") {
		t.Errorf("a skill that the model loads is %q", got)
	}
}

// Arguments arrive as they were typed, and without any a text loses nothing but its placeholders.
func FuzzFill(f *testing.F) {
	f.Add(`$1 \$0 $ARGUMENTS[3] ${x} {a} $`, `$0 "b`)
	f.Add("---\narguments: a\n---\n$a !`ls`", "{baseDir}")
	f.Fuzz(func(t *testing.T, text, arguments string) {
		if got := fill("<$ARGUMENTS>"+text, Command, arguments); !strings.Contains(got, "<"+arguments+">") {
			t.Errorf("the arguments are lost in %q", got)
		}
		body := strings.TrimSpace(skill.ParseDocument([]byte(text)).Body)
		hasPlaceholder := strings.Contains(body, "$ARGUMENTS") || strings.Contains(body, "_DIR}") || strings.Contains(body, "{baseDir}")
		if got := fill(text, Command, ""); !hasPlaceholder && !strings.HasSuffix(got, body) {
			t.Errorf("%q became %q", body, got)
		}
	})
}
