package egress

import (
	"context"
	"io"
	"net"
	"sync"
)

// Join passes bytes both ways until both sides have ended, one has failed, or ctx ends. It closes both.
func Join(ctx context.Context, near, far net.Conn) { join(ctx, near, far, func() error { return nil }) }

// join calls greet before it passes on anything from near. What far says meanwhile is not held up.
func join(ctx context.Context, near, far net.Conn, greet func() error) {
	hangUp := func() {
		near.Close()
		far.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	pass := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		half, canHalfClose := to.(interface{ CloseWrite() error })
		if err != nil || !canHalfClose || half.CloseWrite() != nil {
			hangUp()
		}
	}
	var passing sync.WaitGroup
	passing.Go(func() {
		if greet() != nil {
			hangUp()
			return
		}
		pass(far, near)
	})
	pass(near, far)
	passing.Wait()
}
