// Package scan finds what a person should know about a skill's files before publishing or
// installing them.
//
// A finding informs and proves nothing: honest skills have some, and a skill with none may
// do harm. A reason ends in a fingerprint of what was matched, never the text itself, so
// findings can be stored, shown and compared without the files and without leaking a secret.
//
// FindSecret and Mask look for the same secrets in any other text.
package scan

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/agent-code/agent-code/shared/bundle"
)

// Kind is what a finding is about.
type Kind string

// The kinds of finding.
const (
	Secret           Kind = "secret"
	DownloadAndRun   Kind = "download-and-run"
	HiddenUnicode    Kind = "hidden-unicode"
	NativeBinary     Kind = "native-binary"
	EncryptedArchive Kind = "encrypted-archive"
)

// Finding is one place worth a look.
type Finding struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path"`
	// Line counts from 1, and is 0 for a whole file.
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// String is "path:line: reason", or "path: reason" for a whole file.
func (f Finding) String() string {
	if f.Line == 0 {
		return f.Path + ": " + f.Reason
	}
	return fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Reason)
}

// Files reads each file of m from its start, twice if it is marked as UTF-16, and returns the
// findings sorted by path and line. Of each kind it lists at most 10 for a file and 50 in all; further
// findings of that kind say how many were left off.
func Files(fsys fs.FS, m bundle.Manifest) ([]Finding, error) {
	s := scanner{buffer: make([]byte, windowSize), secrets: knownSecrets(), tallies: map[Kind]*tally{}}
	for _, file := range m {
		if err := s.scan(fsys, file); err != nil {
			return nil, fmt.Errorf("scan %s: %w", file.Path, err)
		}
	}
	var all []Finding
	for _, t := range s.tallies {
		all = append(all, t.findings()...)
	}
	slices.SortFunc(all, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason))
	})
	return all, nil
}

// New returns the findings of after that before does not account for. One that only moved
// within its file is not new. One whose matched text changed is, as is one more of the same.
func New(before, after []Finding) []Finding {
	known := map[Finding]int{}
	for _, f := range before {
		known[f]++
	}
	// Those that stayed in place are paired first, so that of two alike the added one is shown.
	var moved, added []Finding
	for _, f := range after {
		if known[f] > 0 {
			known[f]--
		} else {
			moved = append(moved, f)
		}
	}
	anywhere := map[Finding]int{}
	for f, count := range known {
		f.Line = 0
		anywhere[f] += count
	}
	for _, f := range moved {
		key := Finding{Kind: f.Kind, Path: f.Path, Reason: f.Reason}
		if anywhere[key]--; anywhere[key] < 0 {
			added = append(added, f)
		}
	}
	return added
}

type scanner struct {
	buffer  []byte
	secrets *secrets
	tallies map[Kind]*tally
}

func (s *scanner) scan(fsys fs.FS, file bundle.File) error {
	opened, err := fsys.Open(file.Path)
	if err != nil {
		return err
	}
	defer opened.Close()
	content := io.LimitReader(opened, file.Size)
	head, _, err := fill(content, make([]byte, 0, min(headSize, file.Size)))
	if err != nil {
		return err
	}
	if format := programFormat(head); format != "" {
		s.tally(NativeBinary).add(file.Path, 0, "is compiled code ("+format+"), which cannot be reviewed as text", file.SHA256)
	}
	format, err := s.encryptedFormat(head, content)
	if format != "" {
		s.tally(EncryptedArchive).add(file.Path, 0, "is encrypted ("+format+"), so its content cannot be reviewed", file.SHA256)
	}
	if err != nil || !IsText(file.Path, head) {
		return err
	}
	if err := s.scanText(file.Path, head, content); err != nil || !marksUTF16(head) {
		return err
	}
	return s.scanUndecoded(fsys, file)
}

// scanUndecoded reads a file as a shell does, which takes a UTF-16 mark for two stray bytes.
func (s *scanner) scanUndecoded(fsys fs.FS, file bundle.File) error {
	opened, err := fsys.Open(file.Path)
	if err != nil {
		return err
	}
	defer opened.Close()
	return eachWindow(io.LimitReader(opened, file.Size), s.buffer, func(w *window) { s.findInASCII(file.Path, w) })
}

func (s *scanner) tally(kind Kind) *tally {
	if s.tallies[kind] == nil {
		s.tallies[kind] = &tally{kind: kind}
	}
	return s.tallies[kind]
}

// fill reads into the spare capacity of buffer. Unlike io.ReadFull, it does not confuse a
// short file with a damaged archive's io.ErrUnexpectedEOF.
func fill(r io.Reader, buffer []byte) (filled []byte, ended bool, err error) {
	for len(buffer) < cap(buffer) && err == nil {
		var n int
		n, err = r.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
	}
	if err == io.EOF {
		return buffer, true, nil
	}
	return buffer, false, err
}
