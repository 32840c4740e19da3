package trust_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/shared/trust"
)

func fuzzSigner() (trust.RegistryID, ed25519.PrivateKey) {
	return trust.RegistryID(strings.Repeat("5a", 16)), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
}

func FuzzStatement(f *testing.F) {
	registry, key := fuzzSigner()
	signed := map[trust.ID]bool{}
	for _, s := range []trust.Statement{
		{Kind: trust.KindPublisher},
		{Kind: trust.KindKeyAdd, Label: "büro", Scope: "alice/*"},
		{Kind: trust.KindRootRotate, Key: trust.PublicKey(key)},
		{Kind: trust.KindMemberAdd, By: "bob", Member: "carol", Role: trust.Reader},
		{Kind: trust.KindRelease, Name: "pdf", Version: "1.0.0-rc.1", Visibility: trust.Private},
		{Kind: trust.KindWithdraw, Name: "pdf", Version: "1.0.0", Withdrawal: trust.Withdrawal{Level: trust.Revoked, Reason: "It does harm."}},
	} {
		s.Registry, s.Namespace, s.Time = registry, "alice", time.Unix(1e9, 0)
		note, err := s.Sign(key)
		if err != nil {
			f.Fatal(err)
		}
		signed[s.ID()] = true
		f.Add(note)
	}
	f.Fuzz(func(t *testing.T, note []byte) {
		namespace := trust.NamespaceOf(note)
		s, err := trust.Parse(note)
		if err != nil {
			return
		}
		if text := note[:bytes.LastIndex(note, []byte("\n\n"))+1]; s.ID() != sha256.Sum256(text) || namespace != s.Namespace {
			t.Errorf("it is filed under %q, and reads as %+v", namespace, s)
		}
		if _, err := trust.Open(note); err == nil && !signed[s.ID()] {
			t.Errorf("nobody signed %+v", s)
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	signer, tree := trust.NewLogSigner(fuzzSigner()), tlog.Tree{N: 300, Hash: tlog.RecordHash(nil)}
	checkpoint, err := signer.SignCheckpoint(tree)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(signer.Key().String(), checkpoint)
	f.Fuzz(func(t *testing.T, keyText string, checkpoint []byte) {
		key, err := trust.ParseLogKey(keyText)
		if err != nil {
			return
		}
		if _, err := trust.ParseRegistryID(string(key.Registry())); err != nil {
			t.Error(err)
		}
		if got, err := key.OpenCheckpoint(checkpoint); err == nil && got != tree {
			t.Errorf("nobody signed %v", got)
		}
	})
}

func FuzzParseScope(f *testing.F) {
	for _, text := range []string{"read", "Alice/PDF,acme/*", "alice/", "*/*", "READ"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		scope, err := trust.ParseScope(text)
		if err != nil {
			return
		}
		if again, err := trust.ParseScope(string(scope)); err != nil || again != scope {
			t.Errorf("%q reads as %q, %v", scope, again, err)
		}
		if scope.Publishes("mallory", "pdf", trust.Tag{}) && !strings.Contains(strings.ToLower(text), "mallory/") {
			t.Errorf("%q covers a publisher that it does not name", scope)
		}
	})
}
