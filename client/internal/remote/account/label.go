package account

import (
	"bytes"
	"crypto/hkdf"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"os"
	"strings"
	"unicode"

	"github.com/agent-code/agent-code/shared/trust"
)

// A machine's label is "~" and its host name, padded with zeros to one length and encrypted for the
// account. The statement's signature guards it against change, and a key has only one label, so
// a key stream that is derived from that key is all it takes.
const (
	sealedLabelMark = "~"
	hostNameSize    = 47
)

func labelStream(sync SyncKeys, key trust.Key) []byte {
	// HKDF fails only for a length far beyond this.
	stream, _ := hkdf.Key(sha256.New, sync.Naming, key[:], "agent-code machine label 1", hostNameSize)
	return stream
}

// machineLabel helps the owner tell their keys apart, and tells nobody else anything.
func machineLabel(sync SyncKeys, key trust.Key) string {
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	sealed := labelStream(sync, key)
	subtle.XORBytes(sealed, sealed, []byte(host))
	return sealedLabelMark + base64.RawURLEncoding.EncodeToString(sealed)
}

// Label is what one of the account's keys is called. A token cannot read a machine's.
func (s *Session) Label(key trust.MachineKey) string {
	encoded, marked := strings.CutPrefix(key.Label, sealedLabelMark)
	host, err := base64.RawURLEncoding.DecodeString(encoded)
	if !marked || err != nil || len(host) != hostNameSize || key.Scope != "" {
		return key.Label
	}
	if s.IsToken {
		return "a machine"
	}
	subtle.XORBytes(host, host, labelStream(s.Sync, key.Key))
	text := strings.ToValidUTF8(string(bytes.TrimRight(host, "\x00")), "")
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), "")
}
