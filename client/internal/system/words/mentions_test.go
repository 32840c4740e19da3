package words_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/words"
)

func TestMentions(t *testing.T) {
	for text, want := range map[string][]string{
		"see @a.go, @b/c.md. And @a.go again":   {"a.go", "b/c.md"},
		`@"my file.txt" and @other\ file.txt`:   {"my file.txt", "other file.txt"},
		"(@a.go) **@b.go** @c.go's @d.go:10-20": {"a.go", "b.go", "c.go", "d.go:10-20"},
		"@node_modules/@types/a.ts\r\n@~/b.md":  {"node_modules/@types/a.ts", "~/b.md"},
		"看：@说明.md，然后":                           {"说明.md"},
		"mail a@example.com, or `@code` @ all":  nil,
	} {
		if got := words.Mentions(text); !slices.Equal(got, want) {
			t.Errorf("%q names %q, want %q", text, got, want)
		}
	}
}

func FuzzMentions(f *testing.F) {
	f.Add(`@a @"b c" d@e @f\ g`)
	f.Fuzz(func(t *testing.T, text string) {
		if found := words.Mentions(text); len(found) > strings.Count(text, "@") || slices.Contains(found, "") {
			t.Errorf("%q names %q", text, found)
		}
	})
}
