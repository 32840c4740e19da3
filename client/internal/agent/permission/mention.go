package permission

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
)

// maxMentions bounds the look-ups for one line.
const maxMentions = 2000

// namesInCode finds what could be a file's name in a script: a quoted text, or a word.
func namesInCode(code string) []string {
	var names []string
	for _, finder := range nameFinders {
		for _, match := range finder.FindAllString(code, maxMentions) {
			names = append(names, strings.Trim(match, `"'`))
		}
	}
	return names
}

var nameFinders = []*regexp.Regexp{
	regexp.MustCompile("[^\\s\"'`()<>|&;,=:\\\\]+"), regexp.MustCompile(`"[^"\n]+"`), regexp.MustCompile(`'[^'\n]+'`),
}

// mentions refuses a line that names a file which is denied to reading, where the name is not
// known to be a path: as a plain word for an unknown program, in a variable, or in a script.
// Only a file that exists counts, so that "npm run build" passes a rule for the folder build.
func (p Policy) mentions(line string, commands []shellline.Command) Decision {
	if !p.deniesAnyRead() {
		return Decision{}
	}
	var names []string
	for _, command := range commands {
		names = append(names, command.Mentions...)
	}
	if slices.ContainsFunc(commands, takesCode) {
		names = append(names, namesInCode(line)...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		for _, abs := range p.expand(shellline.Command{}, name) {
			info, err := os.Stat(abs)
			if err != nil || info.IsDir() {
				continue
			}
			if rule, denied := p.denies("read", abs); denied {
				return deniedBy(rule)
			}
		}
	}
	return Decision{}
}

// takesCode reports whether any text of the line could become a path that the command opens.
func takesCode(command shellline.Command) bool {
	program, _, _ := strings.Cut(bareProgram(command.Text), " ")
	others := []string{"perl", "php", "awk", "gawk", "sed", "sqlite3"}
	return command.Dynamic || !command.ReadOnly && (isInterpreter(program) || slices.Contains(others, program))
}

// Denies reports whether a rule denies reading the file, which nothing may then carry anywhere.
func (p Policy) Denies(abs string) bool {
	_, denied := p.denies("read", abs)
	return denied
}

// Reveals reports whether a line's output may show a file that is denied, or guarded from reading.
func (p Policy) Reveals(line string) bool {
	commands, _ := shellline.Parse(line) // Of what cannot be parsed, nothing is known.
	for _, command := range commands {
		for _, written := range command.Reads {
			for _, abs := range p.expand(command, written) {
				searches := slices.Contains(command.Searches, written)
				if !command.Blind && !p.Showable(abs) || searches && p.searchBy(command, abs).Verdict != Allowed {
					return true
				}
			}
		}
	}
	return p.mentions(line, commands).and(p.diffs(commands)).and(p.handedOn(commands)).Verdict != Allowed
}
