package adopt

import (
	"fmt"
	"strings"
	"testing"
)

func TestCodexRules(t *testing.T) {
	for text, want := range map[string]string{
		`prefix_rule(pattern=["go", "test"])`:                                    "allow shell(go test *);",
		`prefix_rule(["git", ["push", "pull"]], "prompt", justification="x")`:    "prompt shell(git push *);prompt shell(git pull *);",
		"host_executable(name='git')\nprefix_rule(pattern=['ls', '*'])\n\n# end": `allow shell(ls \* *);`,
		"":                          "",
		"prefix_rule(pattern=[])":   "line 1 is no prefix_rule",
		"prefix_rule(pattern=[''])": "line 1 is no prefix_rule",
		"prefix_rule(pattern=['a'])\nfor x in ['b']:\n  prefix_rule(pattern=['a', x], decision='forbidden')": "line 2 is no prefix_rule",
		"prefix_rule(pattern=['a'], decision='maybe')":                                                       "line 1 is no prefix_rule",
		"prefix_rule(": "a.rules:1",
	} {
		rules, err := parseCodexRules(Item{File: "a.rules"}, []byte(text))
		got := ""
		for _, rule := range rules {
			got += fmt.Sprintf("%s %s;", rule.decision, rule.Text)
		}
		if err == nil && got != want || err != nil && (got != "" || want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func FuzzACodexRuleNeverAllowsEveryCommand(f *testing.F) {
	f.Add(`prefix_rule(pattern=["*", ["b", "c"]], decision="allow")`)
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := parseCodexRules(Item{}, []byte(text))
		for _, rule := range rules {
			if strings.HasPrefix(rule.Text, "shell(*") || strings.HasPrefix(rule.Text, "shell( ") || !strings.HasPrefix(rule.Text, "shell(") {
				t.Errorf("%s gave %s", text, rule.Text)
			}
		}
	})
}
