package confine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/gateway"
)

const (
	// A sandbox with no process in it ends after idleFor. Its files stay, so only the next command's start can tell.
	// One that only the agent's own looks at a repository use ends sooner, since those come far apart.
	idleFor, briefly = time.Minute, 2 * time.Second
	// spare is how many such sandboxes a workspace keeps until then.
	spare = 4
)

// Shared has the sandboxes of one process, so that the chats of a workspace share theirs.
// The zero value is ready, and it is safe for concurrent use.
type Shared struct {
	checks    checks
	published gateway.Published
	originals originals

	mu sync.Mutex
	// leases has the one that was used last at its end.
	leases []*lease
}

// Published is for the process's gateways of other kinds of sandbox.
func (sh *Shared) Published() *gateway.Published { return &sh.published }

// lease is a sandbox and who uses it. Shared.mu guards its fields.
type lease struct {
	key, root string
	linger    time.Duration
	// started is closed once box or err is set, after which they do not change.
	started chan struct{}
	box     *box
	err     error

	commands int
	holders  []*Runner
	idle     *time.Timer
}

// enter returns a sandbox that is made to the plan, and starts one if there is none. The caller calls
// leave once, when its command is gone.
func (sh *Shared) enter(ctx context.Context, r *Runner, s *state, plan Plan, company string) (b *box, leave func(), err error) {
	key := fmt.Sprintf("%s %s %t %q %#v", r.Name(), plan.Network, plan.Approved, company, plan.Entries)
	l, isNew := sh.take(r, key, s.root, cmp.Or(plan.linger, idleFor))
	if isNew {
		l.box, l.err = startBox(ctx, r, s, plan, company)
		close(l.started)
		sh.trim(s.root)
	}
	<-l.started
	if l.err != nil {
		sh.drop(l, func() bool { return true })
		return nil, nil, l.err
	}
	return l.box, func() { sh.leave(l) }, nil
}

func (sh *Shared) take(r *Runner, key, root string, linger time.Duration) (l *lease, isNew bool) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	at := slices.IndexFunc(sh.leases, func(l *lease) bool { return l.key == key && l.serves() })
	if at >= 0 {
		l = sh.leases[at]
		sh.leases = slices.Delete(sh.leases, at, at+1)
	} else {
		l = &lease{key: key, root: root, started: make(chan struct{})}
	}
	sh.leases = append(sh.leases, l)
	l.commands++
	l.linger = max(l.linger, linger)
	if !slices.Contains(l.holders, r) {
		l.holders = append(l.holders, r)
	}
	return l, at < 0
}

// running returns the sandbox, or nil while it starts or if it could not.
func (l *lease) running() *box {
	select {
	case <-l.started:
		return l.box
	default:
		return nil
	}
}

func (l *lease) serves() bool {
	select {
	case <-l.started:
		return l.err == nil && l.box.serves()
	default:
		return true
	}
}

func (sh *Shared) leave(l *lease) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	l.commands--
	if l.commands > 0 || !slices.Contains(sh.leases, l) {
		return
	}
	if l.idle != nil {
		l.idle.Stop()
	}
	l.idle = time.AfterFunc(l.linger, func() { sh.endIfIdle(l) })
}

// endIfIdle spares a sandbox in which something has detached itself, such as a database, and looks again later.
func (sh *Shared) endIfIdle(l *lease) {
	sh.mu.Lock()
	timer := l.idle
	sh.mu.Unlock()
	if l.box.client.Busy() {
		timer.Reset(idleFor)
		return
	}
	// A command that has come and gone meanwhile has set another timer.
	sh.drop(l, func() bool { return l.commands == 0 && l.idle == timer })
}

// trim ends the idle sandboxes of a workspace, other than the newest few that could serve again.
func (sh *Shared) trim(root string) {
	var surplus []*lease
	kept := 0
	sh.mu.Lock()
	for _, l := range slices.Backward(sh.leases) {
		switch {
		case l.root != root || l.commands > 0:
		case kept < spare && l.serves():
			kept++
		default:
			surplus = append(surplus, l)
		}
	}
	sh.mu.Unlock()
	for _, l := range surplus {
		sh.endIfIdle(l)
	}
}

// drop ends a sandbox if the condition holds, which it calls with the lock held. It reports whether it did.
func (sh *Shared) drop(l *lease, condition func() bool) bool {
	sh.mu.Lock()
	at := slices.Index(sh.leases, l)
	dropping := at >= 0 && condition()
	if dropping {
		sh.leases = slices.Delete(sh.leases, at, at+1)
		if l.idle != nil {
			l.idle.Stop()
		}
	}
	sh.mu.Unlock()
	if dropping && l.box != nil {
		l.box.close()
	}
	return dropping
}

// release kills r's processes. r starts no more.
func (sh *Shared) release(r *Runner) {
	var releasing sync.WaitGroup
	for _, l := range sh.leasesOf(r) {
		releasing.Go(func() {
			isLast := func() bool {
				l.holders = slices.DeleteFunc(l.holders, func(holder *Runner) bool { return holder == r })
				return len(l.holders) == 0
			}
			if !sh.drop(l, isLast) && l.box != nil && l.box.client.End(r.owner) != nil {
				sh.drop(l, func() bool { return true })
			}
		})
	}
	releasing.Wait()
}

func (sh *Shared) leasesOf(r *Runner) []*lease {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(sh.leases), func(l *lease) bool { return !slices.Contains(l.holders, r) })
}

// heldBy lists the sandboxes that r has used, the latest first.
func (sh *Shared) heldBy(r *Runner) (boxes []*box) {
	for _, l := range slices.Backward(sh.leasesOf(r)) {
		if b := l.running(); b != nil {
			boxes = append(boxes, b)
		}
	}
	return boxes
}

// checks remembers which backends have worked. A failure is not kept: the person may mend its cause.
type checks struct {
	turns  sync.Map // key to a chan struct{} that is full while it is being tried
	passed sync.Map // set of key
}

// run calls try unless it has passed. Those who come meanwhile wait, and do not try it too.
func (c *checks) run(ctx context.Context, key string, try func() error) error {
	stored, _ := c.turns.LoadOrStore(key, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if _, passed := c.passed.Load(key); passed {
		return nil
	}
	if err := try(); err != nil {
		return err
	}
	c.passed.Store(key, nil)
	return nil
}
