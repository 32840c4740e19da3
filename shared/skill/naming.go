package skill

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// setName makes a legal name of what the author wrote, or else of the folder's name.
func (info *Info) setName(written, folder string) {
	info.WrittenName = written
	wanted := cmp.Or(written, folder)
	info.Name = Slug(wanted)
	// A folder's name is not kept in a release, so only what could make it another's counts as a change.
	if written == "" {
		wanted = strings.Map(spaceForPunctuation, wanted)
	}
	info.NameChanged = loosely(wanted) != info.Name.Key()
	if ofFolder := Slug(folder); info.NameChanged && ofFolder.Key() != info.Name.Key() {
		// "IMG放大" and "IMG缩小" both leave "img", and their folders img-up and img-down say the rest.
		saysMore := strings.Contains("-"+ofFolder.Key()+"-", "-"+info.Name.Key()+"-")
		if info.Name == "" || saysMore && losesLetters(wanted) {
			info.Name = ofFolder
		} else {
			info.SpareName = ofFolder
		}
	}
	if written != "" && info.Name != "" && string(info.Name) != written {
		info.warn("the name %q is used as %q", Shorten(written, 80), info.Name)
	}
}

// SameSkill reports whether two folders, of which at least one has a changed name, are versions of
// one skill: whether their authors called them the same, or described them so where they wrote no name.
func (info *Info) SameSkill(other Info) bool {
	if info.WrittenName == "" && other.WrittenName == "" {
		return info.Description == other.Description
	}
	return loosely(info.WrittenName) == loosely(other.WrittenName)
}

// loosely drops what tells no two names apart: letter case, and which separator stands between words.
func loosely(name string) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || r == '-' || r == '_' }
	return strings.Join(strings.FieldsFunc(strings.ToLower(norm.NFKC.String(name)), separates), "-")
}

func spaceForPunctuation(r rune) rune {
	if strings.ContainsRune("()[].,", r) {
		return ' '
	}
	return r
}

// losesLetters reports whether a name has letters or digits that Slug has no place for.
func losesLetters(name string) bool {
	return slices.ContainsFunc([]rune(norm.NFKD.String(name)), func(r rune) bool {
		return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !isAlphanumeric(unicode.ToLower(r))
	})
}
