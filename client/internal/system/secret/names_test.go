package secret_test

import (
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/secret"
)

func TestSecretFilesAndTheirCopiesAreKnownByName(t *testing.T) {
	for _, name := range []string{
		".env", ".ENV.production", "prod.env", ".envrc", ".npmrc", ".pypirc", ".netrc", "_netrc", "id_ed25519_work",
		"a.p12", "agent_config.json",
	} {
		for _, path := range []string{
			name, "a/" + name, name + "~", name + ".~2~", "." + name + ".swp", "#" + name + "#", ".#" + name,
			name + ".bak", name + ".bak2", name + " copy", name + " copy 2", name + " (1)", name + "-old", name + ".2",
			name + "_backup", name + ".orig", name + ".2026-01-02", name + ".save.1", "Copy of " + name,
		} {
			if !secret.IsSecretFile(path) {
				t.Errorf("%s is not known", path)
			}
		}
	}
	for _, path := range []string{".env.swp", ".env2", "agent_config copy.json", "x/.aws/credentials", ".kube/config.bak"} {
		if !secret.IsSecretFile(path) {
			t.Errorf("%s is not known", path)
		}
	}
}

func TestTemplatesAndOrdinaryFilesAreOpen(t *testing.T) {
	for _, path := range []string{
		".env.example", ".env.local.sample", ".env-example", ".env_template", ".env.example~", ".env.example.bak",
		"..env.example.swp", ".npmrc.template", "id_rsa.pub", "id_rsa.pub.old", "environment.md", ".environment",
		"env", "env.bak", "env.go", "ca.pem", "config", "src/credentials", "notes.txt~", "2026", "#", "~", ".", "",
	} {
		if secret.IsSecretFile(path) {
			t.Errorf("%s is taken for a secret", path)
		}
	}
}
