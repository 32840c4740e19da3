package training

import (
	"regexp"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/client/internal/system/proc"
	"github.com/agent-code/agent-code/shared/scan"
)

const maskedPassword = "[masked password]"

// urlLogin finds a user and a password in a URL, unless a variable stands for the password.
var urlLogin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^/\s:@"']*:)[^\s/"'${<%\[][^\s/"'?]*@`)
})

// assignment finds NAME=value, as in a .env file or before a command. A quoted value may have spaces.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(^[a-z][a-z0-9_]*|[A-Z][A-Z0-9_]*)=("[^"\n]+"|'[^'\n]+'|[^\s"'\\=][^\s"'\\]*)`)
})

// mask hides more than a model is kept from seeing, because training data is made to be passed on,
// and another agent may have read a .env file unasked.
func mask(text string) string {
	text = scan.Mask(text)
	if strings.Contains(text, "://") {
		text = urlLogin().ReplaceAllString(text, "${1}"+maskedPassword+"@")
	}
	if !strings.Contains(text, "=") {
		return text
	}
	return assignment().ReplaceAllStringFunc(text, maskAssignment)
}

func maskAssignment(text string) string {
	name, value, _ := strings.Cut(text, "=")
	bare := strings.Trim(value, `"'`)
	// A call, an index or an argument that goes on is code.
	isExpression := bare == value && (strings.ContainsAny(bare, "([") && strings.ContainsAny(bare[len(bare)-1:], "([)];") || strings.HasSuffix(bare, ","))
	isCode := strings.IndexAny(bare, "$`{<") == 0 || isExpression
	if isCode || strings.Contains(bare, "[masked ") || !proc.LooksSecret(name, bare) {
		return text
	}
	return name + "=" + strings.Replace(value, bare, maskedPassword, 1)
}
