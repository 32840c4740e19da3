package shellline

import (
	"path"
	"slices"
	"strings"
)

const (
	// checkers do one kind of thing, whatever their arguments.
	checkers = "gofmt goimports gofumpt staticcheck rustfmt pytest black isort flake8 pylint mypy pyright tox nox venv " +
		"virtualenv unittest compileall py_compile tsc eslint prettier jest vitest mocha rspec rubocop phpunit shellcheck " +
		"shfmt clang-format clang-tidy gcc g++ cc clang rustc javac ctest ninja mkdir touch"
	// oneVerb programs say by their first word what they do, and what follows it is only the details.
	oneVerb = "go cargo npm pnpm yarn bun deno pip pipenv uv poetry ruff golangci-lint make just task gradle gradlew " +
		"mvn mvnw dotnet swift zig mix bundle rake composer vite next"
	// gitVerbs neither discard work nor send it anywhere.
	gitVerbs = "add commit fetch pull merge cherry-pick revert mv init"
	// launchers run the program that their arguments name.
	launchers = "npx bunx uvx"
	// interpreters run a script, or a module after -m.
	interpreters = "python py node tsx ts-node ruby perl php"
	// each use of these is a decision of its own: their first word is a target, and no verb.
	targeted = "curl wget ssh scp sftp rsync nc ncat socat telnet ftp dd mkfs mount umount kill pkill killall su " +
		"rimraf trash trash-put del-cli shx " +
		"tar zip unzip gzip gunzip psql mysql sqlite3 mongosh redis-cli dropdb crontab export alias open xdg-open"
	// finalVerbs remove something, reach other people, or run whatever follows.
	finalVerbs = "rm rmi remove delete del destroy drop purge prune reset clean wipe kill down push publish unpublish " +
		"deploy apply release upload send login exec x dlx eval run config api secret auth node python sh bash shell"
	// mildVerbs are those that any program may be taken at its word for.
	mildVerbs = "build compile test check lint fmt format vet typecheck bench generate validate plan install " +
		"list ls get view show status logs describe diff ps checks search info"
	// scriptRunners have a command of their own after the script's name.
	scriptRunners = "manage.py setup.py artisan"
	// folderFlags come before a verb, and only say where it acts.
	folderFlags = "-C --prefix --filter -F --workspace --dir --cwd --directory"
)

// stemOf returns the first words of a command, if they say what kind of action it is, so that
// someone who allows it would allow the same with other arguments: "go test" of "go test -run X ./...".
func stemOf(assignments, words []word, u usage) string {
	name := programName(words[0])
	if !u.unlisted && !oneOf(name, "git mkdir touch bash sh") || u.script != nil {
		return ""
	}
	length := stemLength(words)
	stem := slices.Concat(assignments, words[:length])
	if length == 0 || slices.ContainsFunc(stem, func(w word) bool { return !w.fixed() }) {
		return ""
	}
	return join(stem)
}

func baseName(program word) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(program.text)), ".exe")
}

// programName is the same for "python", "python3.12" and ".venv/bin/python".
func programName(w word) string {
	name := baseName(w)
	if bare := strings.TrimRight(name, "0123456789."); oneOf(bare, "python pip") {
		return bare
	}
	return name
}

// stemLength counts the words of the stem, and is 0 if there is none.
func stemLength(words []word) int {
	if len(words) == 0 {
		return 0
	}
	name, verb := programName(words[0]), textAt(words, 1)
	switch {
	case oneOf(name, targeted):
		return 0
	case oneOf(name, checkers):
		return 1
	case name == "git" && oneOf(verb, gitVerbs):
		return 2
	case name == "git" && oneOf(verb+textAt(words, 2), "checkout-b switch-c"):
		return 3
	case name == "git":
		return 0
	case oneOf(name, launchers):
		return stemAfter(1, words)
	case oneOf(name, interpreters) && verb == "-m", oneOf(name+":"+verb, "uv:run poetry:run pipenv:run bundle:exec pnpm:exec"):
		return stemAfter(2, words)
	case name == "node" && verb == "--test":
		return 2
	case oneOf(name, interpreters+" bash sh source ."):
		return scriptLength(words)
	case oneOf(name, oneVerb) && oneOf(verb, folderFlags) && len(words) > 3:
		if length := oneVerbLength(name, words[2:]); length > 0 {
			return 2 + length
		}
		return 0
	case oneOf(name, oneVerb):
		return oneVerbLength(name, words)
	}
	return verbsLength(words)
}

// stemAfter is stemLength for a command that runs the one which starts at its nth word.
func stemAfter(n int, words []word) int {
	if !isOperand(textAt(words, n)) {
		return 0
	}
	if inner := stemLength(words[n:]); inner > 0 {
		return n + inner
	}
	return 0
}

func oneVerbLength(name string, words []word) int {
	verb, object := textAt(words, 1), textAt(words, 2)
	switch {
	case verb == "run" && oneOf(name, "cargo dotnet swift golangci-lint"):
		return 2
	case oneOf(verb, "run run-script mod tool pip"):
		if isOperand(object) && !oneOf(object, finalVerbs) {
			return 3
		}
	case isVerb(verb) && !oneOf(verb, finalVerbs):
		return 2
	}
	return 0
}

// scriptLength is for an interpreter.
func scriptLength(words []word) int {
	script, verb := textAt(words, 1), textAt(words, 2)
	switch {
	case !isOperand(script) || strings.HasPrefix(script, "/dev/") || oneOf(verb, finalVerbs):
		return 0
	case !oneOf(path.Base(script), scriptRunners):
		return 2
	case oneOf(verb, mildVerbs+" runserver makemigrations migrate"):
		return 3
	}
	return 0
}

// verbsLength is for a program that is not known. Its stem ends in a mild verb, as in "docker compose
// build". A project's own script needs none.
func verbsLength(words []word) int {
	const maxVerbs = 3
	for at := 1; at <= maxVerbs && isVerb(textAt(words, at)); at++ {
		if oneOf(words[at].text, finalVerbs) {
			return 0
		}
		if oneOf(words[at].text, mildVerbs) {
			return at + 1
		}
	}
	if isOwnScript := strings.Contains(words[0].text, "/") && !words[0].rooted(); !isOwnScript {
		return 0
	}
	if isVerb(textAt(words, 1)) {
		return 2
	}
	return 1
}

func textAt(words []word, i int) string {
	if i >= len(words) {
		return ""
	}
	return words[i].text
}

func isOperand(text string) bool { return text != "" && text[0] != '-' }

func isVerb(text string) bool {
	return isOperand(text) && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789-_:") == "" && !isNumber(text)
}
