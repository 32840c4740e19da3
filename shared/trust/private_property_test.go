package trust_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agent-code/agent-code/shared/bundle"
	"github.com/agent-code/agent-code/shared/skill"
	"github.com/agent-code/agent-code/shared/trust"
)

// hostile is a registry with honest publishers. It shows each of them any beginning of its log and
// any naming key, and appends what they sign when it likes, in any order, valid or not.
type hostile struct {
	t       *rapid.T
	entries []trust.Statement
	fixture int
	// signed is all that was handed in, with what its signer meant.
	signed []intent
	keys   []trust.NamingKey
	clock  time.Time
	seen   map[string]int
}

type intent struct {
	trust.Statement
	name   skill.Name
	digest bundle.Digest
}

// view replays the first size entries as a client does, passing over those that do not count.
func (h *hostile) view(size int, knows func(trust.Statement) bool) *trust.Namespace {
	state := trust.NewState(logSigner().Key())
	for _, s := range h.entries[:size] {
		if knows(s) {
			_ = state.Apply(s)
		}
	}
	return state.Namespace("acme")
}

func everyFormat(trust.Statement) bool { return true }

func firstFormat(s trust.Statement) bool {
	return s.Tag.IsZero() && s.Kind != trust.KindNamingKey && s.Kind != trust.KindReveal
}

// trueKey is the one whose hash the namespace has.
func (h *hostile) trueKey(n *trust.Namespace) trust.NamingKey {
	for _, s := range h.entries {
		if s.Kind == trust.KindNamingKey && n.Has(s.ID()) {
			return h.keys[slices.IndexFunc(h.keys, func(k trust.NamingKey) bool { return k.Hash() == s.Hash })]
		}
	}
	return trust.NamingKey{}
}

// sign has an honest publisher act on what the registry chooses to show.
func (h *hostile) sign() {
	t := h.t
	n := h.view(pick(t, len(h.entries), len(h.entries), rapid.IntRange(h.fixture, len(h.entries)).Draw(t, "shown")), everyFormat)
	given := pick(t, h.trueKey(n), h.trueKey(n), h.trueKey(n), trust.NamingKey{}, pick(t, h.keys...))
	if err := n.Disclose(trust.Disclosure{NamingKey: given}); (err != nil) != (n.HasNamingKey() && given != h.trueKey(n) && given != trust.NamingKey{}) {
		t.Fatalf("a key that is the logged one: %t; got %v", given == h.trueKey(n), err)
	}
	h.clock = h.clock.Add(time.Second)
	signer, scope := "owner machine", trust.Scope("")
	name, version := pick[skill.Name](t, "pdf", "old", "other", "merger-plan", "merger_plan", "payroll"), pick[skill.Version](t, "1.0.0", "2.0.0")
	if name == "other" && pick(t, true, false) {
		signer, scope = "other token", "owner/other,acme/other,outsider/*"
	}
	meant := intent{name: name, digest: sha256.Sum256([]byte(h.clock.String()))}

	var statements []trust.Statement
	switch pick(t, "naming key", "release", "release", "release", "revoke", "revoke") {
	case "naming key":
		s := n.Next(trust.KindNamingKey, h.clock)
		s.Hash = pick(t, h.keys...).Hash()
		statements = []trust.Statement{s}
	case "release":
		visibility := pick(t, "", trust.Private, trust.Private, trust.Public)
		if name == "payroll" {
			visibility = trust.Private
		}
		statements, _ = n.NextRelease(trust.Publication{Name: name, Version: version, Digest: meant.digest, Visibility: visibility, Scope: scope}, h.clock)
	case "revoke":
		if release, found := n.Release(name, version); found {
			statements, _ = n.NextWithdrawal(release, trust.Withdrawal{Level: trust.Revoked, Reason: "about " + string(name)}, scope, h.clock)
		}
	}
	for _, s := range statements {
		s.By, s.Signer = "owner", public(signer)
		meant.Statement = s
		h.signed = append(h.signed, meant)
	}
}

func (h *hostile) append() {
	if len(h.signed) == 0 {
		return
	}
	if pick(h.t, true, false) {
		h.entries = append(h.entries, pick(h.t, h.signed...).Statement)
		return
	}
	for _, latest := range h.signed[max(len(h.signed)-2, 0):] {
		h.entries = append(h.entries, latest.Statement)
	}
}

// check compares what a stranger, a reader, a machine with only a receipt and a released client make of the log.
func (h *hostile) check() {
	t, size := h.t, len(h.entries)
	stranger, reader, released := h.view(size, everyFormat), h.view(size, everyFormat), h.view(size, firstFormat)
	key := h.trueKey(reader)
	if err := reader.Disclose(trust.Disclosure{NamingKey: key}); err != nil {
		t.Fatalf("honest signers were led to two histories: %v", err)
	}
	bound := map[string]intent{}
	for _, made := range h.signed {
		if made.Kind != trust.KindRelease || !stranger.Has(made.ID()) {
			continue
		}
		id := made.name.Key() + "@" + string(made.Version)
		if _, twice := bound[id]; twice {
			t.Fatalf("%s is bound twice", id)
		}
		bound[id] = made
		read, _ := reader.Release(made.name, made.Version)
		// A receipt keeps the salt that the release had when it was installed.
		held, _ := stranger.Received(made.name, read.Salt, made.Version)
		if !read.Binds(made.digest) || !held.Binds(made.digest) || held.Binds(bundle.Digest{1}) {
			t.Fatalf("%s is %+v to a reader and %+v by its receipt", id, read, held)
		}
		if named, found := stranger.Release(made.name, made.Version); found && !named.Binds(made.digest) {
			t.Fatalf("%s is %+v to a stranger", id, named)
		}
		h.checkRevocation(made, read, held, released)
	}
}

// checkRevocation wants a revocation to count once it is in the log, if a reveal that it came with is there before it.
func (h *hostile) checkRevocation(made intent, read, held trust.Release, released *trust.Namespace) {
	for i, revoked := range h.signed {
		at := slices.Index(h.entries, revoked.Statement)
		if revoked.Kind != trust.KindWithdraw || at < 0 || revoked.name.Key() != made.name.Key() || revoked.Version != made.Version {
			continue
		}
		if before := h.signed[i-1]; before.Kind == trust.KindReveal && before.Time.Equal(revoked.Time) && !slices.Contains(h.entries[:at], before.Statement) {
			continue // Its signer is told that it is not in the log.
		}
		if read.Withdrawal.Level != trust.Revoked || held.Withdrawal.Level != trust.Revoked {
			h.t.Fatalf("a revocation is hidden: %+v to a reader, %+v by its receipt", read, held)
		}
		h.seen[fmt.Sprintf("release by tag %t, revocation by tag %t", !made.Tag.IsZero(), !revoked.Tag.IsZero())]++
		// A released client has installed only what came before the naming key.
		if old, found := released.Release(made.name, made.Version); found && read.Tag.IsZero() && old.Withdrawal.Level != trust.Revoked {
			h.t.Fatalf("a revocation does not reach a released client: %+v", old)
		}
	}
}

func TestNoRegistryCanUseTagsToHideARevocationOrShowTwoHistories(t *testing.T) {
	fixture, seen := newLog(t).statements, map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		h := &hostile{
			t: t, entries: slices.Clone(fixture), fixture: len(fixture), seen: seen,
			keys: []trust.NamingKey{{1}, {2}}, clock: time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC),
		}
		for range 40 {
			h.sign()
			h.append()
		}
		h.check()
		for _, made := range h.signed {
			if made.name != "payroll" {
				continue
			}
			note := string(sign(t, &made.Statement, "owner machine"))
			if strings.Contains(note, "payroll") || strings.Contains(note, made.digest.String()) {
				t.Fatalf("a skill that was never public shows in:\n%s", note)
			}
		}
	})
	if t.Logf("revoked: %v", seen); len(seen) < 3 && !t.Failed() {
		t.Error("some way to revoke was never tried, so nothing is shown about it")
	}
}
