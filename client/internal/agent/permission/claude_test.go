package permission_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/agent/permission"
)

func TestClaudeCodesRulesKeepTheirMeaning(t *testing.T) {
	p := newPolicy(t)
	p.Mode = permission.Bypass
	home := filepath.Dir(p.Root)
	files := map[string]permission.ClaudeFile{
		"project": {Top: p.Root, OfProject: true, Home: home},
		"above":   {Top: home, OfProject: true, Home: home},
		"own":     {Top: filepath.Join(home, ".claude"), Home: home},
	}
	// Several rules or calls have a semicolon between them.
	for _, c := range []struct{ file, rules, denied, spared string }{
		{"project", "Read(./notes/private.md)", "read notes/private.md;write notes/private.md;shell cat notes/private.md", "read src/notes/private.md"},
		{"project", "Read(.env)", "read .env;read src/.env", "read .envy"},
		{"project", "Read(/main.go)", "read main.go", "read /main.go;read src/main.go"},
		{"project", "Read(//etc/**)", "read /etc/hosts", "read etc/hosts"},
		{"project", "Read(" + home + "/notes)", "read ~/notes/todo.txt", "read main.go"},
		{"project", "Read(~/.aws/**)", "read ~/.aws/credentials", "read .aws/credentials"},
		{"project", "Edit(secrets/**)", "write secrets/a;write src/secrets/a", "read secrets/a;write /secrets/a"},
		{"project", "Edit(src/gen/**)", "write src/gen/a", "write x/src/gen/a"},
		{"project", "Write(a);MultiEdit(b);Grep(c)", "write a;write b;read c", "read a"},
		{"project", "Read(a[1.txt)", "read a[1.txt", "read a1.txt"},
		{"project", "Read(.env.*);Read(!.env.example)", "read .env.local", "read .env.example;write src/.env.example"},
		{"project", "Read(!a.txt);Read(*.txt)", "read a.txt", "read a.go"},
		{"project", "Read(vault);Read(/b.txt);Read(!*.txt)", "read vault/plans.txt;read b.txt", "read a.txt"},
		{"above", "Read(./ws/a);Read(/ws/b);Read(./c);Read(todo.txt)", "read a;read b;read c;read ~/c;read ~/notes/todo.txt", "read src/a"},
		{"own", "Read(/a);Read(./b);Read(**/*.txt)", "read ~/.claude/a;read b;read ~/notes/todo.txt", "read a;read ~/.claude/b"},
		{"own", "Bash(git push:*);Bash(rm -rf *)", "shell git push;unconfined rm -rf x;remote_shell git push -f", "shell git pull"},
		{"own", "Bash(*)", "shell ls", "read main.go"},
		{"own", "Write", "write a;patch a", "edit main.go"},
		{"own", "WebFetch(domain:*.a.example)", "web_fetch b.a.example", "web_fetch a.example"},
		{"own", "Web*", "web_fetch a.example;web_search x", "read main.go"},
		{"own", "mcp__git.hub;mcp__db__drop;mcp__x__*", "mcp git_hub/merge;mcp db/drop;mcp x/y", "mcp db/select"},
		{"own", "mcp__*", "mcp db/select", "shell ls"},
		{"own", "*", "plan;read main.go", ""},
		{"own", "Task;Skill(skill:pdf)", "subagent x;fill_form pdf", "fill_form docx"},
		{"own", "NotebookEdit;PowerShell;Agent(Explore);LSP;TodoWrite;Cd(/x);", "", "write a;shell ls;subagent x;plan"},
	} {
		var err error
		p.Deny, err = files[c.file].Translate(strings.Split(c.rules, ";")...)
		check(t, err)
		for want, calls := range map[permission.Verdict]string{permission.Denied: c.denied, permission.Allowed: c.spared} {
			for call := range strings.SplitSeq(calls, ";") {
				if got := verdictOf(p, call); call != "" && got != want {
					t.Errorf("%s, in the %s file: %q gets %v, want %v", c.rules, c.file, call, got, want)
				}
			}
		}
	}
}

func TestAMistakenRuleOfClaudeCodesIsNotDropped(t *testing.T) {
	for _, text := range []string{"Read(./a", "Reed(./a)", "Bahs(rm *)", "WebFetch(domain:a b)"} {
		if _, err := (permission.ClaudeFile{}).Translate(text); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}
