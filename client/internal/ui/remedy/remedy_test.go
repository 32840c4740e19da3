package remedy_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/ui/remedy"
	"github.com/agent-code/agent-code/shared/protocol"
)

var (
	wholeCommand = regexp.MustCompile("`agent-code [^`]*`")
	flag         = regexp.MustCompile("(?:^|[\\s(`])(--[a-z][a-z-]*)")
	plainWord    = regexp.MustCompile(`(^|\s)[A-Za-z]+(\s|[.,;]|$)`)
)

// advisedFlags returns the flags in a sentence, but not those of a whole `agent-code ...` command.
// A text of nothing but flags is no sentence: it is for some program, or names what answers a question.
func advisedFlags(text string) (flags []string) {
	text = wholeCommand.ReplaceAllString(text, "")
	if !plainWord.MatchString(text) {
		return nil
	}
	for _, match := range flag.FindAllStringSubmatch(text, -1) {
		flags = append(flags, match[1])
	}
	return flags
}

// textOf returns the text of a string literal, or of a sum that has some, with "_" for any other part.
func textOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(node.Value); err == nil {
			return text
		}
	case *ast.BinaryExpr:
		return textOf(node.X) + textOf(node.Y)
	}
	return "_"
}

func parse(t *testing.T, path string) *ast.File {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func flagsInSource(file *ast.File) (flags []string) {
	// A part of a sum is judged with the rest of it.
	judged := map[ast.Node]bool{}
	for node := range ast.Preorder(file) {
		if sum, is := node.(*ast.BinaryExpr); is {
			judged[sum.X], judged[sum.Y] = true, true
		}
		if !judged[node] {
			flags = append(flags, advisedFlags(textOf(node))...)
		}
	}
	return flags
}

// commandLineOnly has the folders below internal that no window and no terminal UI shows text from.
var commandLineOnly = []string{"ui/cli", "ui/remedy", "app/doctor", "host/hosttest", "system/sandbox/sandboxtest"}

// allowed has the flags that a file may name all the same.
var allowed = map[string][]string{
	// Only a command reaches these.
	"app/manage/audit.go":      {"--private"},
	"app/manage/plan.go":       {"--digest", "--dry-run"},
	"app/manage/installer.go":  {"--as"},
	"app/manage/verify.go":     {"--frozen"},
	"app/setup/skill_adopt.go": {"--from"},
	// These are for a script, which cannot be asked.
	"host/command/relayed.go": {"--ssh", "--add-dir"},
	// This is for a tool's result, which no front end adds a remedy to. It names the setting too.
	"system/environ/authorities.go": {"--ca-file"},
	// This belongs to a slash command.
	"host/command/instructions.go": {"--me"},
	"agent/permission/gate.go":     {"--permission-mode"},
	// These are parts of a whole command.
	"app/setup/secrets.go":             {"--stdin"},
	"extension/library/permissions.go": {"--frozen"},
	"app/undo/report.go":               {"--restore"},
	"daemon/service/service.go":        {"--foreground", "--wait"},
	// These are other programs' flags.
	"agent/checkpoint/diff.go":        {"--git"},
	"agent/permission/diff.go":        {"--stat"},
	"agent/tool/browser/chromium.go":  {"--host-resolver-rules"},
	"agent/tool/browser/find.go":      {"--cask"},
	"agent/tool/files/patch_parse.go": {"--git"},
	"host/worktree/diff.go":           {"--git"},
	"model/endpoint/describe_own.go":  {"--ctx-size", "--max-model-len"},
	"model/endpoint/facts.go":         {"--ctx-size"},
	"ui/gui/system.go":                {"--app-name"},
	"ui/markup/diff.go":               {"--git"},
}

func TestOnlyTheCommandLineAdvisesFlags(t *testing.T) {
	const internal = "../.."
	found := map[string][]string{}
	err := filepath.WalkDir(internal, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), internal+"/")
		switch {
		case err != nil:
			return err
		case slices.Contains(commandLineOnly, name), entry.Name() == "testdata":
			return fs.SkipDir
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			found[name] = flagsInSource(parse(t, path))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for name, flags := range found {
		for _, flag := range flags {
			if !slices.Contains(allowed[name], flag) {
				t.Errorf("%s advises %s: give the error a protocol.Code, and word its remedy in ui/remedy", name, flag)
			}
		}
	}
	for name, flags := range allowed {
		for _, flag := range flags {
			if !slices.Contains(found[name], flag) {
				t.Errorf("%s no longer names %s: take it off the list", name, flag)
			}
		}
	}
}

// allCodes reads the codes from their declarations, so that a new one is not forgotten.
func allCodes(t *testing.T) (codes []protocol.Code) {
	for node := range ast.Preorder(parse(t, "../../../../shared/protocol/error.go")) {
		if spec, is := node.(*ast.ValueSpec); is && fmt.Sprint(spec.Type) == "Code" {
			codes = append(codes, protocol.Code(textOf(spec.Values[0])))
		}
	}
	if !slices.Contains(codes, protocol.CodeUntrusted) {
		t.Fatalf("the codes were not found: %q", codes)
	}
	return codes
}

func TestNoInteractiveRemedyAdvisesAFlag(t *testing.T) {
	for _, code := range allCodes(t) {
		text := remedy.Interactive.Add(code, "it failed")
		if flags := advisedFlags(text); flags != nil {
			t.Errorf("the remedy for %s advises %s: %s", code, flags, text)
		}
	}
}

func TestAnEditorIsToldHowToReachThePageThatARemedyNames(t *testing.T) {
	for code, want := range map[protocol.Code]string{
		protocol.CodeUntrusted:         " For Workspace, run `agent-code` in this folder.",
		protocol.CodeNoKey:             " For Settings, run `agent-code` in this folder.",
		protocol.CodeNothingToContinue: " For Chats, run `agent-code` in this folder.",
		protocol.CodeNoTask:            " For History, run `agent-code` in this folder.",
		protocol.CodeUnknownModel:      "",
	} {
		if got := remedy.Editor.Add(code, "it failed"); got != remedy.Interactive.Add(code, "it failed")+want {
			t.Errorf("for %s, got %q, want the window's remedy and then %q", code, got, want)
		}
	}
}

func TestARemedySurvivesWrapping(t *testing.T) {
	used := protocol.Errorf(protocol.CodeVersionUsed, "1.0.0 is used").Suggest("1.0.1")
	wrapped := errors.Join(fmt.Errorf("notes: %w", used), errors.New("and more"))
	for _, err := range []error{wrapped, protocol.ErrorOf(wrapped)} {
		for frontEnd, want := range map[remedy.FrontEnd]string{
			remedy.CommandLine: "Raise the version in SKILL.md, or add --version 1.0.1.",
			remedy.Interactive: "Raise the version in SKILL.md to 1.0.1, and publish again.",
		} {
			if got := frontEnd.Explain(err); got != "notes: 1.0.0 is used\nand more\n"+want {
				t.Errorf("got %q, want it to end in %q", got, want)
			}
		}
	}
}
