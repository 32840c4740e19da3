package line

import (
	"net/url"
	"path/filepath"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Paths returns the ways to read a paste as nothing but absolute paths, which is how a terminal passes on
// dropped files: as they are, quoted, with backslashes, or as file:// addresses.
func Paths(paste, home string) (readings [][]string) {
	paste = strings.TrimSpace(paste)
	lines := strings.FieldsFunc(paste, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, words := range [][]string{lines, shellWords(paste)} {
		if paths := absolute(words, home); paths != nil {
			readings = append(readings, paths)
		}
	}
	return readings
}

// absolute returns nil unless each word is a path.
func absolute(words []string, home string) (paths []string) {
	for _, word := range words {
		address, err := url.Parse(word)
		switch {
		case err == nil && address.Scheme == "file" && (address.Host == "" || address.Host == "localhost"):
			word = filepath.FromSlash(address.Path)
			// On Windows the path of an address has a slash before its drive.
			if word != "" && filepath.VolumeName(word[1:]) != "" {
				word = word[1:]
			}
		case strings.HasPrefix(word, "~/"):
			word = filepath.Join(home, word[2:])
		}
		if !filepath.IsAbs(word) {
			return nil
		}
		paths = append(paths, word)
	}
	return paths
}

// shellWords splits text as a shell would. It returns nil if a shell would expand or run any of it.
func shellWords(text string) (words []string) {
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil
		}
		literal, is := unquoted(word.Parts, false)
		if !is {
			return nil
		}
		words = append(words, literal)
	}
	return words
}

func unquoted(parts []syntax.WordPart, inQuotes bool) (text string, is bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += unescaped(part.Value, inQuotes)
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner, is := unquoted(part.Parts, true)
			if !is {
				return "", false
			}
			text += inner
		default:
			return "", false
		}
	}
	return text, true
}

// unescaped drops the backslashes that escape. On Windows they part folders instead.
func unescaped(text string, inQuotes bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		escapes := text[i] == '\\' && filepath.Separator != '\\' && i+1 < len(text)
		if escapes && (!inQuotes || strings.IndexByte("\"$`\\", text[i+1]) >= 0) {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}
