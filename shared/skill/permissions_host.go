package skill

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxHostLength  = 253
	maxLabelLength = 63
)

// hostPattern is an entry of Permissions.Network other than AnyHost.
type hostPattern struct {
	host string
	// below makes it stand for the names below host, at any depth, and not for host itself.
	below bool
	// port is 0 for any.
	port uint16
}

// ParseHost returns the entry of Permissions.Network for a host, a pattern or a URL. The error
// completes a sentence that starts with what was written.
func ParseHost(written string) (string, error) {
	if written == AnyHost {
		return AnyHost, nil
	}
	pattern, err := parseHostPattern(written)
	if err != nil {
		return "", err
	}
	return pattern.String(), nil
}

func parseHostPattern(written string) (pattern hostPattern, err error) {
	if strings.ContainsFunc(written, func(r rune) bool { return r > unicode.MaxASCII }) {
		return pattern, errors.New("is not ASCII; write an international name in its xn-- form")
	}
	authority, err := authorityOf(strings.ToLower(written))
	if err != nil {
		return pattern, err
	}
	if host, port, err := net.SplitHostPort(authority); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return pattern, errors.New("has no port from 1 to 65535 after its colon")
		}
		authority, pattern.port = host, uint16(number)
	}
	pattern.host, pattern.below = strings.CutPrefix(canonicalHost(authority), "*.")
	return pattern, pattern.check()
}

// authorityOf takes the scheme and the path off a URL.
func authorityOf(text string) (string, error) {
	if _, err := netip.ParsePrefix(text); err == nil {
		return "", errors.New("is a range of addresses; name each host")
	}
	if scheme, rest, found := strings.Cut(text, "://"); found && !strings.ContainsAny(scheme, "./") {
		text = rest
	}
	if end := strings.IndexAny(text, "/?#"); end >= 0 {
		text = text[:end]
	}
	if strings.Contains(text, "@") {
		return "", errors.New("holds a login; write only the host")
	}
	return text, nil
}

// canonicalHost gives each name and address one spelling.
func canonicalHost(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.Unmap().String()
	}
	return strings.TrimSuffix(host, ".")
}

func (p hostPattern) check() error {
	if address, err := netip.ParseAddr(p.host); err == nil && !p.below && address.Zone() == "" {
		return nil
	}
	labels := strings.Split(p.host, ".")
	_, isSwitch := parseSwitch(p.host)
	switch {
	case strings.Contains(p.host, "*"):
		return errors.New(`has a * that stands neither alone nor first, as in "*.example.com"`)
	case isSwitch, slices.Contains([]string{"none", "any", "all"}, p.host):
		return errors.New(`is no host; write none by itself for no network, or "*" for any host`)
	case len(p.host) > maxHostLength, slices.ContainsFunc(labels, isBadLabel), !startsWithLetter(labels[len(labels)-1]):
		return errors.New("is no host name or address; write one such as api.example.com")
	case p.below && len(labels) < 2:
		return errors.New(`covers a whole top-level domain; name a domain in it, or write "*" for any host`)
	}
	return nil
}

func isBadLabel(label string) bool {
	return label == "" || len(label) > maxLabelLength ||
		strings.ContainsFunc(label, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' })
}

// startsWithLetter tells a name's last label from that of a disguised address, such as 0x7f.1.
func startsWithLetter(label string) bool { return label[0] >= 'a' && label[0] <= 'z' }

// covers reports whether p stands for every destination that other does.
func (p hostPattern) covers(other hostPattern) bool {
	switch {
	case p.port != 0 && p.port != other.port:
		return false
	case p.host == other.host:
		return p.below == other.below
	}
	return p.below && strings.HasSuffix(other.host, "."+p.host)
}

func (p hostPattern) String() string {
	host := p.host
	if p.below {
		host = "*." + host
	}
	if p.port == 0 {
		return host
	}
	return net.JoinHostPort(host, strconv.Itoa(int(p.port)))
}
