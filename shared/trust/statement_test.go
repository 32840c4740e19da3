package trust_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

func TestEveryKindOpensAsItWasSigned(t *testing.T) {
	kinds := map[trust.Kind]bool{}
	for _, statement := range newLog(t).statements {
		var cosigners []string
		if kinds[statement.Kind] = true; statement.Kind == trust.KindRootRotate {
			cosigners = []string{"reader new root"}
		}
		opened, err := trust.Open(sign(t, &statement, "anyone", cosigners...))
		if err != nil || !reflect.DeepEqual(opened, statement) {
			t.Errorf("signed %+v, opened %+v: %v", statement, opened, err)
		}
	}
	if len(kinds) != 9 {
		t.Errorf("only %v were tried", kinds)
	}
}

// Logs keep this text for ever, so it must never change.
func TestTheTextOfAStatement(t *testing.T) {
	s := newLog(t).draft("acme", "publisher", release("pdf", "1.2.0", trust.Private))
	want := "agent-code statement 1\nregistry " + registryID + "\nnamespace acme\nkind release\ntime 2026-01-15T09:30:00Z\n" +
		"signer " + public("key").String() + "\nby publisher\nname pdf\nversion 1.2.0\ndigest sha256:" + strings.Repeat("0", 64) + "\nvisibility private\n\n— agent-code "
	if note := sign(t, &s, "key"); !strings.HasPrefix(string(note), want) {
		t.Errorf("got %s", note)
	}
}

func TestNoByteOfATextCanChange(t *testing.T) {
	s := newLog(t).draft("owner", "", release("pdf", "1.2.0", ""))
	note := sign(t, &s, "owner machine")
	for i := range bytes.Index(note, []byte("\n\n")) + 2 {
		changed := bytes.Clone(note)
		changed[i] ^= 1
		if _, err := trust.Open(changed); err == nil {
			t.Errorf("this opens:\n%s", changed)
		}
	}
}

func TestAStatementHasOneSpelling(t *testing.T) {
	s := newLog(t).draft("owner", "", release("pdf", "1.2.0", trust.Public))
	note := string(sign(t, &s, "owner machine"))
	for _, c := range []struct {
		old, next string
		later     bool
	}{
		{"namespace owner", "namespace Owner", false},
		{"version 1.2.0", "version v1.2", false},
		{"name pdf\n", "", false},
		{"name pdf\n", "name pdf\nname pdf\n", false},
		{"name pdf\n", "name pdf\r\n", false},
		{"name pdf\nversion 1.2.0\n", "version 1.2.0\nname pdf\n", false},
		{"name pdf\n", "name pdf\nlevel yanked\n", false},
		{"09:30:00Z", "10:30:00+01:00", false},
		{"— agent-code ", "— agent-code " + strings.Repeat("A", trust.MaxNoteSize), false},
		{"statement 1", "statement 3", true},
		{"statement 1", "statement 2", false},
		{"kind release", "kind transfer", true},
		{"name pdf\n", "name pdf\nexpires never\n", true},
		{"visibility public", "visibility unlisted", true},
	} {
		changed := []byte(strings.Replace(note, c.old, c.next, 1))
		if _, err := trust.Parse(changed); err == nil || errors.Is(err, trust.ErrUnknown) != c.later {
			t.Errorf("%.60q: %v", c.next, err)
		}
		if got := trust.NamespaceOf(changed); got != "owner" {
			t.Errorf("%.60q: the namespace is %q", c.next, got)
		}
	}
}

func TestAnotherSignatureMakesNoOtherStatement(t *testing.T) {
	l := newLog(t)
	s := l.draft("owner", "", release("pdf", "2.0.0", ""))
	check(t, l.add(s, "owner machine"))
	again, err := trust.Open(sign(t, &s, "owner machine", "anyone"))
	check(t, err)
	if err := l.Apply(again); !errors.Is(err, trust.ErrDuplicate) {
		t.Errorf("got %v", err)
	}
}

func TestANewRootMustSignToo(t *testing.T) {
	s := newLog(t).draft("owner", "", aboutKey(trust.KindRootRotate, "next", ""))
	if _, err := trust.Open(sign(t, &s, "owner root", "anyone")); err == nil {
		t.Error("it opens")
	}
}

func TestALabelOrReasonIsOneShortLine(t *testing.T) {
	l := newLog(t)
	for _, text := range []string{"ci\nscope read", "\x1b[2J", "\u009b", "\xff", strings.Repeat("x", trust.MaxReasonLength+1)} {
		key, gone := l.draft("owner", "", aboutKey(trust.KindKeyAdd, "next", "")), l.draft("owner", "", withdraw("pdf", "1.0.0", trust.Yanked))
		key.Label, gone.Withdrawal.Reason = text, text
		for _, s := range []trust.Statement{key, gone} {
			if _, err := s.Sign(private("key")); err == nil {
				t.Errorf("a %s takes %q", s.Kind, text)
			}
		}
	}
	longest := l.draft("acme", "owner", withdraw("pdf", "1.0.0", trust.Revoked))
	longest.Withdrawal.Reason = strings.Repeat("🦠", trust.MaxReasonLength)
	check(t, l.add(longest, "owner machine"))
}

func TestScopes(t *testing.T) {
	for _, bad := range []string{"", "*", "*/*", "alice", "alice/", "/pdf", "alice/p*", "alice/pdf,", "read,alice/pdf", "alice/pdf/x", strings.Repeat("acme/*,", 80) + "acme/*"} {
		if scope, err := trust.ParseScope(bad); err == nil {
			t.Errorf("%q reads as %q", bad, scope)
		}
	}
	scope, err := trust.ParseScope("Alice/PDF-forms,acme/*")
	check(t, err)
	for path, covered := range map[string]bool{
		"alice/pdf-forms": true, "alice/pdf_forms": true, "acme/any": true, "read/read": false,
		"alice/pdf": false, "alice/pdf-forms-2": false, "bob/pdf-forms": false, "acme-2/any": false, "acm/any": false,
	} {
		ref, err := skill.ParseRef(path)
		check(t, err)
		if scope.Publishes(ref.Publisher, ref.Name, trust.Tag{}) != covered || scope.Reads(ref.Publisher, ref.Name, trust.Tag{}) != covered {
			t.Errorf("%s should be covered: %t", path, covered)
		}
		if trust.ReadOnly.Publishes(ref.Publisher, ref.Name, trust.Tag{}) || !trust.ReadOnly.Reads(ref.Publisher, ref.Name, trust.Tag{}) {
			t.Errorf("reading is wrong about %s", path)
		}
	}
}

func TestACheckpointOpensOnlyWithItsOwnLogKey(t *testing.T) {
	tree := tlog.Tree{N: 7, Hash: tlog.RecordHash([]byte("root"))}
	signed, err := logSigner().SignCheckpoint(tree)
	check(t, err)
	key, err := trust.ParseLogKey(logSigner().Key().String())
	check(t, err)
	if got, err := key.OpenCheckpoint(signed); err != nil || got != tree || key.Registry() != registryID {
		t.Errorf("got %v of %s: %v", got, key.Registry(), err)
	}
	if _, err := key.OpenCheckpoint(bytes.Replace(signed, []byte("\n7\n"), []byte("\n8\n"), 1)); err == nil {
		t.Error("another size opens")
	}
	for _, other := range []trust.LogSigner{trust.NewLogSigner(registryID, private("other")), trust.NewLogSigner(otherRegistryID, private("log"))} {
		if _, err := other.Key().OpenCheckpoint(signed); err == nil {
			t.Errorf("it opens with %s", other.Key())
		}
	}
}
