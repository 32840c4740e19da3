package author

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/agent-code/agent-code/shared/skill"
)

// linkMark ends a line whose URL is only shown, and never fetched.
const linkMark = "# only a link"

// usage is what a skill's Python seems to do, judged by its text. It is a hint for an author and no proof.
type usage struct {
	// connects reports a module that opens connections, and hosts the URLs beside it.
	connects bool
	hosts    []hostUse
	// workspace is the most that it seems to do with files, first at the place workspaceAt.
	workspace   skill.Access
	workspaceAt string
}

// hostUse is a URL in the code, with the first place that has it.
type hostUse struct {
	host string
	port uint16
	// entry would declare it.
	entry, at string
}

var signs = sync.OnceValue(func() (s struct{ prose, url, connects, ownFiles, reads, writes *regexp.Regexp }) {
	// A line that its author marks, a comment, or a string that starts its line, as a docstring does.
	s.prose = regexp.MustCompile(`(?m)^.*` + linkMark + `.*$|^[ \t]*#.*$|[ \t]+# .*$|^[ \t]*r?(?s:""".*?"""|'''.*?''')`)
	s.url = regexp.MustCompile(`(?i)\b(?:https?|wss?)://[^\s"'/?#\\<>(),;]+`)
	s.connects = regexp.MustCompile(`(?m)^\s*(?:import|from)\s.*\b(?:requests|httpx|aiohttp|urllib3|urllib\.request|` +
		`urllib import request|http\.client|http import client|socket|smtplib|imaplib|ftplib|websockets?|grpc)\b`)
	s.ownFiles = regexp.MustCompile(`AGENT_CODE_SKILL_DATA|__file__|(?i:data_(?:folder|dir))`)
	s.reads = regexp.MustCompile(`(?:^|[^.\w])open\(|\.open\(["']r|` +
		`\.(?:read_text|read_bytes|iterdir|r?glob|cwd)\(|\bos\.(?:listdir|scandir|walk|getcwd)\(`)
	s.writes = regexp.MustCompile(`\bopen\((?:.*, *)?(?:mode=)?["'](?:[wax][bt+]*|r[bt]?\+b?)["']|` +
		`\.(?:write_text|write_bytes|mkdir|unlink|touch|rmdir)\(|\bos\.(?:remove|rename|replace|makedirs)\(|` +
		`\bshutil\.(?:copy\w*|move|rmtree)\(`)
	return s
})

// add looks at one Python file. One that names the skill's own folders is taken to keep its files there.
func (u *usage) add(name, source string) {
	s := signs()
	code := s.prose.ReplaceAllStringFunc(source, func(prose string) string {
		return strings.Repeat("\n", strings.Count(prose, "\n"))
	})
	u.connects = u.connects || s.connects.MatchString(code)
	usesWorkspace := !s.ownFiles.MatchString(code)
	for i, line := range strings.Split(code, "\n") {
		at := name + ":" + strconv.Itoa(i+1)
		for _, address := range s.url.FindAllString(line, -1) {
			u.addHost(address, at)
		}
		switch {
		case !usesWorkspace, u.workspace == skill.WriteAccess:
		case s.writes.MatchString(line):
			u.workspace, u.workspaceAt = skill.WriteAccess, at
		case u.workspace == "" && s.reads.MatchString(line):
			u.workspace, u.workspaceAt = skill.ReadAccess, at
		}
	}
}

// addHost passes over a URL whose host is filled in at run time.
func (u *usage) addHost(address, at string) {
	entry, err := skill.ParseHost(address)
	parsed, unparsed := url.Parse(strings.ToLower(address))
	if err != nil || unparsed != nil || slices.ContainsFunc(u.hosts, func(h hostUse) bool { return h.entry == entry }) {
		return
	}
	usual := "80"
	if parsed.Scheme == "https" || parsed.Scheme == "wss" {
		usual = "443"
	}
	port, _ := strconv.ParseUint(cmp.Or(parsed.Port(), usual), 10, 16) // ParseHost has checked it.
	u.hosts = append(u.hosts, hostUse{host: parsed.Hostname(), port: uint16(port), entry: entry, at: at})
}

// permissions are the least that would cover the usage.
func (u *usage) permissions() skill.Permissions {
	p := skill.Permissions{Network: []string{}, Workspace: cmp.Or(u.workspace, skill.NoAccess)}
	for _, use := range u.hosts {
		p.Network = append(p.Network, use.entry)
	}
	if u.connects && len(p.Network) == 0 {
		p.Network = []string{skill.AnyHost}
	}
	slices.Sort(p.Network)
	return p
}
