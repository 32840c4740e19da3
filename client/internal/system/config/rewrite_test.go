package config

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

func TestARewriteTouchesOnlyWhatDiffers(t *testing.T) {
	const written = `// Mine.
{
	"python": "old", // the system's is too old
	"agents": ["pi", "codex"],
	"deny": [
		// never
		"a", // one
		"b" // two
	],
	"servers": {
		"db": {"command": "db" /* slow */},
	},
}
`
	const wanted = `{"python": "new", "agents": ["claude", "pi", "cursor"], "deny": ["a", "c"],
		"servers": {"web": {"url": "u"}}, "cloud_sync": true}`
	const want = `// Mine.
{
	"python": "new", // the system's is too old
	"agents": ["claude", "pi", "cursor"],
	"deny": [
		// never
		"a", // one
		// two
		"c"
	],
	"servers": {
		/* slow */
		"web": {
		  "url": "u"
		},
	},
	"cloud_sync": true,
}
`
	for _, newline := range []string{"\n", "\r\n"} {
		got, err := rewrite([]byte(strings.ReplaceAll(written, "\n", newline)), []byte(wanted))
		if err != nil || string(got) != strings.ReplaceAll(want, "\n", newline) {
			t.Errorf("got %v and\n%s", err, got)
		}
	}
}

// Whatever is written and wanted, the result says what is wanted and has every comment.
func FuzzRewrite(f *testing.F) {
	f.Add("{\"a\" /* 1 */: /* 2 */ [1, // 3\n2 /* 4 */, ] // 5\n, \"b\": {// 6\n}} // 7", `{"b": 1, "a": [2, 1, 3]}`)
	f.Add(`{"a": [1 /* 1 */, 2], "b": {"c": /* 2 */ 1},}`, `{"a": [1], "b": {}}`)
	f.Add("// only\n{}", `{"a": {"b": []}}`)
	f.Add("{\"a\": 1, // 1\n\"a\": 2}", `{}`)
	f.Fuzz(func(t *testing.T, written, wanted string) {
		var want, got any
		_, _, err := standardize([]byte(written))
		if err != nil || json.Unmarshal([]byte(wanted), &want) != nil {
			return
		}
		// Of two members with one name, the last counts.
		canonical, _ := json.Marshal(want)
		saved, err := rewrite([]byte(written), canonical)
		if err != nil {
			t.Fatal(err)
		}
		standard, _, err := standardize(saved)
		if err != nil || json.Unmarshal(standard, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("it is saved as %s (%v)", saved, err)
		}
		if before, after := commentText([]byte(written)), commentText(saved); before != after {
			t.Errorf("the comments %q became %q", before, after)
		}
	})
}

// commentText is what the library blanks in a text, without commas and spaces.
func commentText(text []byte) (comments string) {
	standard, _ := hujson.Standardize(endLine(text))
	for i, b := range text {
		if b != standard[i] && b != ',' {
			comments += string(rune(b))
		}
	}
	return comments
}
