package source

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/agent-code/agent-code/client/internal/system/secret"
)

// isPrivateKey knows a key file under any name by its first line. Where the name suggests
// one, the key may also follow a certificate. A document that only quotes a key is no key file.
func isPrivateKey(file string) bool {
	content, err := os.Open(file)
	if err != nil {
		return false // Packing reports it.
	}
	defer content.Close()
	if strings.EqualFold(filepath.Ext(file), ".json") {
		// Cloud providers hand out a service account's key in this form.
		var account struct {
			Key string `json:"private_key"`
		}
		head, _ := io.ReadAll(io.LimitReader(content, 64<<10))
		if json.Unmarshal(bytes.TrimPrefix(head, []byte("\ufeff")), &account) == nil {
			return strings.HasPrefix(account.Key, "-----BEGIN ")
		}
		return beginsKey(bytes.TrimSpace(head[:min(len(head), 128)]))
	}
	anywhere, limit := secret.MayBeSecretFile(file), int64(128)
	if anywhere {
		limit = 64 << 10
	}
	head, _ := io.ReadAll(io.LimitReader(content, limit))
	for line := range bytes.Lines(bytes.TrimLeft(head, "\ufeff \t\r\n")) {
		if beginsKey(line) {
			return true
		}
		if !anywhere {
			break
		}
	}
	return false
}

func beginsKey(line []byte) bool {
	return bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY"))
}
