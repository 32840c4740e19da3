package seatbelt

import (
	"fmt"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
	"github.com/agent-code/agent-code/client/internal/system/sandbox/confine"
)

// certificates are the services that check a certificate for Go, Swift and others. They fetch addresses
// that a certificate names, from outside the sandbox, and so are a way round the proxy.
const certificates = `(global-name "com.apple.trustd") (global-name "com.apple.trustd.agent")`

// addNetwork enters the rules for TCP and UDP.
//
// A rule names one port or all, and cannot tell the sandbox's servers from the machine's. So a filtered
// network has the proxies' ports and no others. Names are looked up by the proxy: a query is a message too.
func (p *profile) addNetwork(plan confine.Plan, ports []uint16) {
	switch plan.Network {
	case sandbox.Open:
		p.rule(true, "network-bind network-inbound", `(local ip "*:*")`)
		p.rule(true, "network-outbound", `(remote ip "*:*")`)
		p.rule(true, "network-outbound", `(literal "/private/var/run/mDNSResponder")`)
		p.rule(true, "system-socket", "(require-all (socket-domain AF_SYSTEM) (socket-protocol 2))")
		p.rule(true, "mach-lookup", certificates)
		for _, service := range []string{
			"dnssd.service", "networkd", "ocspd", "SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration",
		} {
			p.rule(true, "mach-lookup", `(global-name "com.apple.`+service+`")`)
		}
	case sandbox.Filtered:
		for _, port := range ports {
			p.rule(true, "network-outbound", fmt.Sprintf(`(remote tcp "localhost:%d")`, port))
		}
		if plan.Approved {
			// "localhost" would be no narrower: it lets a server listen on every address too.
			p.rule(true, "network-bind network-inbound", `(local tcp "*:*")`)
			p.rule(true, "mach-lookup", certificates)
		}
	case sandbox.NoNetwork:
	}
}
