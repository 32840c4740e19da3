package definition

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/extension/template"
	"github.com/agent-code/agent-code/shared/scan"
	"github.com/agent-code/agent-code/shared/skill"
)

// Commands returns the slash commands. As in Claude Code, the person's come before the project's,
// so that no clone changes what a command of theirs does.
func (f Finder) Commands() ([]File, []Problem) {
	files, problems := f.find(slices.Concat(
		f.ownPlace(f.Paths.Claude, "commands", User), f.projectPlaces("commands"), f.ownPlace(f.Paths.Codex, "prompts", Codex),
	))
	return slices.DeleteFunc(files, func(file File) bool {
		if file.Document.IsModelOnly() {
			problems = append(problems, Problem{file.Path, "it has `user-invocable: false`, and only you can start a command"})
		}
		return file.Document.IsModelOnly()
	}), problems
}

// fullName is the name that a command has whatever else is called like it.
func (f File) fullName() string { return string(f.Scope) + ":" + f.Name }

// Hint says what a command's arguments are.
func (f File) Hint() string {
	if hint := f.Document.Text("argument-hint"); hint != "" {
		return skill.Shorten(scan.Mask(hint), 80)
	}
	return "[ARGUMENTS]"
}

// Command is a file under the name that it is listed by.
type Command struct {
	File
	Listed string
}

// NameCommands gives each file its name, or SCOPE:NAME if that is another command's. owner returns
// what else has a name, such as "a built-in command", or "".
func NameCommands(files []File, owner func(name string) string) (commands []Command, problems []Problem) {
	paths := map[string]string{}
	for _, file := range files {
		name, other := file.Name, cmp.Or(owner(file.Name), paths[file.Name])
		switch {
		case paths[file.fullName()] != "":
			problems = append(problems, Problem{file.Path, "it is hidden by " + paths[file.fullName()]})
			continue
		case other != "":
			name = file.fullName()
			problems = append(problems, Problem{file.Path, "/" + file.Name + " is " + other + ", so this one is /" + name})
		}
		paths[name], paths[file.fullName()] = file.Path, file.Path
		commands = append(commands, Command{file, name})
	}
	return commands, problems
}

// FindCommand takes a name as it is listed, or with its scope, or without its folders if only one command has that.
func FindCommand(commands []Command, name string) (Command, bool) {
	var short []Command
	for _, command := range commands {
		if name == command.Listed || name == command.fullName() {
			return command, true
		}
		if strings.HasSuffix(command.Name, ":"+name) {
			short = append(short, command)
		}
	}
	if len(short) != 1 {
		return Command{}, false
	}
	return short[0], true
}

// Fill reads a command anew, and returns its text for the model. path gives the name that shell commands have for a folder.
func (f Finder) Fill(command File, arguments string, path func(dir string) string) (string, error) {
	document, err := f.Read(command)
	if err != nil {
		return "", err
	}
	dialect := template.Command
	if command.Scope == Codex {
		dialect = template.Prompt
	}
	if strings.TrimSpace(document.Body) == "" {
		document.Body = document.Summary()
	}
	values := template.Values{
		Typed: true, Arguments: arguments,
		Dir: path(filepath.Dir(command.Path)), Project: path(command.place.project),
	}
	return template.Fill(document, dialect, values), nil
}
