package trust_test

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

var (
	namingKey = trust.NamingKey{1, 2, 3}
	noon      = time.Date(2026, 1, 15, 12, 0, 0, 0, time.UTC)
)

// privateLog is newLog in which acme has its naming key, and the private skill plans 1.0.0 with the digest 1.
func privateLog(t *testing.T) (*log, *trust.Namespace) {
	l := newLog(t)
	check(t, l.say("acme", "owner", "owner machine", trust.Statement{Kind: trust.KindNamingKey, Hash: namingKey.Hash()}))
	acme := l.Namespace("acme")
	check(t, acme.Disclose(trust.Disclosure{NamingKey: namingKey}))
	l.publish(t, "owner machine", trust.Publication{Name: "plans", Version: "1.0.0", Digest: bundle.Digest{1}, Visibility: trust.Private})
	return l, acme
}

func (l *log) publish(t *testing.T, signer string, p trust.Publication) {
	t.Helper()
	statements, err := l.Namespace("acme").NextRelease(p, noon)
	check(t, err)
	for _, s := range statements {
		s.By = "owner"
		check(t, l.add(s, signer))
	}
}

func reveal(name skill.Name, salt trust.Salt) trust.Statement {
	return trust.Statement{Kind: trust.KindReveal, Name: name, Salt: salt}
}

// Logs keep these for ever, so the file must never change.
func TestTheStatementsOfFormat2(t *testing.T) {
	l, acme := privateLog(t)
	plans, _ := acme.Release("plans", "1.0.0")
	reason := trust.PrivateReason{Salt: trust.Salt{9}, Text: "it is out of date"}
	withdrawals, _ := acme.NextWithdrawal(plans, trust.Withdrawal{Level: trust.Yanked}, "", noon)
	withdrawals[0].By, withdrawals[0].Withdrawal.Reason = "owner", reason.Sealed()
	check(t, l.add(withdrawals[0], "owner machine"))
	l.publish(t, "owner machine", trust.Publication{Name: "plans", Version: "2.0.0", Digest: bundle.Digest{2}, Visibility: trust.Public})

	var notes []string
	for _, s := range l.statements[len(l.statements)-5:] {
		note := sign(t, &s, "owner machine")
		if opened, err := trust.Open(note); err != nil || opened != s {
			t.Errorf("signed %+v, opened %+v: %v", s, opened, err)
		}
		notes = append(notes, string(note))
	}
	want, _ := os.ReadFile("testdata/format2.txt")
	if got := strings.Join(notes, "\n"); got != string(want) {
		t.Errorf("got\n%s", got)
	}
}

func TestTheRulesOfPrivateNames(t *testing.T) {
	salt, tag := namingKey.Salt("plans"), namingKey.Tag("plans")
	tagged := func(s trust.Statement, tag trust.Tag) trust.Statement {
		s.Name, s.Tag = "", tag
		return s
	}
	for name, c := range map[string]struct {
		namespace, by skill.Publisher
		signer        string
		statement     trust.Statement
		want          error
	}{
		"a second naming key":       {"acme", "owner", "owner machine", trust.Statement{Kind: trust.KindNamingKey}, trust.ErrStale},
		"a reader's naming key":     {"acme", "reader", "reader machine", trust.Statement{Kind: trust.KindNamingKey}, trust.ErrNotAuthorized},
		"a narrow token's key":      {"owner", "", "pdf token", trust.Statement{Kind: trust.KindNamingKey}, trust.ErrNotAuthorized},
		"a tag with no naming key":  {"owner", "", "owner machine", tagged(release("", "1.0.0", ""), tag), trust.ErrStale},
		"a reveal with no key":      {"owner", "", "owner machine", reveal("plans", salt), trust.ErrNaming},
		"a name with no reveal":     {"acme", "owner", "owner machine", release("plans", "1.0.0", ""), trust.ErrStale},
		"a reveal of a logged name": {"acme", "owner", "owner machine", reveal("pdf", namingKey.Salt("pdf")), trust.ErrNaming},
		"a reader's reveal":         {"acme", "reader", "reader machine", reveal("plans", salt), trust.ErrNotAuthorized},
		"a used version":            {"acme", "owner", "owner machine", tagged(release("", "1.0.0", ""), tag), trust.ErrVersionUsed},
		"a tag outside the scope":   {"acme", "owner", "pdf token", tagged(release("", "2.0.0", ""), tag), trust.ErrNotAuthorized},
		"a tag in the scope":        {"acme", "owner", "plans token", tagged(release("", "2.0.0", ""), tag), nil},
		"its reveal":                {"acme", "owner", "plans token", reveal("plans", salt), nil},
		"a name like its tag":       {"acme", "owner", "plans token", reveal(tag.Short(), namingKey.Salt(tag.Short())), trust.ErrNotAuthorized},
		"a publisher's revocation":  {"acme", "publisher", "publisher machine", tagged(withdraw("", "1.0.0", trust.Revoked), tag), trust.ErrNotAuthorized},
		"a takedown":                {"acme", "", "log", tagged(withdraw("", "1.0.0", trust.Revoked), tag), nil},
		"a logged name as before":   {"acme", "owner", "owner machine", release("old", "2.0.0", ""), nil},
	} {
		l, _ := privateLog(t)
		check(t, l.say("owner", "", "owner root", aboutKey(trust.KindKeyAdd, "plans token", trust.Scope("acme/"+tag.Short()))))
		if err := l.say(c.namespace, c.by, c.signer, c.statement); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestASignerWhoGivesANameTwoHistoriesIsSeenByWhoeverHasTheKey(t *testing.T) {
	for name, second := range map[string]trust.Statement{
		"a false salt":             reveal("plans", trust.Salt{7}),
		"a tag for a logged skill": {Kind: trust.KindRelease, Tag: namingKey.Tag("pdf"), Version: "1.0.0"},
	} {
		l, acme := privateLog(t)
		check(t, l.say("acme", "owner", "owner machine", second))
		if err := acme.Disclose(trust.Disclosure{NamingKey: namingKey}); !errors.Is(err, trust.ErrNaming) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADisclosureCountsOnlyAsFarAsTheLogBearsItOut(t *testing.T) {
	l, acme := privateLog(t)
	plans, _ := acme.Release("plans", "1.0.0")
	withdrawals, reason := acme.NextWithdrawal(plans, trust.Withdrawal{Level: trust.Revoked, Reason: "it leaks"}, "", noon)
	withdrawals[0].By = "owner"
	check(t, l.add(withdrawals[0], "owner machine"))
	disclose := func(key trust.NamingKey, digest byte, reason *trust.PrivateReason) ([]trust.Release, error) {
		n := replay(t, l.statements).Namespace("acme")
		err := n.Disclose(trust.Disclosure{NamingKey: key, Releases: []trust.Disclosed{
			{Name: "plans", Version: "1.0.0", Digest: bundle.Digest{digest}, Reason: reason}, {Name: "plans", Version: "9.0.0"},
		}})
		return n.Readable("plans"), err
	}

	if got, err := disclose(namingKey, 1, reason); err != nil || len(got) != 1 || got[0].Digest != (bundle.Digest{1}) || got[0].Withdrawal.Reason != "it leaks" {
		t.Errorf("the true one gives %+v, %v", got, err)
	}
	other := &trust.PrivateReason{Salt: reason.Salt, Text: "it is fine"}
	if got, err := disclose(namingKey, 1, other); err != nil || got[0].Withdrawal.String() != "revoked" {
		t.Errorf("another reason gives %+v, %v", got, err)
	}
	if got, err := disclose(namingKey, 2, nil); !errors.Is(err, trust.ErrNaming) || len(got) > 0 {
		t.Errorf("another digest gives %+v, %v", got, err)
	}
	if got, err := disclose(trust.NamingKey{4}, 1, nil); !errors.Is(err, trust.ErrNaming) || len(got) > 0 {
		t.Errorf("another key gives %+v, %v", got, err)
	}
	if got, err := disclose(trust.NamingKey{}, 1, nil); err != nil || len(got) > 0 {
		t.Errorf("no key gives %+v, %v", got, err)
	}
}

func TestATokensLabelSaysWhenItExpires(t *testing.T) {
	l := newLog(t)
	for label, want := range map[string]time.Time{
		trust.LabelUntil("deploy", noon): noon, trust.LabelUntil(strings.Repeat("é", 64), noon): noon, "good, until further notice": {},
	} {
		s := l.draft("owner", "", aboutKey(trust.KindKeyAdd, label, trust.ReadOnly))
		s.Label = label
		sign(t, &s, "owner root")
		check(t, l.add(s, "owner root"))
		key, _ := l.Namespace("owner").KeyOf("owner", public(label))
		if !key.Expires.Equal(want) || key.Expired(noon) == want.IsZero() || key.Expired(noon.Add(-time.Second)) || !strings.HasPrefix(label, key.Label) {
			t.Errorf("%q gives %+v", label, key)
		}
	}
}
