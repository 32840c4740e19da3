package secret

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsSecretFile reports whether a file's name alone says that it holds secrets: an environment
// file, a private key, a tool's credentials, our own settings, or a copy of any of these that an
// editor or a person made. Templates such as .env.example do not.
func IsSecretFile(path string) bool {
	folder := strings.ToLower(filepath.Base(filepath.Dir(path)))
	names := originals(path)
	return !slices.ContainsFunc(names, isTemplate) && slices.ContainsFunc(names, func(name string) bool {
		return isSecretName(name) || isToolCredentials(folder+"/"+name)
	})
}

// MayBeSecretFile adds the names that private keys share with certificates and other files.
func MayBeSecretFile(path string) bool { return IsSecretFile(path) || hasKeyName(path) }

func hasKeyName(path string) bool {
	return slices.ContainsFunc(originals(path), func(name string) bool {
		return strings.HasSuffix(name, ".pem") || strings.HasSuffix(name, ".key")
	})
}

// isTemplate also holds for a public key.
func isTemplate(name string) bool {
	return slices.Contains([]string{".example", ".sample", ".template", ".dist", ".pub"}, filepath.Ext(name)) ||
		slices.Contains([]string{"-example", "-sample", "-template", "-dist", "_example", "_sample", "_template"},
			strings.TrimPrefix(name, ".env"))
}

func isSeparator(r rune) bool { return strings.ContainsRune(".-_ ", r) }

func undecorated(name string) string { return strings.Trim(name, "#~") }

func isSecretName(name string) bool {
	for _, key := range []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"} {
		if strings.HasPrefix(name, key) {
			return true
		}
	}
	// These take any suffix, as in .env.production, .env-old and ".npmrc (work)".
	for _, known := range []string{
		".env", ".envrc", ".flaskenv", ".dev.vars", ".npmrc", ".pypirc", ".netrc", ".git-credentials", ".pgpass",
		".my.cnf", ".mylogin.cnf", ".htpasswd", ".dockercfg", ".s3cfg", ".boto", ".vault-token", ".terraformrc",
		".authinfo", "agent_config.json",
	} {
		rest, found := strings.CutPrefix(name, known)
		if found && (rest == "" || isSeparator(rune(rest[0]))) {
			return true
		}
	}
	return slices.Contains([]string{".env", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx"}, filepath.Ext(name)) ||
		slices.Contains([]string{"_netrc", "pgpass.conf", "credentials.tfrc.json"}, name)
}

// isToolCredentials knows the files whose ordinary names say nothing without their folder.
func isToolCredentials(inFolder string) bool {
	return slices.Contains([]string{
		".aws/credentials", ".docker/config.json", ".kube/config", ".gem/credentials", ".cargo/credentials",
		".cargo/credentials.toml", "gh/hosts.yml", ".composer/auth.json",
	}, inFolder)
}

// originals returns a file's name in lower case, and then each name that it may be a copy of.
func originals(path string) []string {
	names := []string{strings.ToLower(filepath.Base(path))}
	for {
		name := names[len(names)-1]
		original := withoutCopyMark(name)
		if original == name || original == "" {
			return names
		}
		names = append(names, original)
	}
}

// withoutCopyMark takes off one mark that editors, file managers, merge tools and people give a copy.
func withoutCopyMark(name string) string {
	extension := filepath.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	switch {
	case undecorated(name) != name:
		return undecorated(name)
	case strings.HasPrefix(name, ".#"):
		return name[2:]
	case strings.HasPrefix(name, "copy of "):
		return strings.TrimPrefix(name, "copy of ")
	case slices.Contains([]string{".swp", ".swo", ".swn", ".un", ".kate-swp"}, extension):
		// Vim hides its files with a dot, and some versions add one to a name that has one.
		if isSecretName(stem) {
			return stem
		}
		return strings.TrimPrefix(stem, ".")
	case withoutLastCopyWord(name) != name:
		return withoutLastCopyWord(name)
	}
	return withoutLastCopyWord(stem) + extension // As in "agent_config copy.json".
}

// withoutLastCopyWord takes off a last word such as "bak", a number or a part of a date.
func withoutLastCopyWord(name string) string {
	bare := strings.TrimRight(name, "0123456789()~")
	words := []string{"bak", "backup", "bkp", "old", "orig", "original", "copy", "save", "saved", "tmp", "rej", ""}
	for _, word := range words {
		rest, found := strings.CutSuffix(bare, word)
		trimmed := strings.TrimRightFunc(rest, isSeparator)
		if found && trimmed != rest && trimmed != "" {
			return trimmed
		}
	}
	if bare != "" {
		return bare
	}
	return name
}

// IsSourceCode reports whether a file is a program's source, and not named like a secret.
func IsSourceCode(path string) bool {
	extensions := strings.Fields(`.go .py .js .jsx .mjs .cjs .ts .tsx .vue .svelte .html .rs .java .kt .scala .rb .php .cs .swift .dart
		.c .h .cc .cpp .hpp .ex .exs`)
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) && !MayBeSecretFile(path)
}
