package chat

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Tree is a whole chat, with every branch.
type Tree struct {
	Summary
	// Events is in an order that is the same on every machine.
	Events []Event
}

// Load reads the chat whose id is, or starts with, prefix.
func (s *Store) Load(ctx context.Context, prefix string) (Tree, error) {
	summary, err := s.Find(ctx, prefix)
	if err != nil {
		return Tree{}, err
	}
	events, err := selectEvents(ctx, s.db, `chat = ? AND kind != 'deletion'`, summary.ID)
	slices.SortFunc(events, order)
	return Tree{summary, events}, err
}

// Leaves returns the last step of each branch. The first is where the chat goes on unless
// another is chosen.
func (t Tree) Leaves() []Event {
	leaves, _ := t.shape()
	return leaves
}

// shape finds the leaves, and bridges: for each event whose parent is not here, the step that
// comes before the missing ones. Only those could say which that is. It is taken to be the
// latest that nothing else follows and whose clock leaves room for them.
func (t Tree) shape() (leaves []Event, bridges map[ID]ID) {
	present := t.present()
	bridges = map[ID]ID{}
	continued := map[ID]bool{}
	// orphans have no bridge yet. The latest is first.
	var orphans []Event
	for _, e := range slices.Backward(t.Events) {
		switch {
		case !e.Kind.step() || continued[e.ID]:
		case len(orphans) > 0 && e.Clock+1 < orphans[0].Clock:
			bridges[orphans[0].Parent] = e.ID
			orphans = orphans[1:]
		default:
			leaves = append(leaves, e)
		}
		// An event that this version cannot read still links the steps around it.
		if !e.Kind.step() && !continued[e.ID] {
			continue
		}
		if e.Parent != "" && !present[e.Parent] && !continued[e.Parent] {
			orphans = append(orphans, e)
		}
		continued[e.Parent] = true
	}
	return leaves, bridges
}

func (t Tree) present() map[ID]bool {
	present := make(map[ID]bool, len(t.Events))
	for _, e := range t.Events {
		present[e.ID] = true
	}
	return present
}

// Path returns the branch that ends at the event whose id starts with prefix, or at
// the first leaf if prefix is empty. It leads across events that have yet to arrive;
// MissingBefore tells where.
func (t Tree) Path(prefix string) ([]Event, error) {
	ends, bridges := t.shape()
	if prefix != "" {
		ends = slices.DeleteFunc(slices.Clone(t.Events), func(e Event) bool {
			return !e.Kind.step() || !strings.HasPrefix(string(e.ID), strings.ToLower(prefix))
		})
	}
	if len(ends) == 0 || prefix != "" && len(ends) > 1 {
		return nil, fmt.Errorf("%q does not name one branch of chat %s; `agent-code chats show %[2]s` lists them", prefix, t.ID)
	}
	var path []Event
	next := ends[0].ID
	for _, e := range slices.Backward(t.Events) {
		if e.ID == next {
			path, next = append(path, e), cmp.Or(bridges[e.Parent], e.Parent)
		}
	}
	slices.Reverse(path)
	return path, nil
}

// MissingBefore reports whether a message that belongs before path[i] is not on this machine.
func MissingBefore(path []Event, i int) bool { return path[i].Parent != tip(path[:i]) }

// unbroken returns the end of a path, from its last missing message on.
func unbroken(path []Event) (end []Event, missing bool) {
	for i := range slices.Backward(path) {
		if MissingBefore(path, i) {
			return path[i:], true
		}
	}
	return path, false
}

// SplitRef splits "CHAT@BRANCH", where the branch is optional.
func SplitRef(ref string) (chat, branch string) {
	chat, branch, _ = strings.Cut(ref, "@")
	return chat, branch
}

// BranchSummary describes one branch of a chat.
type BranchSummary struct {
	// Ref is "CHAT@BRANCH".
	Ref         string    `json:"ref"`
	Updated     time.Time `json:"updated"`
	LastRequest string    `json:"last_request"`
	// Incomplete reports that a message of it is not on this machine.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Branches describes the Leaves.
func (t Tree) Branches() []BranchSummary {
	var branches []BranchSummary
	for _, leaf := range t.Leaves() {
		branch := BranchSummary{Ref: t.ID + "@" + leaf.ID.Short(), Updated: leaf.Time}
		path, _ := t.Path(string(leaf.ID)) // A leaf's whole id names one.
		_, branch.Incomplete = unbroken(path)
		for _, e := range path {
			if e.Kind == User {
				branch.LastRequest = TitleFor(e.Message.Text, e.Message.Images)
			}
		}
		branches = append(branches, branch)
	}
	return branches
}

// BranchesWith lists the branches that have an event, as "CHAT@BRANCH" and in the order of the Leaves.
func (t Tree) BranchesWith(id ID) (refs []string) {
	for _, leaf := range t.Leaves() {
		path, _ := t.Path(string(leaf.ID)) // A leaf's whole id names one.
		if slices.ContainsFunc(path, func(e Event) bool { return e.ID == id }) {
			refs = append(refs, t.ID+"@"+leaf.ID.Short())
		}
	}
	return refs
}
