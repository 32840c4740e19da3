package secret

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agent-code/agent-code/shared/scan"
)

const (
	// MaxJudged is how much of a file FileHolds searches, so that naming a huge log stays cheap.
	MaxJudged = 16 << 20
	// headSize is how much of a file tells its kind.
	headSize = 8000
)

// FileHolds reports whether the file at path holds secrets, going by its name and its content.
// It opens nothing but a regular file.
func FileHolds(path string) bool {
	if IsSecretFile(path) {
		return true
	}
	info, err := os.Stat(path)
	// The files of /proc claim to be empty, and reading some of them has effects.
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		// A key may be about to be written there.
		return hasKeyName(path) && (err != nil || !info.IsDir())
	}
	file, err := openWithoutWaiting(path)
	if err != nil {
		return hasKeyName(path)
	}
	defer file.Close()
	return Holds(path, io.LimitReader(file, MaxJudged))
}

// openWithoutWaiting opens a regular file, even if a pipe has taken its place since it was looked at.
func openWithoutWaiting(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// Holds is FileHolds for a file whose content the caller has.
func Holds(path string, content io.Reader) bool {
	if IsSecretFile(path) {
		return true
	}
	if hasKeyName(path) {
		return !isPublic(content)
	}
	if isGitConfig(path) {
		var start bytes.Buffer
		if gitLogins(io.TeeReader(content, &start)) != nil {
			return true
		}
		content = io.MultiReader(&start, content)
	}
	in := bufio.NewReaderSize(content, headSize)
	head, _ := in.Peek(headSize) // The scanner judges what could be read.
	// Programs are full of sample keys, and no tool shows a binary file but through the mask.
	if bytes.IndexByte(head, 0) >= 0 && !scan.IsText(path, head) {
		return false
	}
	what, _ := scan.FindSecret(in)
	return what != ""
}

// HasOnlyOptions reports whether a file is an .npmrc with no login, or an .envrc that sets no variable.
// Many projects have one of those in git.
func HasOnlyOptions(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > headSize {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && AreOnlyOptions(path, content)
}

// AreOnlyOptions is HasOnlyOptions for lines that the file has had.
func AreOnlyOptions(path string, lines []byte) bool {
	signs := map[string][]string{".npmrc": {"auth", "password", "key", "token"}, ".envrc": {"="}}[filepath.Base(path)]
	text := strings.ToLower(string(lines))
	hasLogin := strings.ContainsRune(text, 0) || loginInURL.MatchString(text)
	return signs != nil && !hasLogin && !slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

var loginInURL = regexp.MustCompile(`://[^/\s]*@`)

// isPublic reports whether a file that is named like a key has only certificates and public keys.
// What cannot be recognised, such as DER or Rails's master.key, is not public.
func isPublic(content io.Reader) bool {
	data, err := io.ReadAll(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	text := string(data)
	if err != nil || strings.ContainsRune(text, 0) || scan.Mask(text) != text {
		return false
	}
	blocks := strings.Split(text, "-----BEGIN ")[1:]
	for _, block := range blocks {
		label, _, _ := strings.Cut(block, "-----")
		if !isPublicLabel(label) {
			return false
		}
	}
	return len(blocks) > 0
}

func isPublicLabel(label string) bool {
	words := []string{"CERTIFICATE", "PUBLIC KEY", "PARAMETERS", "X509 CRL", "PKCS7"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(label, word) })
}
