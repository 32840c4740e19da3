package shellline

import (
	"slices"
	"strings"
)

// usage is what a program does with its arguments.
type usage struct {
	readOnly, dynamic bool
	// unlisted says that the table does not know the program.
	unlisted        bool
	paths, searches []word
	// When a program is not read-only, any word that looks like a path is taken for one, unless
	// it is in notPaths or the paths are complete.
	notPaths []word
	complete bool
	// folder is what the paths are relative to; enters is where the shell itself goes.
	folder, enters *word
	// calls and script are what it runs; if elsewhere, in a folder that is not known.
	calls     []call
	script    *word
	elsewhere bool
	// lists says that paths are the Lists of the Command. The rest is as there.
	lists, blind bool
	filter       Filter
	diff         *Diff
}

// blindPrograms print at most a file's name, size, kind or hash.
const blindPrograms = "ls du tree stat file wc realpath readlink df find md5sum sha1sum sha256sum sha512sum shasum cksum"

// usageOf is the table of known programs. Those that can write or execute list the flags that
// they may have, so that a flag nobody thought of is not read-only.
func usageOf(name string, args []word, input *word) usage {
	switch name {
	case "echo", "true", "false", ":", "pwd", "whoami", "id", "groups", "uname", "arch", "nproc", "uptime", "free", "basename",
		"dirname", "seq", "sleep", "tr", "expr", "which", "whereis", "type", "exit", "break", "continue", "locale", "getconf":
		return usage{readOnly: true}
	case "cat", "tac", "rev", "nl", "realpath", "readlink", "df", "cmp", "comm", "od", "fold", "column", "expand", "unexpand":
		return reader(args, grammar{})
	case "head", "tail":
		return reader(args, grammar{valued: "-nc --lines --bytes"})
	case "wc":
		return reader(args, grammar{refused: "--files0-from"})
	case "cut":
		return reader(args, grammar{valued: "-bcdf --delimiter --fields"})
	case "paste":
		return reader(args, grammar{valued: "-d"})
	case "stat":
		return reader(args, grammar{valued: "-c --format --printf"})
	case "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum":
		return reader(args, grammar{refused: "-c --check"})
	case "ls":
		u := orHere(reader(args, grammar{}))
		u.lists, u.filter = true, Filter{SkipsHidden: !hasFlag(args, "-a -A --all --almost-all"), Shallow: !hasFlag(args, "-R")}
		return u
	case "du":
		return orHere(reader(args, grammar{valued: "-d --max-depth --exclude", files: "-X --exclude-from", refused: "--files0-from"}))
	case "tree":
		// In a bundle, tree takes a flag's value from the next word and reads on.
		u := orHere(guarded(args, grammar{plain: "-adfFhiCnpstugDr --dirsfirst --noreport --gitignore --prune --du", valued: "-LIP"}))
		u.readOnly = u.readOnly && !slices.ContainsFunc(args, func(w word) bool {
			return strings.HasPrefix(w.text, "-") && !strings.HasPrefix(w.text, "--") && strings.ContainsAny(w.text, "oR")
		})
		return u
	case "file":
		return guarded(args, grammar{plain: "-bikLh --brief --mime --mime-type --mime-encoding"})
	case "base64":
		return guarded(args, grammar{plain: "-d --decode", valued: "-w"})
	case "sort":
		return guarded(args, grammar{plain: "-bcCdfghiMnrRsuVz --reverse --unique --numeric-sort --human-numeric-sort --version-sort --stable", valued: "-kt --key"})
	case "uniq":
		return oneInput(args, grammar{plain: "-cdDiuz --count --repeated --unique --ignore-case", valued: "-fsw"})
	case "diff":
		u := guarded(args, grammar{plain: "-abBcinNpqrsuwy --brief --recursive --unified --color --side-by-side --strip-trailing-cr", valued: "-CUWxI --exclude --label"})
		u.searches = u.paths
		return u
	case "date":
		p := grammar{plain: "-uR --utc --iso-8601 --rfc-3339", valued: "-d --date", files: "-r"}.parse(slices.DeleteFunc(slices.Clone(args), isISOFlag))
		return usage{readOnly: p.understood && !slices.ContainsFunc(p.operands, func(w word) bool { return !strings.HasPrefix(w.text, "+") }), paths: p.files}
	case "hostname":
		return usage{readOnly: len(args) == 0}
	case "printf":
		return usage{readOnly: len(args) > 0 && harmlessFormat(args[0]), complete: true}
	case "test", "[":
		return usage{readOnly: harmlessTest(args), complete: true}
	case "read":
		p := grammar{plain: "-r", valued: "-d"}.parse(args)
		return usage{readOnly: p.understood && !slices.ContainsFunc(p.operands, func(w word) bool { return !ownVariable(w.text) }), complete: true}
	case "set":
		return usage{readOnly: len(args) > 0 && len(afterShellOptions(args)) == 0}
	case "cd", "pushd", "popd":
		return changeFolder(name, args)
	case "grep", "egrep", "fgrep":
		return grep(args)
	case "rg":
		return ripgrep(args)
	case "find":
		return find(args)
	case "sed":
		return sed(args)
	case "awk", "gawk":
		return awk(args)
	case "jq":
		return jq(args)
	case "git":
		return git(args)
	case "rm", "rmdir", "unlink", "shred", "mv", "cp", "ln", "mkdir", "touch", "tee", "truncate", "install", "chmod", "chown", "chgrp":
		return writer(name, args)
	}
	if u, ok := wrapper(name, args, input); ok {
		return u
	}
	return usage{readOnly: asksVersion(name, args), unlisted: true}
}

// reader is a program that can only read its operands, whatever its flags.
func reader(args []word, g grammar) usage {
	g.open, g.inert = true, true
	return guarded(args, g)
}

// guarded is a program that only reads its operands, as long as its flags are understood.
func guarded(args []word, g grammar) usage {
	p := g.parse(args)
	return usage{readOnly: p.understood, paths: append(files(p.operands), p.files...), notPaths: p.values}
}

// oneInput is a program that writes to its second operand.
func oneInput(args []word, g grammar) usage {
	u, operands := guarded(args, g), g.parse(args).operands
	u.readOnly = u.readOnly && (len(operands) == 0 || len(operands) == 1 && operands[0].fixed() && operands[0] == args[len(args)-1])
	return u
}

func writer(name string, args []word) usage {
	p := grammar{files: "--target-directory --reference"}.parse(args)
	if oneOf(name, "cp mv ln install") {
		p = grammar{files: "-t --target-directory"}.parse(args)
	}
	if oneOf(name, "chmod chown chgrp") && len(p.operands) > 1 && len(p.files) == 0 && !p.has("-rwx") {
		p.operands = p.operands[1:]
	}
	return usage{paths: append(files(p.operands), p.files...), complete: true}
}

// files leaves out the operands that stand for a standard stream or for nothing.
func files(operands []word) []word {
	return slices.DeleteFunc(slices.Clone(operands), func(w word) bool { return oneOf(w.text, "- /dev/null /dev/stdin") })
}

func orHere(u usage) usage {
	if len(u.paths) == 0 {
		u.paths = []word{literal(".")}
	}
	return u
}

func changeFolder(name string, args []word) usage {
	p := grammar{plain: "-LP"}.parse(args)
	target := unknown()
	switch {
	case name == "cd" && len(p.operands) == 0 && p.understood:
		target = word{text: "~", home: true}
	case name != "popd" && len(p.operands) == 1 && p.operands[0].text != "-" && (name == "cd" || p.understood && !strings.HasPrefix(p.operands[0].text, "+")):
		target = p.operands[0]
	}
	return usage{readOnly: true, paths: []word{target}, enters: &target}
}

func asksVersion(name string, args []word) bool {
	question := join(args)
	switch name {
	case "go":
		variable, isEnv := strings.CutPrefix(question, "env ")
		return question == "version" || isEnv && oneOf(variable, "GOPATH GOROOT GOOS GOARCH GOMOD GOWORK GOVERSION GOMODCACHE")
	case "java":
		return oneOf(question, "-version --version")
	case "node", "npm", "ruby":
		return oneOf(question, "-v --version")
	case "python", "python3", "pip", "pip3", "cargo", "rustc":
		return oneOf(question, "-V --version")
	}
	return question == "--version" && oneOf(name, "gcc g++ cc clang make cmake perl php uv deno bun docker podman curl")
}

func isISOFlag(w word) bool { return oneOf(w.text, "-I -Idate -Iminutes -Iseconds") }

// harmlessFormat refuses printf's two ways to set a variable: -v and %n.
func harmlessFormat(format word) bool {
	if !format.fixed() || strings.HasPrefix(format.text, "-v") || format.text == "--" {
		return false
	}
	return !slices.ContainsFunc(strings.Split(format.text, "%")[1:], func(verb string) bool {
		return strings.HasPrefix(strings.TrimLeft(verb, "#'-+ 0123456789.*hjlLtz"), "n")
	})
}

// harmlessTest refuses -v, which evaluates a subscript. A word that could become -v needs an
// operand after it, so it may stand last or before an operator.
func harmlessTest(args []word) bool {
	for i, w := range args {
		beforeOperator := i+1 == len(args) || oneOf(args[i+1].text, "] = == != -eq -ne -lt -le -gt -ge -a -o")
		if oneOf(w.text, "-v -R") || w.mayBeFlag && (w.splits || w.glob || !beforeOperator) {
			return false
		}
	}
	return true
}

// likelyPaths picks the arguments of an unknown program that look like paths.
func likelyPaths(args, except []word) []word {
	var paths []word
	excepted := map[string]bool{}
	for _, w := range except {
		excepted[w.text] = true
	}
	for i, w := range args {
		if excepted[w.text] || i > 0 && oneOf(args[i-1].text, "-m -am --message") && !w.rooted() {
			continue
		}
		if key, _, ok := strings.Cut(w.text, "="); ok && !strings.ContainsAny(key, "/ $") {
			w = w.after(len(key) + 1)
		} else if strings.HasPrefix(w.text, "-") {
			w = w.after(len(w.text) - len(strings.TrimLeft(w.text, "-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")))
		}
		if strings.HasPrefix(w.text, "@") {
			w = w.after(1) // As in curl -d @file.
		}
		if !excepted[w.text] && looksLikePath(w) {
			paths = append(paths, w)
		}
	}
	return files(paths)
}

func looksLikePath(w word) bool {
	switch {
	case w.rooted(), w.glob, w.splits, strings.HasPrefix(w.text, "./"), strings.HasPrefix(w.text, "../"):
		return true
	case w.dynamic && strings.IndexAny(w.text, "$`~") == 0:
		return true
	case strings.ContainsAny(w.text, " \t\n") || strings.Contains(w.text, "://"):
		return false
	}
	return strings.ContainsAny(w.text, "/.") && strings.Trim(w.text, "v0123456789.") != "" || w.text == "." || w.text == ".."
}
