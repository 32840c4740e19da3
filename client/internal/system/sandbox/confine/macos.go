package confine

import (
	"cmp"

	"github.com/agent-code/agent-code/client/internal/system/sandbox"
)

// macOSVariables serve Apple's tools, which do not go by $TMPDIR, but by the person's own temp and cache folders.
// Those are hidden, since what is planted in them runs later, unconfined.
func (s *state) macOSVariables(temp string, network sandbox.Network) []string {
	env := []string{
		"xcrun_db=" + temp + "/xcrun_db", "TMPPREFIX=" + temp + "/zsh", "CLANG_MODULE_CACHE_PATH=" + s.cache + "/clang",
	}
	if network != sandbox.Filtered {
		return env
	}
	// The system's service for checking certificates may be out of reach. With these, pip and Go (from 1.27)
	// do that themselves.
	return append(env,
		"SSL_CERT_FILE="+cmp.Or(s.env.Get("SSL_CERT_FILE"), "/etc/ssl/cert.pem"),
		"PIP_USE_DEPRECATED="+cmp.Or(s.env.Get("PIP_USE_DEPRECATED"), "legacy-certs"))
}
