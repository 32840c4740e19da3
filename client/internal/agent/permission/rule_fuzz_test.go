package permission

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func FuzzParseRules(f *testing.F) {
	f.Add("Shell( git commit * )", "git commit -m x")
	f.Add(`shell(echo \* *a*\\)`, `echo * banana\`)
	f.Add("write(src/**/{a,b}[0-9].go)", "src/x/a1.go")
	f.Add("mcp_*", "mcp_search")
	f.Fuzz(func(t *testing.T, text, subject string) {
		rules, err := ParseDeny("", text)
		if err != nil {
			return
		}
		rule := rules[0]
		if again, err := ParseDeny("", rule.String()); err != nil || len(again) != len(rules) || again[0].pattern != rule.pattern {
			t.Errorf("%q reads as %v, %v", rule, again, err)
		}
		// Whatever else is wrong with it, a file of Claude Code's must not crash the agent.
		translated, _ := ClaudeFile{Top: "/top", Home: "/home", OfProject: true}.Translate(text, "Read(!"+subject+")")
		for _, rule := range append(translated, rules...) {
			rule.matchesPath("read", "/top", "/top/"+subject, true)
		}
		if !utf8.ValidString(rule.pattern) || !utf8.ValidString(subject) {
			return
		}
		expression := regexp.MustCompile(`(?s)\\[*\\]|.`).ReplaceAllStringFunc(rule.pattern, func(part string) string {
			if part == "*" {
				return ".*"
			}
			if len(part) == 2 && part[0] == '\\' {
				return part
			}
			return regexp.QuoteMeta(part)
		})
		if want, err := regexp.MatchString(`(?s)^`+expression+`$`, subject); err == nil && wildcard(rule.pattern, subject) != want {
			t.Errorf("%q matches %q: %t", rule.pattern, subject, !want)
		}
	})
}

// The rule that the answer "always" saves allows that command or file, and no other.
func FuzzSavedRule(f *testing.F) {
	f.Add("rm *", "rm -rf")
	f.Add(`echo \*) (`, `echo \x) (`)
	f.Add("a/{b,c}[d]?", "a/bdx")
	f.Add("~/x", "y/~/x")
	f.Add("src/ ", "src/main.go")
	f.Add("\ta/b", "a/b")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, granted, other string) {
		reread := func(rule Rule) Rule {
			rules, err := ParseSaved(rule.String())
			if err != nil {
				t.Fatal(err)
			}
			return rules[0]
		}
		if text := strings.TrimSpace(granted); text != "" {
			rule := reread(exactText("shell", granted))
			if !rule.matchesText("shell", granted) || rule.matchesText("shell", other) != (norm.NFC.String(strings.TrimSpace(other)) == norm.NFC.String(text)) {
				t.Errorf("%q is not the rule for the command %q alone", rule, granted)
			}
		}
		file, otherFile := filepath.Join(root, granted), filepath.Join(root, other)
		if !filepath.IsLocal(granted) || file == root || !utf8.ValidString(granted+" "+other) {
			return
		}
		rule := reread(exactPath("edit", root, file))
		covered := strings.HasPrefix(norm.NFC.String(otherFile)+string(filepath.Separator), norm.NFC.String(file)+string(filepath.Separator))
		if !rule.matchesPath("edit", root, file, false) || rule.matchesPath("edit", root, otherFile, false) && !covered {
			t.Errorf("%q is not the rule for the file %q alone", rule, granted)
		}
	})
}
