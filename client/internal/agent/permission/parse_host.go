package permission

import (
	"errors"
	"fmt"
	"net"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/egress"
)

// address is the pattern of a web or host rule, taken apart. Its host and port may have stars.
type address struct{ host, port, path string }

// parseAddress takes a host, HOST:PORT, a URL or Claude Code's domain:HOST.
func parseAddress(written string) (address, error) {
	rest := unquoted(strings.TrimSpace(strings.TrimPrefix(strings.ToLower(written), "domain:")))
	if _, after, hasScheme := strings.Cut(rest, "://"); hasScheme {
		rest = after
	}
	var a address
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest, a.path = rest[:end], strings.Trim(rest[end:], "/*")
	}
	host, port, err := net.SplitHostPort(rest)
	if err != nil {
		host = strings.Trim(rest, "[]")
	}
	a.port = port
	a.host, err = plainHost(host)
	if err != nil || strings.Trim(port, "0123456789*") != "" {
		return a, errors.New("names no host; write one such as web(*.example.com) or host(localhost:3000)")
	}
	return a, nil
}

// plainHost spells a host as requests do, and leaves its stars in place.
func plainHost(host string) (string, error) {
	if !strings.Contains(host, "*") {
		return egress.Host(host)
	}
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	for i, label := range labels {
		plain, err := egress.Host(strings.NewReplacer("*", "x", ":", "x").Replace(label))
		if err != nil {
			return "", err
		}
		if !strings.Contains(label, "*") {
			labels[i] = plain
		}
	}
	return strings.Join(labels, "."), nil
}

// webReadings reads a web rule, which can only be about a whole host.
func webReadings(written string, deny bool) ([]Rule, error) {
	if strings.HasPrefix(strings.ToLower(written), "file:") {
		return nil, errors.New("would match nothing; write web(file) for every file, or read(PATH) for one")
	}
	a, err := parseAddress(written)
	if err != nil {
		return nil, err
	}
	if !deny && (a.path != "" || a.port != "" && a.port != "*") {
		return nil, fmt.Errorf("cannot be held to a path or a port; web(%s) allows the whole host", a.host)
	}
	return rulesFor("web", a.host), nil
}

// hostReadings reads a host rule, which is about a private host and a port.
func hostReadings(written string, deny bool) ([]Rule, error) {
	a, err := parseAddress(written)
	everyPort := net.JoinHostPort(a.host, "*")
	switch {
	case err != nil:
		return nil, err
	case a.path != "" && !deny:
		return nil, errors.New("cannot be held to a path; write host(HOST:PORT)")
	case a.port != "":
		return rulesFor("host", net.JoinHostPort(a.host, a.port)), nil
	case strings.HasSuffix(a.host, "*"):
		return rulesFor("host", a.host, everyPort), nil
	case deny:
		// The host may as well be a public one.
		return append(rulesFor("host", everyPort), rulesFor("web", a.host)...), nil
	}
	return nil, fmt.Errorf("names no port; give one, or write host(%s) for all", everyPort)
}
