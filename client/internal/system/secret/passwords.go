package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/shared/scan"
)

// urlLogin finds a user and a password in a URL, unless a variable stands for the password.
var urlLogin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^/\s:@"']*:)[^\s/"'${<%\[][^\s/"'?]*@`)
})

// assignment finds NAME=value, as in a .env file or before a command. A quoted value may have spaces.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^[a-z][a-z0-9_]*|[A-Z][A-Z0-9_]*)=("[^"\n]+"|'[^'\n]+'|[^\s"'\\=][^\s"'\\]*)`)
})

// MaskPasswords is scan.Mask, and also puts marker in place of a URL's password and of a secret
// variable's value. It is for text that no guard has kept a .env file out of.
func MaskPasswords(text, marker string) string {
	var out strings.Builder
	// The patterns are slow, and few lines can match them.
	for line := range strings.Lines(scan.Mask(text)) {
		if strings.Contains(line, "://") && strings.Contains(line, "@") {
			line = urlLogin().ReplaceAllString(line, "${1}"+marker+"@")
		}
		if strings.Count(line, "=") > strings.Count(line, " =") {
			line = assignment().ReplaceAllStringFunc(line, func(found string) string { return maskAssignment(found, marker) })
		}
		out.WriteString(line)
	}
	return out.String()
}

func maskAssignment(text, marker string) string {
	name, value, _ := strings.Cut(text, "=")
	bare := strings.Trim(value, `"'`)
	// A call, an index or an argument that goes on is code.
	isExpression := bare == value && (strings.ContainsAny(bare, "([") && strings.ContainsAny(bare[len(bare)-1:], "([)];") || strings.HasSuffix(bare, ","))
	isCode := strings.IndexAny(bare, "$`{<") == 0 || isExpression
	if isCode || strings.Contains(bare, "[masked") || !proc.LooksSecret(name, bare) {
		return text
	}
	return name + "=" + strings.Replace(value, bare, marker, 1)
}
