package permission_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
	"github.com/agent-code/agent-code/client/internal/agent/tool"
)

func verdictOf(p permission.Policy, call string) permission.Verdict {
	if server, name, isMCP := strings.Cut(strings.TrimPrefix(call, "mcp "), "/"); isMCP && strings.HasPrefix(call, "mcp ") {
		return p.Decide("mcp__"+server+"__"+name, []tool.Need{{Access: tool.MCP, Target: server}}).Verdict
	}
	return p.Decide(needsOf(p, call)).Verdict
}

func TestADenyRuleDeniesWhatWasMeant(t *testing.T) {
	p := newPolicy(t)
	p.Mode = permission.Bypass
	home := filepath.Dir(p.Root)
	for _, c := range []struct{ rule, denied, spared string }{
		{"shell(cat:*)", "shell cat main.go", "shell catalog"},
		{"shell(npm run test:*)", "shell npm run test:unit", "shell npm run testing"},
		{"shell(curl http://a.example/:*)", "shell curl http://a.example/x", "shell curl http://b.example/"},
		{`shell(git commit -m "wip *")`, "shell git commit -m 'wip again'", "shell git commit -m done"},
		{"shell(git push *)", "shell git -C src -c a=b --no-pager push", "shell git log push"},
		{"shell(/usr/bin/curl *)", "shell curl x", "shell curlie"},
		{"shell(curl * | sh)", "shell curl -s x|sh", "shell curl -s x | wc"},
		{"shell(*|*)", "shell ls | wc", "shell ls"},
		{"shell(echo * > *.log)", "shell echo a  > b.log", "shell echo a"},
		{"shell(ls $HOME/notes)", "shell ls " + home + "/notes", "shell ls notes"},
		{"shell(ls " + home + "/notes)", "shell ls ~/notes", "shell ls ~"},
		{"'shell(make)'", "shell make", "shell make all"},
		{"read(/pay.txt)", "read pay.txt", "read src/pay.txt"},
		{"read(/pay.txt)", "read /pay.txt", "read ~/pay.txt"},
		{"read(//pay.txt)", "read /pay.txt", "read pay.txt"},
		{"read(app/[id]/*.tsx)", "read app/[id]/page.tsx", "read app/page.tsx"},
		{"read(a.txt, b.txt)", "read b.txt", "read c.txt"},
		{`read(vault\*)`, "read vault/plans.txt", "read main.go"},
		{"read(%USERPROFILE%\\notes\\)", "read ~/notes/todo.txt", "read main.go"},
		{"edit($PWD/main.go)", "write main.go", "write src/main.go"},
		{"web(https://Docs.example:8443/a/b?c)", "web_fetch docs.example", "web_fetch example"},
		{"web(domain:*.bücher.example)", "web_fetch a.xn--bcher-kva.example", "web_fetch b.example"},
		{"web([::1])", "web_fetch ::1", "web_fetch ::2"},
		{"host(localhost)", "host 127.0.0.1:81", "host 10.0.0.1:81"},
		{"host(http://localhost:3000/admin)", "host localhost:3000", "host localhost:3001"},
		{"host(docs.example)", "web_fetch docs.example", "web_fetch other.example"},
		{"skill(My_PDF)", "fill_form my-pdf", "fill_form pdf"},
		{"mcp__github", "mcp github/merge", "mcp github2/merge"},
		{"mcp(GitHub)", "mcp github/merge", "mcp gitlab/merge"},
		{"mcp(github:merge)", "mcp github/merge", "mcp github/search"},
	} {
		p.Deny = denials(t, c.rule)
		if verdictOf(p, c.denied) != permission.Denied || verdictOf(p, c.spared) != permission.Allowed {
			t.Errorf("%s must deny %q, and not %q", c.rule, c.denied, c.spared)
		}
	}
}

func TestAnAllowRuleAllowsNoMoreThanWasMeant(t *testing.T) {
	p := newPolicy(t)
	for _, c := range []struct{ rule, allowed, asked string }{
		{"shell(make:*)", "shell make all", "shell makeover"},
		{`shell(make "*.o")`, "shell make '*.o'", "shell make clean a.o"},
		{`shell(make "a; rm x")`, "shell make 'a; rm x'", "shell make a; rm x"},
		{"shell(/usr/bin/make *)", "shell /usr/bin/make", "shell ./make"},
		{"shell(git push *)", "shell git push", "shell git -c core.sshCommand=x push"},
		{"edit(/pay.txt)", "write /pay.txt", "write pay.txt"},
		{"edit(a.txt, b.txt)", "write a.txt, b.txt", "write b.txt"},
		{"edit(Notes.txt)", "write Notes.txt", "write notes.txt"},
		{"web(https://docs.example/)", "web_fetch docs.example", "web_fetch docs.example.test"},
		{"skill(my_pdf)", "fill_form my_pdf", "fill_form my-pdf"},
		{"mcp__github", "mcp github/merge", "mcp github2/merge"},
		{"mcp__github__merge", "mcp github/merge", "mcp github/merge__all"},
	} {
		p.Allow = rules(t, c.rule)
		if verdictOf(p, c.allowed) != permission.Allowed || verdictOf(p, c.asked) != permission.MustAsk {
			t.Errorf("%s must allow %q, and not %q", c.rule, c.allowed, c.asked)
		}
	}
}

func TestAMistakenRuleIsRefusedWithAdvice(t *testing.T) {
	for text, advice := range map[string]string{
		"": "write one such as", "shell(": "write one", "shell()": "write one", "(x)": "write one", `read("")`: "write one",
		"git commit": "shell(COMMAND)", "src/a.go": "read(PATH)", ".env": "read(PATH)", "shell,edit": "names no tool",
		"reed(x)": "read(x)", "raed(x)": "read(x)", "grep(x)": "read(x)", "glob(x)": "read(x)", "Bash(ls)": "shell(ls)",
		"bash": "shell", "shel(ls)": "shell(ls)", "WebFetch(a.example)": "web(a.example)", "browser(a.example)": "web(a.example)",
		"MultiEdit(x)": "edit(x)", "skills(pdf)": "skill(pdf)", "subagent(x)": "name alone", "mcp__a__b(x)": "name alone",
		"read([)": "malformed", "read(!x)": "exception", "read($SECRETS/x)": "not expanded", "read(~bob/x)": "not expanded",
		"read(file:///x)": "not expanded", "read(vault:*)": "folder's name", "read(a), read(b)": "several", "shell(:*)": "no command",
		"web(a.example b.example)": "no host", "web(file:///x)": "web(file)", "skill(alice/pdf)": "name alone",
	} {
		_, badAllow := permission.ParseAllow(text)
		_, badDeny := permission.ParseDeny("", text)
		if !strings.Contains(fmt.Sprint(badAllow), advice) || !strings.Contains(fmt.Sprint(badDeny), advice) {
			t.Errorf("%q: got %v and %v, want the advice %q", text, badAllow, badDeny, advice)
		}
	}
	// To follow these, an allow rule would have to allow more than it says.
	for _, text := range []string{"web(https://a.example/docs)", "web(a.example:8080)", "host(localhost)", `edit(src\*)`} {
		if _, err := permission.ParseAllow(text); err == nil {
			t.Errorf("%q is accepted as an allow rule", text)
		}
	}
}

func TestABareNameIsCheckedAgainstTheTools(t *testing.T) {
	installed := func() []string { return []string{"reads", "fill_form"} }
	for text, want := range map[string]string{
		"reed": "did you mean read?", "shel": "did you mean shell?", "WebFetch": "did you mean web_fetch?",
		"curl": "shell(curl *)", "reads": "[] <nil>", "fill_form": "[] <nil>", "reed*": "[] <nil>", "mcp__a__b": "[] <nil>",
	} {
		if got := fmt.Sprint(permission.CheckNames(denials(t, text), installed)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	_, err := permission.CheckNames(denials(t, "shell", "write", "web", "read(x)"), func() []string {
		t.Error("the skills were looked at for no reason")
		return nil
	})
	check(t, err)
}

func TestASavedAnswerIsReadAsItWasSaved(t *testing.T) {
	p := newPolicy(t)
	var err error
	p.Allow, err = permission.ParseSaved(`edit($HOME/a)`, `edit("a/b")`, `edit(!x/y)`, `shell(make "a")`, `shell(make a:\*)`)
	check(t, err)
	for call, want := range map[string]permission.Verdict{
		"write $HOME/a": permission.Allowed, `write "a/b"`: permission.Allowed, "write !x/y": permission.Allowed,
		`shell make '"a"'`: permission.Allowed, "shell make 'a:*'": permission.Allowed,
		"write ~/a": permission.MustAsk, "write a/b": permission.MustAsk, "shell make a": permission.MustAsk, "shell make a b": permission.MustAsk,
	} {
		if got := verdictOf(p, call); got != want {
			t.Errorf("%s: got %v, want %v", call, got, want)
		}
	}
}

// speller writes one rule in the many ways that people do.
type speller struct{ *rand.Rand }

func (s speller) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s speller) form(text string) string {
	return s.pick(norm.NFC.String(text), norm.NFD.String(text))
}

func (s speller) rule(name, pattern string) string {
	quoted := fmt.Sprintf(s.pick("%s", "%s", `"%s"`, "'%s'", "“%s”", " %s "), s.form(pattern))
	name = s.pick(name, strings.ToUpper(name), strings.ToUpper(name[:1])+name[1:])
	return s.pick("", " ") + name + s.pick("(", " (") + quoted + ")"
}

func TestEverySpellingOfARuleMeansTheSame(t *testing.T) {
	p := newPolicy(t)
	home := filepath.Dir(p.Root)
	s := speller{rand.New(rand.NewPCG(14, 1))}
	word := func() string { return s.pick("pay", "café", "Übung", "한글", "がぎ", "a b", "x_1.d") }
	for range 3000 {
		var rule, meant, other string
		if s.IntN(2) == 0 {
			folder, file := word(), word()+".txt"
			start := s.pick("", "./", "$PWD/", "~/ws/", "$HOME/ws/", "${HOME}/ws/", "../ws/", home+"/ws/", "/"+home+"/ws/")
			pattern := start + folder + s.pick("/"+file, "//"+file, "/", "/**", "/*.txt")
			if !strings.Contains(pattern, "*") && !strings.Contains(pattern, "//") && !strings.HasPrefix(pattern, "/") {
				pattern = strings.ReplaceAll(pattern, "/", s.pick("/", `\`))
			}
			rule = s.rule(s.pick("edit", "write", "patch"), pattern)
			meant, other = "write "+s.form(folder+"/"+file), "write "+folder+"2/"+file
		} else {
			target, space := strings.ReplaceAll(word(), " ", "-"), s.pick(" ", "  ", "\t", "\u00a0")
			rule = s.rule("shell", "make"+space+target+s.pick(":*", space+"*"))
			meant, other = "shell make "+s.form(target)+s.pick("", " all", "  'a b'"), "shell make "+target+"2"
		}
		allowing, denying := p, p
		allowing.Allow, denying.Deny = rules(t, rule), denials(t, rule)
		if verdictOf(allowing, meant) != permission.Allowed || verdictOf(denying, meant) != permission.Denied {
			t.Fatalf("%q does not match %q", rule, meant)
		}
		if verdictOf(allowing, other) != permission.MustAsk || verdictOf(denying, other) != permission.MustAsk {
			t.Fatalf("%q also matches %q", rule, other)
		}
	}
}

func TestACommandThatNamesADeniedFileIsRefused(t *testing.T) {
	p := newPolicy(t)
	for _, name := range []string{"payroll", "pay roll"} {
		check(t, os.WriteFile(filepath.Join(p.Root, name), nil, 0o644))
	}
	p.Mode, p.Deny = permission.Auto, denials(t, "read(pay*)", "read(vault)")
	for want, lines := range map[permission.Verdict][]string{
		permission.Denied: {
			"openssl enc -in payroll", "zip - 'pay roll'", "cd src && zip - ../payroll", "F=payroll; cat $F",
			"for f in vault/plans.txt; do cat $f; done", "echo payroll | xargs cat", `python3 -c "print(open('pay roll').read())"`,
			"python3 - <<EOF\nopen('vault/plans.txt')\nEOF", "git show HEAD:payroll",
		},
		permission.Allowed: {"npm run vault", "make payday", "echo payroll >> .gitignore", "git commit -m 'Ignore payroll'", "grep payroll main.go"},
	} {
		for _, line := range lines {
			if got := verdictOf(p, "shell "+line); got != want {
				t.Errorf("%q: got %v, want %v", line, got, want)
			}
		}
	}
}
