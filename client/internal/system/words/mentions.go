package words

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mentions lists the paths that a text names as @path, @"a path" or @a\ path, each once. An @ inside
// a word, as in an address, names none, and the punctuation that ends a sentence is no part of one.
func Mentions(text string) (paths []string) {
	seen := map[string]bool{}
	for {
		before, after, found := strings.Cut(text, "@")
		if !found {
			return paths
		}
		last, _ := utf8.DecodeLastRuneInString(before)
		startsWord := before == "" || unicode.IsSpace(last) || strings.ContainsRune("([*_:,，：（", last)
		var path string
		path, text = cutPath(after)
		if startsWord && path != "" && !seen[path] {
			seen[path] = true
			paths = append(paths, path)
		}
	}
}

func cutPath(text string) (path, rest string) {
	const maxQuoted = 4096
	if quoted, err := strconv.QuotedPrefix(text[:min(len(text), maxQuoted)]); err == nil && quoted[0] == '"' {
		path, _ = strconv.Unquote(quoted)
		return path, text[len(quoted):]
	}
	end := len(text)
	for i, r := range text {
		isEscaped := r == ' ' && strings.HasSuffix(text[:i], `\`)
		if unicode.IsSpace(r) && !isEscaped || strings.ContainsRune(",，。、；：！？）", r) {
			end = i
			break
		}
	}
	path = strings.TrimRight(strings.TrimSuffix(text[:end], "'s"), `.;:!?)]*'"`)
	return strings.ReplaceAll(path, `\ `, " "), text[end:]
}
