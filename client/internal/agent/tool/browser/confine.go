package browser

import (
	"errors"
	"fmt"
	"os"

	"github.com/go-rod/rod/lib/proto"

	"github.com/agent-code/agent-code/client/internal/agent/tool"
	"github.com/agent-code/agent-code/client/internal/agent/tool/web"
	"github.com/agent-code/agent-code/client/internal/system/egress"
)

const maxUnreachable = 100

func (s *session) requestFailed(hostport string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if blocked, ok := errors.AsType[*egress.BlockedError](err); ok {
		s.noteLocked(web.Brief(blocked.Error(), 500))
	} else if len(s.unreachable) < maxUnreachable {
		s.unreachable[hostport] = err
	}
}

// fileRequested runs under mu.
func (s *session) fileRequested(e event) {
	if err := s.mayLoad(e.Request.URL, e.ResourceType == "Document"); err != nil {
		s.noteLocked("a file was blocked: " + web.Brief(err.Error(), 500))
		s.send("", proto.FetchFailRequest{RequestID: e.RequestID, ErrorReason: proto.NetworkErrorReasonAccessDenied})
		return
	}
	s.send("", proto.FetchContinueRequest{RequestID: e.RequestID})
}

func (s *session) mayLoad(address string, isDocument bool) error {
	target, err := web.ParseTarget(s.options.Root, address)
	if err != nil {
		return err
	}
	path := target.Need.Target
	if info, err := os.Stat(path); target.Need.Access != tool.Read || err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	allows := func(check func(string) bool) bool { return check == nil || check(path) }
	if isDocument && path == s.namedFile || allows(s.options.Readable) && (!isDocument || allows(s.options.Showable)) {
		return nil
	}
	return fmt.Errorf("%s may hold secrets", path)
}
