package clipboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/agent-code/agent-code/client/internal/system/clipboard"
	"github.com/agent-code/agent-code/client/internal/system/environ"
)

func TestTheSessionsOwnProgramIsAsked(t *testing.T) {
	for _, test := range []struct{ session, program, script, want string }{
		{"WAYLAND_DISPLAY=w", "wl-paste", `printf '\211PNG %s' "$*"`, "PNG --no-newline --type image/png"},
		{"DISPLAY=:0", "xclip", `printf '\211PNG %s' "$*"`, "PNG -selection clipboard -target image/png -out"},
		{"DISPLAY=:0", "xclip", "echo some text", "no image"},
		{"DISPLAY=:0", "xclip", "exit 1", "no image"},
		{"DISPLAY=:0", "wl-paste", "", "needs the program xclip"},
		{"TERM=xterm", "xclip", "", "no clipboard"},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, test.program), []byte("#!/bin/sh\n"+test.script), 0o700); err != nil {
			t.Fatal(err)
		}
		data, err := clipboard.Image(t.Context(), environ.Of([]string{"PATH=" + dir, test.session}))
		if got := fmt.Sprint(string(data), err); !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
