package proc

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/shared/scan"
)

// LooksSecret judges a variable, a header or a setting by its name and by its value.
func LooksSecret(name, value string) bool {
	hasPassword := strings.ContainsAny(value, "@=:") && passwordPattern().MatchString(value)
	return hasSecretName(strings.ToUpper(name), value) || hasPassword || scan.Mask(value) != value
}

// passwordPattern finds the password or the token in a URL, in the connection strings of MySQL, Oracle, ODBC,
// PostgreSQL and Azure, in a Java option, and in a list of HTTP headers.
var passwordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)://[^/\s:]*:([^\s@/]+|[^\s@\d][^\s@]*)@|https?://[\w-]{20,}@|` +
		`^[\w.-]+:[^\s@/]+@(tcp\(|unix\(|/|[\w.-]+:\d{1,5}(/|$))|` +
		`:thin:\w+/\S+@|authorization[=:]\s*\S|` +
		`(password|;\s*pwd|accountkey|accesskey|[?&](sig|token|secret)|api[-_]?key|access_token)=[^\s;&]`)
})

// routeWithoutLogin returns the address in a variable that names a proxy or a package index, or "".
// With no address at all, a program would go round the proxy, or install a public package in the
// place of a private one of the same name.
func routeWithoutLogin(name, value string) string {
	isRoute := strings.HasSuffix(name, "PROXY") || strings.Contains(name, "_INDEX") || strings.HasSuffix(name, "_REGISTRY")
	address := loginPattern().ReplaceAllString(value, "$1")
	if !isRoute || address == value || LooksSecret(name, address) {
		return ""
	}
	return address
}

// loginPattern finds the user and password of each URL in a list. A proxy's may lack the scheme.
var loginPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://|^)[^\s/]*@`) })

func hasSecretName(name, value string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	switch {
	case len(words) == 0 || value == "" || isAmong(strings.ToUpper(value), "0 1 TRUE FALSE YES NO ON OFF"):
		return false
	case isAmong(name, "BW_SESSION DIRENV_DIFF __MISE_DIFF") || strings.HasPrefix(name, "OP_SESSION_"):
		// Password managers' sessions, and encoded copies of the variables that a folder has set.
		return true
	case isAmong(name, "GPG_KEY CACHE_KEY STARSHIP_SESSION_KEY") || strings.HasPrefix(name, "GIT_CONFIG_KEY_"):
		return false
	case describesSecret(words[len(words)-1]), strings.HasSuffix(name, "_KEY_ID"):
		return false
	case strings.HasSuffix(name, "TOKEN_URL") || strings.HasSuffix(name, "VAULT_URL"):
		return false
	}
	last := words[len(words)-1]
	secretKey := slices.Contains(words, "KEY") && !slices.ContainsFunc(words, qualifiesOrdinaryKey)
	password := slices.Contains(words, "PWD") && len(words) > 1 && !filepath.IsAbs(value)
	login := slices.Contains(words, "AUTH") && isAmong(last, "AUTH CONFIG HEADER")
	header := isAmong(last, "AUTHORIZATION COOKIE") && !filepath.IsAbs(value)
	return secretKey || password || login || header || slices.ContainsFunc(words, isSecretWord)
}

func isSecretWord(word string) bool {
	endings := "PASSWORD PASSWD PASSPHRASE PASS PWD TOKEN SECRET KEY"
	// KEY and PWD by themselves depend on the other words.
	ordinary := isAmong(word, "KEY PWD OLDPWD ASKPASS BYPASS COMPASS HOTKEY MONKEY TURKEY BINDKEY PUBKEY PUBLICKEY")
	return isAmong(word, "PW PAT JWT SECRETS CREDENTIAL CREDENTIALS CREDS WEBHOOK") ||
		!ordinary && slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// describesSecret reports whether a name that ends in word says where a secret is or how it is used.
func describesSecret(word string) bool {
	return isAmong(word, `FILE PATH DIR HOME SOCK ENDPOINT COMMAND CMD HELPER PROVIDER BACKEND STORE NAME TYPE
		TIMEOUT TTL LIMIT LENGTH SIZE COUNT PREFIX MODE RATE`)
}

// qualifiesOrdinaryKey knows the keys of tables and keyboards, and public ones.
func qualifiesOrdinaryKey(word string) bool {
	return isAmong(word, "PUBLIC PUBLISHABLE SORT PARTITION BINDINGS CHECKING")
}

func isAmong(word, list string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}
