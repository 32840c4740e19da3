package skill_test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/agent-code/agent-code/shared/skill"
)

const clean = "---\nname: pdf\ndescription: Fills in forms.\nversion: 1.2.0\n---\nUse the script.\n"

func folderOf(pairs ...string) fstest.MapFS {
	files := fstest.MapFS{}
	for pair := range slices.Chunk(pairs, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

func read(t rapid.TB, pairs ...string) skill.Info {
	t.Helper()
	info, err := skill.Read(folderOf(pairs...), "The Folder")
	if err != nil {
		t.Fatal(err)
	}
	return info
}

func TestOtherSpellingsReadAsTheCleanFile(t *testing.T) {
	want := skill.Info{Name: "pdf", WrittenName: "pdf", Description: "Fills in forms.", Version: "1.2.0", Body: "Use the script.\n"}
	described := func(text string) string { return strings.Replace(clean, "description: Fills in forms.", text, 1) }
	for name, file := range map[string][2]string{
		"clean":               {"SKILL.md", clean},
		"BOM":                 {"SKILL.md", "\ufeff" + clean},
		"CRLF":                {"SKILL.md", strings.ReplaceAll(clean, "\n", "\r\n")},
		"CR":                  {"SKILL.md", strings.ReplaceAll(clean, "\n", "\r")},
		"blank lines first":   {"SKILL.md", "\n\n" + clean},
		"spaces after fences": {"SKILL.md", strings.ReplaceAll(clean, "---", "--- ")},
		"lower case":          {"skill.md", clean},
		"mixed case":          {"Skill.MD", clean},
		"folded":              {"SKILL.md", described("description: >-\n  Fills in\n  forms.")},
		"literal":             {"SKILL.md", described("description: |\n  Fills in\n  forms.")},
		"double quotes":       {"SKILL.md", described(`description: "Fills in forms."`)},
		"single quotes":       {"SKILL.md", described(`description: 'Fills in forms.'`)},
		"a list":              {"SKILL.md", described("description:\n  - Fills in\n  - forms.")},
		"a capital":           {"SKILL.md", described("Description: Fills in forms.")},
		"unknown keys":        {"SKILL.md", described("allowed-tools: [Read]\nhooks:\n  name: other\ndescription: Fills in forms.")},
	} {
		if got := read(t, file[0], file[1]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFlawsAreReadLenientlyWithAWarning(t *testing.T) {
	long := strings.Repeat("é", 1025)
	for _, test := range []struct{ flaw, document, name, description, warning string }{
		{"an unquoted colon", "---\nname: pdf\ndescription: Use when: a form # 1 is due\n---\n", "pdf", "Use when: a form # 1 is due", "not valid YAML"},
		{"a colon beside a folded value", "---\nname: pdf\nhint: a: b\ndescription: >\n  Fills in\n  forms.\n---\n", "pdf", "Fills in forms.", "not valid YAML"},
		{"no closing fence", "---\nname: pdf\ndescription: Forms.\n\n# Title\nname: other\n", "pdf", "Forms.", "never closed"},
		{"a rule for a closing fence", "---\nname: pdf\ndescription: Forms.\n\n# Title\n\nSome text\n\n---\nMore.\n", "pdf", "Forms.", "never closed"},
		{"Latin-1", "---\nname: pdf\ndescription: caf\xe9\n---\n", "pdf", "caf\ufffd", "not UTF-8"},
		{"no frontmatter", "# Title\n\n```\ncode\n```\n\nFirst\nparagraph.\n\nSecond.\n", "the-folder", "First paragraph.", "no frontmatter"},
		{"no description", "---\nname: pdf\n---\n# Only a title\n", "pdf", "Only a title", "no description"},
		{"an empty file", "", "the-folder", "", "no description"},
		{"an illegal name", "---\nname: My Skill\ndescription: Mine.\n---\n", "my-skill", "Mine.", `"My Skill" is used as "my-skill"`},
		{"nothing left of the name", "---\nname: 天气\ndescription: 预报\n---\n", "the-folder", "预报", `is used as "the-folder"`},
		{"a capitalised name key", "---\nName: pdf\ndescription: Forms.\n---\n", "the-folder", "Forms.", "only in lower case"},
		{"an unusable version", "---\nname: pdf\ndescription: Forms.\nversion: 2026-01-15\n---\n", "pdf", "Forms.", `"2026-01-15" is ignored`},
		{"a long description", "---\nname: pdf\ndescription: " + long + "\n---\n", "pdf", long, "over 1,024"},
	} {
		got := read(t, "SKILL.md", test.document)
		if string(got.Name) != test.name || got.Description != test.description || got.Version != "" || !strings.Contains(strings.Join(got.Warnings, "\n"), test.warning) {
			t.Errorf("%s: got %+v", test.flaw, got)
		}
	}
}

func TestVersionsAsAuthorsStateThem(t *testing.T) {
	for stated, want := range map[string]skill.Version{
		"version: 1.0": "1.0.0", "version: v2": "2.0.0", "version: 3": "3.0.0", "version: 1.10": "1.10.0",
		`version: "1.10"`: "1.10.0", "version: 1.2.3 # newest": "1.2.3", "version: 1.0.0-rc.1+build5": "1.0.0-rc.1",
		"metadata:\n  version: 1.10": "1.10.0", `metadata: {"version": "2.1"}`: "2.1.0",
		"metadata:\n  version: 1\nversion: 2": "2.0.0", "hint: a: b\nmetadata:\n  version: 1.5": "1.5.0",
		"metadata:\n  hint: a: b\n  tool:\n    version: 9\n  version: 1.6 # newest": "1.6.0", "metadata:\n\tversion: 1.7": "1.7.0",
		"version:": "", "version: latest": "", "metadata:\n  tool:\n    version: 9": "",
	} {
		if got := read(t, "SKILL.md", "---\n"+stated+"\n---\n").Version; got != want {
			t.Errorf("%q gives %q, want %q", stated, got, want)
		}
	}
}

func TestACodeSkillIsDescribedByItsSource(t *testing.T) {
	for _, source := range []string{
		`SKILL = {"name": "x", "description": "It's a \"tool\"."}`,
		"SKILL: dict[str, str] = {\r\n    'description': (\r\n        'It\\'s a '\r\n        '\"tool\".'\r\n    ),\r\n}\r\n",
		"TOOLS = {\"description\": \"Not this.\"}\nSKILL = dict(description='''It's a\n    \"tool\".''')\n",
	} {
		if got := read(t, "skill.py", source); got.Description != `It's a "tool".` || !got.HasCode || got.Name != "the-folder" {
			t.Errorf("%q gives %+v", source, got)
		}
	}
}

func TestWhatCannotBeRead(t *testing.T) {
	if _, err := skill.Read(folderOf("README.md", clean, "SKILL.md/inner", ""), "x"); !errors.Is(err, skill.ErrNotASkill) {
		t.Errorf("a folder without a skill gives %v", err)
	}
	largest := clean + strings.Repeat("x", skill.MaxDocumentSize-len(clean))
	read(t, "SKILL.md", largest)
	if _, err := skill.Read(folderOf("SKILL.md", largest+"x"), "x"); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a document past the limit gives %v", err)
	}
}

func TestAnyDocumentGivesCleanText(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"---\n", "\n", "\n", "  ", "\t", "name: ", "description: ", "version: ", "metadata:\n", "- ", "# ", ": ", `"`, "[", "{", "|", "&a ", "*a", `"\0"`, "\xff", "\x00", "1.0",
	}))
	rapid.Check(t, func(t *rapid.T) {
		document := "---\n" + strings.ReplaceAll(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), ""), "\r", "")
		got := read(t, "SKILL.md", document)
		if _, err := skill.ParseName(string(got.Name)); err != nil || !utf8.ValidString(got.Description+got.Body) || strings.ContainsAny(got.Description, "\n\x00") {
			t.Fatalf("got %+v", got)
		}
		if windows := read(t, "SKILL.md", strings.ReplaceAll(document, "\n", "\r\n")); !reflect.DeepEqual(windows, got) {
			t.Fatalf("with CRLF: %+v, without: %+v", windows, got)
		}
	})
}

func TestShortenCountsCharacters(t *testing.T) {
	if whole, cut := skill.Shorten("日本語", 3), skill.Shorten("日本語です", 3); whole != "日本語" || cut != "日本…" {
		t.Errorf("got %q and %q", whole, cut)
	}
}
