// Package personal keeps a person's AGENTS.md and hand-made skills the same on their machines.
//
// Each is an item with a history of revisions. A revision names those that it replaces, and its
// files are an attachment. The revisions that none replaces are the item's heads:
//
//   - With one head, every machine whose copy is unchanged takes it.
//   - Heads that differ were made apart. Each machine keeps its copy until the person chooses.
//   - A removal counts only if every head is one, so an edit outlives it.
//
// A machine remembers which files it last had in common with the account. That is how it tells a
// change here from one elsewhere. Whatever it displaces, other than by a plain edit, it sets aside.
package personal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/agent-code/agent-code/client/internal/chat"
	"github.com/agent-code/agent-code/client/internal/extension/library"
	"github.com/agent-code/agent-code/client/internal/system/config"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

// Machine is this machine's side. Only one may be at work at a time, over all processes.
type Machine struct {
	Replica *chat.Replica
	Library *library.Library
	Paths   config.Paths
	Env     environ.Env
}

// Report is what was done, in sentences, and what is left for the person.
type Report struct {
	Sent, Received []string
	// Warnings say where displaced files are kept, and what was not understood.
	Warnings []string
	Matters  []Matter
}

// pass is one look at all items.
type pass struct {
	*Machine
	Report
	state   State
	history map[string]revisions
	folders folders
}

// open reads everything but the items' files. The caller must close the pass.
func (m *Machine) open(ctx context.Context) (*pass, error) {
	state, err := ReadState(ctx, m.Replica)
	if err != nil {
		return nil, err
	}
	p := &pass{Machine: m, state: state}
	values, err := m.Replica.Values(ctx)
	if err != nil {
		return nil, err
	}
	var unread int
	p.history, unread = readHistory(values)
	if unread > 0 {
		p.warn("some of your personal files are in a form that this version cannot read; upgrade agent-code")
	}
	p.folders, err = m.listFolders()
	return p, err
}

// close saves the state, also after ctx has ended: it tells of files that have changed.
func (p *pass) close(ctx context.Context) error {
	p.Matters = p.state.Matters()
	return p.state.save(context.WithoutCancel(ctx), p.Replica)
}

// keys has every item that is here, in the account, or was.
func (p *pass) keys() []string {
	keys := append(p.folders.ownKeys(), Instructions)
	keys = slices.AppendSeq(keys, maps.Keys(p.history))
	keys = slices.AppendSeq(keys, maps.Keys(p.state.Items))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Names lists the items that are on this machine, and those that the account has. It opens none of their files.
func (m *Machine) Names(ctx context.Context) (here, there []string, err error) {
	p, err := m.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, key := range p.keys() {
		if name := p.placeOf(key).name(); name != "" {
			here = append(here, name)
		}
		if live := p.history[key].heads().live(); len(live) > 0 {
			there = append(there, live[0].Name)
		}
	}
	return here, there, nil
}

// Follow sends what has changed here and takes what has changed elsewhere. Without the person's
// consent it does nothing. What is wrong with one item is a Matter, and no error.
func (m *Machine) Follow(ctx context.Context) (Report, error) {
	p, err := m.open(ctx)
	if err != nil || p.state.Consent != Agreed {
		return Report{}, err
	}
	for _, key := range p.keys() {
		if ctx.Err() == nil {
			p.follow(ctx, key)
		}
	}
	err = errors.Join(p.eraseReplaced(ctx), p.close(ctx))
	return p.Report, err
}

// follow reads an item's files only if they or its heads have changed since it last came to rest.
func (p *pass) follow(ctx context.Context, key string) {
	it := p.item(key)
	if it.Rested != "" && it.Rested == it.stamp() {
		return
	}
	earlier := it.Matter
	it.differed = earlier.Kind == Differs
	it.Matter, it.Rested = Matter{}, ""
	err := it.read()
	if err == nil {
		err = it.sendChange(ctx)
	}
	if err == nil && it.Matter.Kind == "" {
		err = it.receive(ctx)
	}
	switch {
	case err != nil && (ctx.Err() != nil || errors.Is(err, errNotArrived)):
		it.Matter = earlier
	case err != nil:
		it.raise(Stays, fmt.Sprintf("%s is not synced: %v", it.title(), err))
	case !it.changed:
		it.Rested = it.stampBefore
	}
	it.remember()
}

// eraseReplaced frees the room of revisions that are no heads, once the registry has the heads' files.
func (p *pass) eraseReplaced(ctx context.Context) error {
	var ids []string
	for _, all := range p.history {
		ids = append(ids, all.ids()...)
	}
	sent, err := p.Replica.Attachments(ctx, ids)
	if err != nil {
		return err
	}
	for _, all := range p.history {
		heads := all.heads()
		safe := !slices.ContainsFunc(heads, func(head revision) bool { return !head.removes() && !sent[head.id] })
		for _, r := range all {
			wasSent, isHere := sent[r.id]
			if !isHere || slices.Contains(heads.ids(), r.id) || wasSent && !safe {
				continue
			}
			if err := p.Replica.Detach(ctx, r.id); err != nil {
				return err
			}
		}
	}
	return nil
}
