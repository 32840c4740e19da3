package config_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

func TestMain(m *testing.M) {
	for _, variable := range []string{"AGENT_CODE_MODEL", "AGENT_CODE_REGISTRY", "AGENT_CODE_SECRET_STORE"} {
		_ = os.Unsetenv(variable)
	}
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folderWith(t *testing.T, text string) config.Paths {
	paths := config.Paths{Config: t.TempDir()}
	check(t, os.WriteFile(filepath.Join(paths.Config, config.FileName), []byte(text), 0o600))
	return paths
}

func load(t rapid.TB, paths config.Paths) *config.Config {
	t.Helper()
	loaded, err := config.Load(paths, environ.Current())
	check(t, err)
	return loaded
}

func save(t *testing.T, c *config.Config, values map[string]any) {
	t.Helper()
	check(t, c.Save(t.Context(), c.User, func(*config.File) (map[string]any, error) { return values, nil }))
}

func TestOtherSpellingsReadAsTheCleanFile(t *testing.T) {
	const clean = `{
  "openai_model": "modèle", "openai_api_keys": ["k"], "max_output_tokens": 4096, "cloud_sync": true, "sandbox": {"kind": "none", "network": false}
}`
	want := load(t, folderWith(t, "")).Settings
	want.Model, want.APIKeys, want.MaxOutputTokens, want.CloudSync = "modèle", []string{"k"}, 4096, true
	want.Sandbox = config.Sandbox{Kind: "none", Network: config.NetworkOff}
	wide, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+clean)))
	check(t, err)
	for _, text := range []string{
		clean, "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), string(wide),
		"// mine\r\n" + strings.NewReplacer(`"k"]`, `"k", /* "old" */]`, "}\n", "}, // why\n").Replace(clean) + " // end",
		`{"OpenAI_Model": " modèle ", "openai_api_keys": " 'k'\n", "max_output_tokens": "4096", "cloud_sync": "True", "python": "", "agents": null,
		  "Sandbox": {"Kind": "NONE"}, "sandbox.network": false}`,
	} {
		if got := load(t, folderWith(t, text)).Settings; !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v", text, got)
		}
	}
}

func TestABadFileIsRefusedWithThePlace(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  \"python\": \"x\",\n,}":                        "line 3, column 1: this is not valid JSON",
		"{ // é\n/* é */ \"a\": 1 \"b\": 2}":                 "line 2, column 16: this is not valid JSON",
		"// é\n{/* é */ \"cloud_sync\": 7}":                  "line 2, column 24: cloud_sync must be true or false",
		`{"python": "C:\Users"}`:                             "line 1, column 16: this is not valid JSON: invalid character 'U'",
		`{"openai_api_keys": sk-12345}`:                      "column 21: this is not valid JSON: invalid character 's' looking",
		"{\n/* never closed\n}":                              "line 2, column 1: this is not valid JSON",
		"{\n\"python\": \"x\"\n":                             "line 2, column 14: this is not valid JSON",
		strings.Repeat("[", 1<<20):                           "too many brackets",
		"\n{\"sandbox\": {\n  \"kind\": \"docker\"}}":        "line 3, column 11: sandbox.kind must be one of",
		"{\n\"workspace\": \"/home/jos\xe9\"}":               "line 2, column 24: this is not UTF-8",
		`{"python": "a", "Python": "b"}`:                     "python is set twice",
		`{"sandbox": {"kind": "none"}, "sandbox.kind": "x"}`: "sandbox.kind is set twice",
		`{"cloud_sync": "perhaps"}`:                          "true or false",
		`{"context_window": "128,000"}`:                      "whole number",
		`{"context_window": -1}`:                             "whole number",
		`{"permissions": {"deny": [{"tool": "shell"}]}}`:     "list of strings",
		`{"permissions": []}`:                                "must be a JSON object",
		`{"python": ["a"]}`:                                  "must be a string",
		`[]`:                                                 "one JSON object",
		"{}" + strings.Repeat(" ", 1<<20):                    "1 MiB",
	} {
		if _, err := config.Load(folderWith(t, text), environ.Current()); !strings.Contains(fmt.Sprint(err), want) || !strings.Contains(fmt.Sprint(err), config.FileName) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	t.Setenv("AGENT_CODE_MODEL", "variable")
	c := load(t, folderWith(t, `{"openai_model": "user", "python": "user", "provider": "user", "permissions": {"deny": ["a"]}}`))
	c.AddProject(load(t, folderWith(t, `{"openai_model": "project", "python": "project", "permissions": {"deny": ["b"]}}`)).User)
	got := fmt.Sprintln(c.Model, c.Python, c.Provider, c.Interface, c.Permissions.Deny)
	if got != "variable project user auto [a b]\n" {
		t.Errorf("got %s", got)
	}
	if c.Source("python") != c.Project || c.Source("provider") != c.User {
		t.Error("a setting would be saved to another file than the one that supplies it")
	}
}

func TestSavingKeepsWhatItDoesNotChange(t *testing.T) {
	target := load(t, folderWith(t, `{"future": 12345678901234567890, "Sandbox": {"Kind": "none", "later": 1}, "browser": null, "python": "x"}`)).User.Path
	paths := config.Paths{Config: t.TempDir()}
	check(t, os.Symlink(target, filepath.Join(paths.Config, config.FileName)))
	c := load(t, paths)
	save(t, c, map[string]any{"sandbox.kind": "podman", "sandbox.image": "i", "browser.path": "b", "python": nil})

	text, err := os.ReadFile(target)
	check(t, err)
	const want = `{"future":12345678901234567890,"Sandbox":{"Kind":"podman","later":1,"image":"i"},"browser":{"path":"b"}}`
	if got := strings.Join(strings.Fields(string(text)), ""); got != want || !slices.Equal(c.User.Unknown, []string{"future", "sandbox.later"}) {
		t.Errorf("saved %s, with unknown keys %v", got, c.User.Unknown)
	}
}

func TestSavesAtOnceLoseNothing(t *testing.T) {
	paths := folderWith(t, "")
	var group sync.WaitGroup
	for i := range 8 {
		c := load(t, paths)
		group.Go(func() {
			if err := c.Save(t.Context(), c.User, func(current *config.File) (map[string]any, error) {
				return map[string]any{"agents": append(current.Settings.Agents, fmt.Sprint(i))}, nil
			}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if agents := load(t, paths).Agents; len(agents) != 8 {
		t.Errorf("got %v", agents)
	}
}

func TestWhatIsTypedIsWhatIsReadBack(t *testing.T) {
	paths := folderWith(t, "")
	rapid.Check(t, func(rt *rapid.T) {
		field := rapid.SampledFrom(config.Fields()).Draw(rt, "field")
		typed := rapid.OneOf(rapid.String(), rapid.SampledFrom(append([]string{"true", "12", `{"a":1}`, `C:\a "b", c`}, field.Choices...))).Draw(rt, "typed")
		value, err := field.Parse(typed)
		if err != nil || value == "" {
			return
		}
		save(t, load(rt, paths), map[string]any{field.Key: value})
		if got := field.Get(&load(rt, paths).User.Settings); !reflect.DeepEqual(got, value) {
			rt.Fatalf("saved %#v, read %#v", value, got)
		}
	})
}

func TestATypedListIsSplitOutsideParentheses(t *testing.T) {
	field, _ := config.FindField("Permissions.Deny")
	for typed, want := range map[string][]string{
		"shell(echo a,b), read": {"shell(echo a,b)", "read"}, `["a,b", ""]`: {"a,b"}, "a\r\nb": {"a", "b"}, "a), b": {"a)", "b"}, "": {},
	} {
		if got, err := field.Parse(typed); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %q, %v", typed, got, err)
		}
	}
}
