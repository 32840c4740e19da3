package secret_test

import (
	"crypto/sha512"
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/agent-code/agent-code/client/internal/system/secret"
)

func TestFilesAreJudgedByTheirContent(t *testing.T) {
	sum := sha512.Sum512(nil)
	line := base64.StdEncoding.EncodeToString(sum[:48])
	pem := func(label string) string {
		return "-----BEGIN " + label + "-----\n" + line + "\n-----END " + label + "-----\n"
	}
	key, certificate := pem("PRIVATE"+" KEY"), pem("CERTIFICATE")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(key)
	dir := t.TempDir()
	for _, file := range []struct {
		name, content string
		want          bool
	}{
		{"deploy_key", key, true},
		{"windows", "\ufeff" + strings.ReplaceAll(key, "\n", "\r\n"), true},
		{"wide", wide, true},
		{"late.log", strings.Repeat("a line\n", 100_000) + key, true},
		{"controls", strings.Repeat("\x01", 500) + key, true},
		{".env.example", key, true},
		{"both.pem", certificate + key, true},
		{"short.pem", certificate + "-----BEGIN EC PRIVATE" + " KEY-----\nc2hvcnQ=\n", true},
		{"der.key", "\x30\x82\x04\x00", true},
		{"master.key", "0123abcd", true},
		{"master.key.bak", "0123abcd", true},
		{"ca.pem", "# Issuer: a root\n" + certificate + certificate, false},
		{"repository.key", pem("PGP PUBLIC KEY BLOCK"), false},
		{"README.md", "Paste it after -----BEGIN PRIVATE" + " KEY-----.", false},
		{"program", "\x7fELF" + strings.Repeat("\x00", 500) + key, false},
		{"empty", "", false},
		{".git/config", "[remote \"a\"]\r\n\turl = https://alice:hunter2@example.com/a\r\n", true},
		{".git/modules/a/config", "[http]\n\textraheader = AUTHORIZATION: basic aHVudGVy\n", true},
		{".gitconfig", "[url \"https://alice:hunter2@example.com/\"]\n", true},
		{".config/git/config", key, true},
		{"plain/.git/config", "url = ssh://git@example.com:22/a\nurl = https://alice@example.com/a\nemail = a@example.com\n", false},
	} {
		path := filepath.Join(dir, file.name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(file.content), 0o600))
		if secret.FileHolds(path) != file.want {
			t.Errorf("%s: want %t", file.name, file.want)
		}
	}
	if !secret.FileHolds(filepath.Join(dir, "missing.key")) || secret.FileHolds(filepath.Join(dir, "missing")) {
		t.Error("a missing file must be judged by its name")
	}
}
