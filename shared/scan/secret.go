package scan

import (
	"bytes"
	"io"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// PrivateKey is what FindSecret calls a PEM, OpenSSH or PGP private key.
const PrivateKey = "a private key"

// FindSecret names the first private key or well-known token in r, such as "a GitHub token", or
// returns "". It reads text as Files does, but searches binary content too.
func FindSecret(r io.Reader) (string, error) {
	head, ended, err := fill(r, make([]byte, 0, headSize))
	if err != nil {
		return "", err
	}
	size := windowSize
	if ended {
		size = 4 * reach // Most files are small, and a search may ask about thousands.
	}
	rest := &io.LimitedReader{R: r, N: 1<<63 - 1}
	text := transform.NewReader(io.MultiReader(bytes.NewReader(head), rest), unicode.BOMOverride(transform.Nop))
	found := ""
	err = eachWindow(text, make([]byte, size), func(w *window) {
		for i := w.from; found == "" && i < w.to; i++ {
			i = knownSecrets().next(w.text, i, w.to)
			if i < w.to {
				found, _ = knownSecrets().match(w.ahead(i))
			}
		}
		if found != "" {
			rest.N = 0
		}
	})
	return found, err
}

// token is a format whose prefix is followed by min to max letters, digits and bytes of extra.
type token struct {
	what, prefix, extra string
	min, max            int
}

// tokens lists a prefix before any shorter one that it starts with.
func tokens() (all []token) {
	add := func(what, prefixes, extra string, least, most int) {
		for prefix := range strings.FieldsSeq(prefixes) {
			all = append(all, token{what, prefix, extra, least, most})
		}
	}
	add("an Agent Code token", "agc1_eyJ", "-_", 100, 2000)
	add("an AWS access key", "AKIA ASIA", "", 16, 16)
	add("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", "", 36, 255)
	add("a GitHub token", "github_pat_", "_", 70, 255)
	add("a GitLab token", "glpat- gldt- glrt-", "-_", 20, 255)
	add("an Anthropic key", "sk-ant-", "-_", 40, 255)
	add("an OpenAI key", "sk-proj- sk-svcacct- sk-admin-", "-_", 40, 255)
	add("an OpenRouter key", "sk-or-v1-", "", 64, 64)
	add("an API key", "sk-", "", 32, 100)
	add("a Groq key", "gsk_", "", 52, 52)
	add("an xAI key", "xai-", "", 80, 80)
	add("a Perplexity key", "pplx-", "", 48, 48)
	add("a Hugging Face token", "hf_", "", 34, 40)
	add("a Replicate token", "r8_", "", 37, 37)
	add("a Tavily key", "tvly-dev- tvly-prod- tvly-", "", 32, 64)
	add("a Google API key", "AIza", "-_", 35, 35)
	add("a Google OAuth secret", "GOCSPX-", "-_", 28, 28)
	add("a Slack token", "xoxb- xoxp- xoxa- xoxs- xapp-", "-", 40, 255)
	add("a Slack webhook", "hooks.slack.com/services/", "/", 43, 60)
	add("a Discord webhook", "discord.com/api/webhooks/", "/-_", 80, 100)
	add("a Stripe key", "sk_live_ rk_live_", "", 24, 255)
	add("a SendGrid key", "SG.", "-_.", 66, 67)
	add("an npm token", "npm_", "", 36, 36)
	add("a PyPI token", "pypi-AgE", "-_", 50, 500)
	add("a Docker Hub token", "dckr_pat_", "-_", 27, 40)
	add("a DigitalOcean token", "dop_v1_ doo_v1_", "", 64, 64)
	add("a Shopify token", "shpat_ shpss_ shpca_", "", 32, 32)
	add("a Notion token", "ntn_", "", 46, 46)
	add("a Linear key", "lin_api_", "", 40, 40)
	add("an age private key", "AGE-SECRET-KEY-1", "", 58, 58)
	return all
}

const (
	keyOpening = "-----BEGIN "
	keyDashes  = "-----"
	// A key's label is at most longestLabel, and a full line of its base64 at least shortestLine.
	longestLabel, shortestLine = 40, 60
)

// secrets finds every format in one pass, by the first two bytes of its prefix. A regular
// expression for the same formats is many times slower.
type secrets struct {
	opens  [1 << 16]bool
	tokens map[uint16][]token
}

func pairAt(text string, i int) uint16 { return uint16(text[i])<<8 | uint16(text[i+1]) }

// knownSecrets builds the table on first use. Nothing changes it afterwards.
var knownSecrets = sync.OnceValue(newSecrets)

func newSecrets() *secrets {
	s := &secrets{tokens: map[uint16][]token{}}
	s.opens[pairAt(keyOpening, 0)] = true
	for _, t := range tokens() {
		pair := pairAt(t.prefix, 0)
		s.opens[pair], s.tokens[pair] = true, append(s.tokens[pair], t)
	}
	return s
}

// next returns the first offset in text[from:to] at which a secret may start, or to. Unlike a
// finding, one may also follow a colour code, a %3D or a \u003d, as it does in a program's output.
func (s *secrets) next(text string, from, to int) int {
	for i, end := from, min(to, len(text)-1); i < end; i++ {
		if !s.opens[pairAt(text, i)] {
			continue
		}
		// Output is full of lines of dashes, which this spares a closer look.
		inRule := text[i] == '-' && i+len(keyDashes) < len(text) && text[i+len(keyDashes)] == '-'
		if !inRule && (startsWord(text, i) || followsEscape(text, i)) {
			return i
		}
	}
	return to
}

// longestEscape is how far followsEscape looks back.
const longestEscape = 24

func followsEscape(text string, i int) bool {
	if i >= 3 && text[i-3] == '%' && isDigit(text[i-2]) {
		return true
	}
	if i >= len(`\u003d`) && strings.HasPrefix(text[i-len(`\u003d`):], `\u00`) {
		return true
	}
	if text[i-1] != 'm' && text[i-1] != 'K' {
		return false
	}
	return strings.HasSuffix(strings.TrimRight(text[max(0, i-longestEscape):i-1], "0123456789;"), "\x1b[")
}

func (s *secrets) find(w *window, report reporter) {
	text := w.text
	for i, end := w.from, min(w.to, len(text)-1); i < end; i++ {
		if !s.opens[pairAt(text, i)] || !startsWord(text, i) {
			continue
		}
		if what, match := s.match(w.ahead(i)); what != "" {
			report(w.lineAt(i), "holds what looks like "+what, fingerprintOf(match))
		}
	}
}

func (s *secrets) occurIn(text string) (found bool) {
	s.find(&window{text: text, to: len(text)}, func(int, string, fingerprint) { found = true })
	return found
}

// match names the secret that text starts with, if any.
func (s *secrets) match(text string) (what, match string) {
	if rest, ok := strings.CutPrefix(text, keyOpening); ok {
		if material := keyMaterial(rest); material != "" {
			return PrivateKey, material
		}
	}
	for _, t := range s.tokens[pairAt(text, 0)] {
		if !strings.HasPrefix(text, t.prefix) {
			continue
		}
		body := text[len(t.prefix):]
		body = body[:span(body[:min(len(body), t.max+1)], t.extra)]
		if len(body) >= t.min && len(body) <= t.max && !isPlaceholder(body) {
			return t.what, text[:len(t.prefix)+len(body)]
		}
	}
	return "", ""
}

// keyMaterial returns the full base64 lines of the private key whose label starts text. They
// may be indented, quoted or joined by \n, and may follow a few header lines.
func keyMaterial(text string) string {
	const longestHeaders = 200
	label, body, _ := strings.Cut(text, keyDashes)
	if !labelsPrivateKey(label) {
		return ""
	}
	body, _, _ = strings.Cut(body, keyDashes)
	material := ""
	for i := 0; i < len(body) && (material != "" || i < longestHeaders); i++ {
		run := body[i : i+span(body[i:], "+/")]
		i += len(run)
		if len(run) < shortestLine {
			continue
		}
		if material == "" && (isPlaceholder(run) || strings.HasPrefix(body[i:], "...")) {
			return ""
		}
		material += run
	}
	return material
}

func labelsPrivateKey(label string) bool {
	return len(label) <= longestLabel && strings.Contains(label, "PRIVATE KEY")
}

// isPlaceholder tells what a person typed from what a generator made.
func isPlaceholder(body string) bool {
	var seen [2]uint64
	for i := range len(body) {
		seen[body[i]>>6&1] |= 1 << (body[i] & 63)
	}
	if bits.OnesCount64(seen[0])+bits.OnesCount64(seen[1]) < 8 {
		return true
	}
	lower := strings.ToLower(body)
	if lower == body && !strings.ContainsAny(body, "0123456789") {
		return true
	}
	return slices.ContainsFunc([]string{
		"example", "sample", "your", "placeholder", "redacted", "replace", "changeme", "dummy", "fake",
		"xxxxx", "00000000", "12345678", "abcdefg",
	}, func(word string) bool { return strings.Contains(lower, word) })
}
