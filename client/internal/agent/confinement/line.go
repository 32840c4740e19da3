package confinement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agent-code/agent-code/client/internal/agent/permission/shellline"
)

// commandLine is what matters here of a line. Of one that cannot be parsed, nothing is known.
type commandLine struct {
	// onlyReads says that it changes nothing, and so may well print an error that is not its own.
	onlyReads bool
	// usesGit says that it runs git, and onlyGit that it has nothing but git's everyday commands and those that read.
	usesGit, onlyGit bool
	// addsToGit says that git may take in every file that is not ignored, and namesBranch that it renames or deletes one.
	addsToGit, namesBranch bool
	// seeksProcesses says that it lists or signals some.
	seeksProcesses bool
	// programs has the kinds of the other commands, which may read any file.
	programs []string
}

func readLine(text string) commandLine {
	everyday := strings.Fields(`add commit status diff show log stash checkout switch restore reset merge rebase pull
		cherry-pick revert mv rm`)
	plain := strings.Fields("mkdir rmdir touch rm mv cp ln chmod sleep kill pkill git")
	line := commandLine{onlyReads: shellline.OnlyReads(text), onlyGit: true}
	commands, _ := shellline.Parse(text)
	for _, command := range commands {
		words := append(strings.Split(command.Text, " "), "")
		hasWord := func(starts ...string) bool {
			return slices.ContainsFunc(words[1:], func(word string) bool {
				return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(word, start) })
			})
		}
		isGit := words[0] == "git"
		isEveryday := isGit && slices.Contains(everyday, words[1])
		runsMore := command.Dynamic || len(command.Redirects) > 0 || words[1] == "rebase" && hasWord("-x", "--ex")
		line.usesGit = line.usesGit || isGit
		line.onlyGit = line.onlyGit && !runsMore && (isEveryday || command.ReadOnly)
		line.addsToGit = line.addsToGit || isGit && (slices.Contains(words, "add") || slices.Contains(words, "stash"))
		line.namesBranch = line.namesBranch || isGit && words[1] == "branch" && hasWord("-d", "-D", "-m", "-M", "--delete", "--move")
		line.seeksProcesses = line.seeksProcesses || slices.Contains(strings.Fields("ps pgrep pkill pidof kill killall top lsof"), words[0])
		if !command.ReadOnly && !slices.Contains(plain, words[0]) {
			line.programs = append(line.programs, cmp.Or(command.Stem, words[0]))
		}
	}
	line.onlyGit = line.onlyGit && line.usesGit
	return line
}
