package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/client/e2e/rig"
	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/trust"
)

// tampering is a registry with alice/hello 1.0.0 and 2.0.0, and bob, who has installed the first.
type tampering struct {
	*rig.Registry
	alice, bob *rig.Machine
}

func newTampering(t *testing.T, storage rig.Storage) tampering {
	registry := rig.StartRegistry(t, rig.Options{Storage: storage})
	s := tampering{registry, rig.NewMachine(t, registry), rig.NewMachine(t, registry)}
	s.alice.Login("alice")
	for _, version := range []string{"1.0.0", "2.0.0"} {
		s.alice.Write(version+"/SKILL.md", rig.SkillFile("hello", version, "Says hello."))
		s.alice.Write(version+"/run.sh", "#!/bin/sh\necho hello\n")
		s.alice.OK("manage", "publish", version)
	}
	s.bob.OK("manage", "install", "alice/hello@1")
	return s
}

// wantRefusal checks that bob's upgrade exits with 3 and leaves his version as it was.
func (s tampering) wantRefusal(t *testing.T, texts ...string) {
	t.Helper()
	s.bob.Run("manage", "install", "alice/hello").Want(t, 3, texts...)
	rig.SameFiles(t, s.alice.Path("1.0.0"), filepath.Join(s.bob.Data, "skills", "hello"))
	s.bob.OK("manage", "verify").Want(t, 0, "alice/hello@1.0.0")
}

// wantRefusalAtFirstContact checks the same for a machine that has seen nothing yet.
func (s tampering) wantRefusalAtFirstContact(t *testing.T, texts ...string) {
	t.Helper()
	carol := rig.NewMachine(t, s.Registry)
	carol.Run("manage", "install", "alice/hello").Want(t, 3, texts...)
	if entries, _ := os.ReadDir(filepath.Join(carol.Data, "skills")); len(entries) > 0 {
		t.Errorf("%v was installed", entries)
	}
}

func zipOfFiles(t *testing.T, files fstest.MapFS) []byte {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, file := range files {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(file.Mode)
		entry, err := w.CreateHeader(header)
		rig.Check(t, err)
		_, err = entry.Write(file.Data)
		rig.Check(t, err)
	}
	rig.Check(t, w.Close())
	return archive.Bytes()
}

func TestATamperedArchiveIsNotInstalled(t *testing.T) {
	t.Parallel()
	s := newTampering(t, rig.External)
	path := s.Archive("alice", "hello", "2.0.0")
	honest := s.alice.Read(path)
	signed := func() fstest.MapFS {
		return fstest.MapFS{
			"SKILL.md": {Data: []byte(s.alice.Read("2.0.0/SKILL.md")), Mode: 0o644},
			"run.sh":   {Data: []byte(s.alice.Read("2.0.0/run.sh")), Mode: 0o755},
		}
	}
	with := func(change func(fstest.MapFS)) string {
		files := signed()
		change(files)
		return string(zipOfFiles(t, files))
	}
	for _, test := range []struct{ name, archive, want string }{
		{"a changed byte", with(func(f fstest.MapFS) { f["run.sh"].Data[16] ^= 1 }), "run.sh is not the file that was signed"},
		{"a changed byte of the zip", honest[:45] + string([]byte{^honest[45]}) + honest[46:], "SKILL.md is not the file that was signed"},
		{"a swapped archive", s.alice.Read(s.Archive("alice", "hello", "1.0.0")), "SKILL.md is not the file that was signed"},
		{"an added file", with(func(f fstest.MapFS) { f["skill.py"] = &fstest.MapFile{} }), "skill.py is not among the files"},
		{"a missing file", with(func(f fstest.MapFS) { delete(f, "run.sh") }), "run.sh is missing"},
		{"a flipped executable bit", with(func(f fstest.MapFS) { f["SKILL.md"].Mode = 0o755 }), "executable bit"},
		{"a path that escapes", with(func(f fstest.MapFS) { f["../../escaped"] = &fstest.MapFile{} }), "../../escaped"},
		{"a link", with(func(f fstest.MapFS) { f["run.sh"].Mode |= fs.ModeSymlink }), "is a link"},
		{"a bomb", with(func(f fstest.MapFS) { f["run.sh"].Data = make([]byte, bundle.MaxFileSize+1) }), "larger than 25 MiB"},
		{"half an archive", honest[:len(honest)/2], "damaged"},
	} {
		t.Run(test.name, func(t *testing.T) {
			rig.Check(t, os.WriteFile(path, []byte(test.archive), 0o600))
			s.wantRefusal(t, "alice/hello@2.0.0 failed verification", test.want)
		})
	}
	s.wantRefusalAtFirstContact(t)

	// What is signed is the files, not the zip around them.
	rig.Check(t, os.WriteFile(path, zipOfFiles(t, signed()), 0o600))
	s.bob.OK("manage", "install", "alice/hello").Want(t, 0, "alice/hello@2.0.0")
}

func TestRowsThatAgreeWithEachOtherDoNotOutvoteTheLog(t *testing.T) {
	t.Parallel()
	s := newTampering(t, rig.Quick)
	s.Exec(`UPDATE releases SET (digest, manifest, archive, archive_size) =
		(SELECT digest, manifest, archive, archive_size FROM releases WHERE version = '1.0.0') WHERE version = '2.0.0'`)
	s.wantRefusal(t, "not the one that was signed")
	s.wantRefusalAtFirstContact(t, "not the one that was signed")
}

// rewriteLog does what an operator can: it replaces the log, and signs the new one with the real log key.
func (s tampering) rewriteLog(t *testing.T, change func(notes [][]byte) [][]byte) {
	notes := change(rig.Query[[][]byte](s.Registry, `SELECT array_agg(note ORDER BY position) FROM log_entries`))
	var hashes []tlog.Hash
	reader := tlog.HashReaderFunc(func(positions []int64) (found []tlog.Hash, _ error) {
		for _, position := range positions {
			found = append(found, hashes[position])
		}
		return found, nil
	})
	var rows [][]byte
	for i, note := range notes {
		added, err := tlog.StoredHashes(int64(i), note, reader)
		rig.Check(t, err)
		for _, hash := range added {
			hashes, rows = append(hashes, hash), append(rows, hash[:])
		}
	}
	root, err := tlog.TreeHash(int64(len(notes)), reader)
	rig.Check(t, err)
	seed := sha256.Sum256([]byte("agent-code log key 1\n" + rig.Query[string](s.Registry, `SELECT log_secret FROM log_head`)))
	checkpoint, err := trust.NewLogSigner(s.id(), ed25519.NewKeyFromSeed(seed[:])).SignCheckpoint(tlog.Tree{N: int64(len(notes)), Hash: root})
	rig.Check(t, err)

	s.Exec(`TRUNCATE log_entries, log_hashes`)
	s.Exec(`INSERT INTO log_entries (position, namespace, skill, note) SELECT n - 1, 'alice', '', note FROM unnest($1::bytea[]) WITH ORDINALITY AS u (note, n)`, notes)
	s.Exec(`INSERT INTO log_hashes (position, hash) SELECT n - 1, hash FROM unnest($1::bytea[]) WITH ORDINALITY AS u (hash, n)`, rows)
	s.Exec(`UPDATE log_head SET size = $1, checkpoint = $2`, len(notes), checkpoint)
}

func (s tampering) id() trust.RegistryID {
	return rig.Query[trust.RegistryID](s.Registry, `SELECT registry_id FROM log_head`)
}

func TestAForgedStatementInAWellSignedLogIsNotBelieved(t *testing.T) {
	t.Parallel()
	_, stranger, err := ed25519.GenerateKey(nil)
	rig.Check(t, err)
	resigned := func(t *testing.T, note []byte, change func(*trust.Statement)) []byte {
		statement, err := trust.Open(note)
		rig.Check(t, err)
		statement.Time = statement.Time.Add(time.Second)
		change(&statement)
		forged, err := statement.Sign(stranger)
		rig.Check(t, err)
		return forged
	}
	// The log is the claim, alice's key, and the two releases.
	for name, forge := range map[string]func(*testing.T, [][]byte) [][]byte{
		"a release signed by another key": func(t *testing.T, notes [][]byte) [][]byte {
			return append(notes, resigned(t, notes[3], func(s *trust.Statement) { s.Version = "3.0.0" }))
		},
		"a release whose text was changed": func(_ *testing.T, notes [][]byte) [][]byte {
			return append(notes, bytes.Replace(notes[3], []byte("version 2.0.0"), []byte("version 3.0.0"), 1))
		},
		"a second claim of the nickname": func(t *testing.T, notes [][]byte) [][]byte {
			return append(notes, resigned(t, notes[0], func(*trust.Statement) {}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newTampering(t, rig.Quick)
			s.rewriteLog(t, func(notes [][]byte) [][]byte { return forge(t, notes) })
			s.wantRefusal(t, "log entry 4 is invalid")
			s.wantRefusalAtFirstContact(t, "log entry 4 is invalid")

			// Other publishers are not held up.
			dave := rig.NewMachine(t, s.Registry)
			dave.Login("dave")
			dave.OK("manage", "publish", s.alice.Path("1.0.0"))
			s.bob.OK("manage", "install", "dave/hello", "--as", "daves")
		})
	}
}

func TestARewrittenOrShortenedLogIsCaught(t *testing.T) {
	t.Parallel()
	s := newTampering(t, rig.Quick)
	honest := rig.Query[[][]byte](s.Registry, `SELECT array_agg(note ORDER BY position) FROM log_entries`)
	seen := rig.Query[[]byte](s.Registry, `SELECT checkpoint FROM log_head`)
	for _, test := range []struct {
		name, want string
		notes      [][]byte
	}{
		{"shortened", "it has 3 entries, and had 4 before", honest[:3]},
		{"reordered", "not those that it showed before", [][]byte{honest[0], honest[1], honest[3], honest[2]}},
		{"rewritten and longer", "not those that it showed before", [][]byte{honest[0], honest[1], honest[2], honest[2], honest[3]}},
	} {
		t.Run(test.name, func(t *testing.T) {
			evidence := filepath.Join(s.bob.Data, "evidence")
			rig.Check(t, os.RemoveAll(evidence))
			s.rewriteLog(t, func([][]byte) [][]byte { return test.notes })
			s.wantRefusal(t, test.want, evidence)

			saved, err := os.ReadDir(evidence)
			rig.Check(t, err)
			text := s.bob.Read(filepath.Join(evidence, saved[0].Name()))
			if served := rig.Query[[]byte](s.Registry, `SELECT checkpoint FROM log_head`); !strings.Contains(text, string(seen)) || !strings.Contains(text, string(served)) {
				t.Errorf("the evidence lacks a checkpoint:\n%s", text)
			}
		})
	}

	s.rewriteLog(t, func([][]byte) [][]byte { return honest })
	s.bob.OK("manage", "install", "alice/hello@1")
	s.Exec(`UPDATE log_entries SET note = $1 WHERE position = 3`, honest[2])
	s.wantRefusalAtFirstContact(t, "not those that its checkpoint signs")
	s.Exec(`DELETE FROM log_entries WHERE position = 3`)
	s.wantRefusalAtFirstContact(t, "is missing")
}

func TestAChangedLogKeyIsRefusedUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	s := newTampering(t, rig.Quick)
	const secret = "the secret of another log key"
	seed := sha256.Sum256([]byte("agent-code log key 1\n" + secret))
	s.Exec(`UPDATE log_head SET log_secret = $1, log_key = $2`, secret, trust.NewLogSigner(s.id(), ed25519.NewKeyFromSeed(seed[:])).Key().String())
	s.rewriteLog(t, func(notes [][]byte) [][]byte { return notes })
	s.Restart()

	s.wantRefusal(t, "its log key has changed", "agent-code registry forget "+s.URL)
	s.alice.Run("manage", "publish", "2.0.0").Want(t, 3, "its log key has changed")
	s.alice.Pipe(rig.Password, "login", "alice", "--password-stdin").Want(t, 3, "its log key has changed")
	if strings.Contains(s.Stop().Stderr, "/box") {
		t.Error("a login secret was sent to a registry with another key")
	}
	s.Restart()

	s.bob.OK("registry", "forget", s.URL)
	s.bob.OK("manage", "remove", "hello")
	s.bob.OK("manage", "install", "alice/hello")
}

func TestASwappedKeyBoxIsRefused(t *testing.T) {
	t.Parallel()
	registry := rig.StartRegistry(t, rig.Options{})
	m := rig.NewMachine(t, registry)
	m.Login("alice")
	m.Login("bob")
	registry.Exec(`UPDATE accounts SET password_box = (SELECT password_box FROM accounts WHERE nickname = 'bob')`)
	m.Pipe(rig.Password, "login", "alice", "--password-stdin").Want(t, 3, "the key box of alice failed verification")
}
