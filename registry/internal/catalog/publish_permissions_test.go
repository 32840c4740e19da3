package catalog

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/trust"
)

// A client that knows nothing of permissions uploads them unchecked.
func TestAnUploadWithMalformedPermissionsIsRefused(t *testing.T) {
	for key, want := range map[string]string{"network": "<nil>", "networks": `"networks" is not a known key`} {
		files := fstest.MapFS{"SKILL.md": {Data: []byte("---\nmetadata: {agent-code: {" + key + ": none}}\n---\n")}}
		manifest, err := bundle.Scan(files)
		if err != nil {
			t.Fatal(err)
		}
		var archive bytes.Buffer
		if err := bundle.Pack(&archive, files, manifest); err != nil {
			t.Fatal(err)
		}
		received := upload{size: int64(archive.Len())}
		err = received.inspect(bytes.NewReader(archive.Bytes()), trust.Release{Name: "a", Digest: manifest.Digest()})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %s: %v", key, err)
		}
	}
}
