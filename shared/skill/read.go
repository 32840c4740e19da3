package skill

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// DocumentFile holds a skill's instructions. Any letter case is accepted.
	DocumentFile = "SKILL.md"
	// CodeFile holds a skill's Python tools and commands.
	CodeFile = "skill.py"
	// MaxDocumentSize limits DocumentFile.
	MaxDocumentSize = 1 << 20
	// MaxDescriptionLength is how many characters of a description a listing shows.
	MaxDescriptionLength = 1024
)

// ErrNotASkill is returned for a folder with neither DocumentFile nor CodeFile.
var ErrNotASkill = errors.New("there is no " + DocumentFile + " or " + CodeFile)

// Info is what a skill folder says about itself. Its text is valid UTF-8 with LF line ends.
type Info struct {
	// Name is empty when neither the frontmatter nor the folder gives a usable one.
	Name Name
	// WrittenName is the frontmatter's. NameChanged reports that making Name of it, or of the folder's,
	// lost something, so that another skill could come by the same Name. SpareName, if set, is then the next best.
	WrittenName string
	NameChanged bool
	SpareName   Name
	// Description is on one line.
	Description string
	// Version is empty when the skill states no usable one.
	Version Version
	Author  string
	// Body is the document after its frontmatter.
	Body    string
	HasCode bool
	// Manual reports that only the person may start the skill, or that it may be meant so.
	Manual bool
	// ModelOnly reports that the skill is no slash command.
	ModelOnly bool
	Needs     Needs
	Warnings  []string
}

// Marks reports whether a file of this name makes its folder a skill.
func Marks(fileName string) bool {
	return fileName == CodeFile || strings.EqualFold(fileName, DocumentFile)
}

// Read reads the skill at the root of fsys, whose folder is called folder.
func Read(fsys fs.FS, folder string) (Info, error) {
	entries, err := fs.ReadDir(fsys, ".")
	if err != nil {
		return Info{}, err
	}
	var info Info
	document := ""
	for _, entry := range entries {
		switch {
		case entry.IsDir():
		case entry.Name() == CodeFile:
			info.HasCode = true
		case strings.EqualFold(entry.Name(), CodeFile):
			info.warn("%s is never imported; name it %s", entry.Name(), CodeFile)
		case document == "" && Marks(entry.Name()):
			document = entry.Name()
		}
	}
	if document == "" && !info.HasCode {
		return Info{}, ErrNotASkill
	}

	var front frontmatter
	if document != "" {
		if front, err = info.readDocument(fsys, document); err != nil {
			return Info{}, err
		}
		info.setManual(front)
		info.ModelOnly, info.Needs = Document{front: front}.IsModelOnly(), needsIn(front)
	}
	info.readPolicy(fsys)
	info.Author = front.own("author")
	info.setName(front.fields["name"], folder)
	if front.fields["name"] == "" && front.fields[miscasedName] != "" {
		info.warn("the key `name` counts only in lower case, as in other agents, so the name comes from the folder")
	}
	info.setVersion(front.own("version"))
	info.setDescription(front.fields["description"], fsys)
	return info, nil
}

func (info *Info) readDocument(fsys fs.FS, name string) (frontmatter, error) {
	data, err := readHead(fsys, name, MaxDocumentSize+1)
	if err != nil {
		return frontmatter{}, err
	}
	if len(data) > MaxDocumentSize {
		return frontmatter{}, fmt.Errorf("%s is larger than 1 MiB; move the details to files beside it", name)
	}
	if !utf8.Valid(data) {
		info.warn("%s is not UTF-8, so some characters may show as U+FFFD; save it as UTF-8", name)
	}
	front := parseFrontmatter(decode(data))
	info.Body = front.body
	if front.problem != "" {
		info.warn("%s %s", name, front.problem)
	}
	return front, nil
}

func (info *Info) setVersion(written string) {
	if written == "" {
		return
	}
	var err error
	if info.Version, err = ParseVersion(written); err != nil {
		info.warn("the version %q is ignored; write one such as 1.2.0", Shorten(written, 80))
	}
}

func (info *Info) setDescription(written string, fsys fs.FS) {
	info.Description = written
	if info.Description == "" && info.HasCode {
		if code, err := readHead(fsys, CodeFile, MaxDocumentSize); err == nil {
			info.Description = declaredDescription(decode(code))
		}
	}
	if info.Description == "" {
		info.Description = firstParagraph(info.Body)
		info.warn("there is no description, so the first paragraph stands in; add `description:` to the frontmatter of %s", DocumentFile)
	}
	if utf8.RuneCountInString(info.Description) > MaxDescriptionLength {
		info.warn("the description is over 1,024 characters, so listings shorten it")
	}
}

func (info *Info) warn(format string, args ...any) {
	info.Warnings = append(info.Warnings, fmt.Sprintf(format, args...))
}

// Shorten cuts text to at most limit characters, ending in an ellipsis if it was longer.
func Shorten(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return strings.TrimRight(string([]rune(text)[:limit-1]), " ") + "…"
}

// firstParagraph skips headings, rules and code, and falls back on the first heading.
func firstParagraph(body string) string {
	var paragraph []string
	heading, inCode := "", false
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		switch {
		case strings.HasPrefix(line, "```"):
			inCode = !inCode
		case inCode:
		case strings.HasPrefix(line, "#"):
			if heading == "" {
				heading = strings.Trim(line, "# ")
			}
		case strings.Trim(line, "-=*_ ") != "":
			paragraph = append(paragraph, line)
			continue
		}
		if len(paragraph) > 0 {
			break
		}
	}
	if len(paragraph) == 0 {
		return oneLine(heading)
	}
	return oneLine(strings.Join(paragraph, " "))
}

func oneLine(text string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "\x00", " ")), " ")
}

func readHead(fsys fs.FS, name string, limit int64) ([]byte, error) {
	// Opening a named pipe would wait for ever.
	if stat, err := fs.Stat(fsys, name); err == nil && !stat.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

func decode(data []byte) string {
	// These decoders replace what they cannot read, and do not fail.
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.ToValidUTF8(string(text), "\uFFFD"))
}
