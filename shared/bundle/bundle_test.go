package bundle_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/agent-code/agent-code/shared/bundle"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func check(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func pack(t rapid.TB, files fs.FS) (bundle.Manifest, []byte) {
	t.Helper()
	manifest, err := bundle.Scan(files)
	check(t, err)
	var archive bytes.Buffer
	check(t, bundle.Pack(&archive, files, manifest))
	return manifest, archive.Bytes()
}

func open(archive []byte) (*bundle.Archive, error) {
	return bundle.OpenArchive(bytes.NewReader(archive), int64(len(archive)))
}

// unpack returns the manifest of what arrived on disk.
func unpack(t rapid.TB, dir string, zip []byte, want bundle.Manifest) (bundle.Manifest, error) {
	archive, err := open(zip)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	check(t, err)
	defer root.Close()
	if err := archive.Unpack(root, want); err != nil {
		return nil, err
	}
	return bundle.Scan(root.FS())
}

func TestTheManifestFormat(t *testing.T) {
	manifest, _ := pack(t, fstest.MapFS{"a/b c": {Data: []byte("abc"), Mode: 0o700}, "a.txt": {}})
	const want = "agent-code manifest 1\n" +
		"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 - 0 a.txt\n" +
		"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad x 3 a/b c\n"
	if string(manifest.Bytes()) != want || manifest.Digest() != sha256.Sum256([]byte(want)) {
		t.Errorf("got %s", manifest.Bytes())
	}

	_, err := bundle.ParseManifest([]byte(want), bundle.Digest{})
	wantError(t, err, "not the one that was signed")
	for _, test := range [][3]string{
		{"manifest 1", "manifest 2", "cannot read"}, {"a.txt", "z.txt", "malformed"}, {" 3 ", " 03 ", "malformed"}, {" x ", " y ", "malformed"},
		{"e3b0", "E3B0", "malformed"}, {"c\n", "c", "malformed"}, {"a.txt", "../a", "not a plain relative path"}, {" 3 ", " -3 ", "25 MiB"},
	} {
		text := []byte(strings.Replace(want, test[0], test[1], 1))
		_, err := bundle.ParseManifest(text, sha256.Sum256(text))
		wantError(t, err, test[2])
	}
}

func TestUnpackGivesBackWhatWasPacked(t *testing.T) {
	file := rapid.Custom(func(t *rapid.T) *fstest.MapFile {
		return &fstest.MapFile{Data: rapid.SliceOf(rapid.Byte()).Draw(t, "data"), Mode: rapid.SampledFrom([]fs.FileMode{0o600, 0o644, 0o755}).Draw(t, "mode")}
	})
	rapid.Check(t, func(rt *rapid.T) {
		files := fstest.MapFS(rapid.MapOfN(rapid.StringMatching(`([ab日]/){0,2}[a .-]{0,2}\.txt`), file, 1, 3).Draw(rt, "files"))
		manifest, archive := pack(rt, files)
		parsed, err := bundle.ParseManifest(manifest.Bytes(), manifest.Digest())
		check(rt, err)
		got, err := unpack(rt, t.TempDir(), archive, parsed)
		if err != nil || !slices.Equal(got, manifest) || len(got) != len(files) {
			rt.Fatalf("got %v, %v", got, err)
		}
		for _, file := range files {
			file.ModTime, file.Mode = time.Now(), file.Mode|0o066
		}
		if _, again := pack(rt, files); !bytes.Equal(again, archive) {
			rt.Fatal("times or permissions changed the archive")
		}
	})
}

func TestNoChangeToAnArchiveYieldsOtherFiles(t *testing.T) {
	manifest, honest := pack(t, fstest.MapFS{"run": {Data: []byte("#!/bin/sh\n"), Mode: 0o755}})
	refused := 0
	for i := range honest {
		archive := slices.Clone(honest)
		archive[i] ^= 0x41
		if got, err := unpack(t, t.TempDir(), archive, manifest); err != nil {
			refused++
		} else if !slices.Equal(got, manifest) {
			t.Errorf("with byte %d changed, got %v", i, got)
		}
	}
	if refused == 0 {
		t.Error("no change was refused")
	}
}

func TestDiffNamesEveryChange(t *testing.T) {
	signed, _ := pack(t, fstest.MapFS{"changed": {Data: []byte("a")}, "missing": {}, "mode": {}, "same": {}})
	found, archive := pack(t, fstest.MapFS{"added": {}, "changed": {Data: []byte("b")}, "mode": {Mode: 0o755}, "same": {}})
	want := []bundle.Difference{
		{Path: "added", Change: bundle.Added}, {Path: "changed", Change: bundle.Changed},
		{Path: "missing", Change: bundle.Missing}, {Path: "mode", Change: bundle.ModeChanged},
	}
	if got := signed.Diff(found); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if _, err := unpack(t, t.TempDir(), archive, signed); !errors.Is(err, want[0]) {
		t.Errorf("unpacking gives %v", err)
	}
}

func TestAFileThatChangesWhileItIsPacked(t *testing.T) {
	files := fstest.MapFS{"a": {Data: []byte("one")}}
	manifest, _ := pack(t, files)
	files["a"].Data = []byte("two")
	wantError(t, bundle.Pack(io.Discard, files, manifest), "a has changed since")
}
