package podman

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"

	"github.com/agent-code/agent-code/client/internal/system/sandbox/internal/tether"
)

func (a *api) attach(ctx context.Context, container, finally string) (*tether.Tether, error) {
	return tether.Attach(ctx, tether.Options{
		Open: func(ctx context.Context, args []string) (tether.Stream, error) { return a.exec(ctx, container, args) },
		Lost: errors.New("the sandbox's container was stopped or removed while the command ran; " +
			"the next command starts it again, but added packages may be gone"),
		KillStrays: true, Finally: finally,
	})
}

// exec is safe from the bindings' retries: until it is sent its program, the shell that it starts does nothing,
// and of two helpers one is not let in.
func (a *api) exec(ctx context.Context, container string, args []string) (tether.Stream, error) {
	var created struct{ ID string }
	err := a.call(ctx, http.MethodPost, "/containers/%s/exec", container, nil,
		object{"Cmd": args, "AttachStdin": true, "AttachStdout": true, "AttachStderr": true}, &created)
	if err != nil {
		return nil, err
	}
	response, err := a.request(ctx, http.MethodPost, "/exec/%s/start", created.ID, nil, object{},
		http.Header{"Connection": {"Upgrade"}, "Upgrade": {"tcp"}})
	if err != nil {
		return nil, err
	}
	connection, ok := response.Body.(duplex)
	if !ok {
		response.Body.Close()
		return nil, errors.New("the service did not attach to the command; use Podman 4.3 or newer")
	}
	return stream{connection}, nil
}

type duplex interface {
	io.ReadWriteCloser
	CloseWrite() error
}

type stream struct{ duplex }

// Copy splits Podman's frames, each of which names its output and its length.
func (s stream) Copy(stdout, stderr io.Writer) {
	var header [8]byte
	for {
		if _, err := io.ReadFull(s, header[:]); err != nil {
			return
		}
		to := stderr
		if header[0] == 1 {
			to = stdout
		}
		if _, err := io.CopyN(to, s, int64(binary.BigEndian.Uint32(header[4:]))); err != nil {
			return
		}
	}
}
