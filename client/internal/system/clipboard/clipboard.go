// Package clipboard reads an image from the system's clipboard, which a terminal cannot paste.
package clipboard

import (
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"runtime"
	"time"

	"github.com/agent-code/agent-code/client/internal/system/environ"
)

const (
	// patience is for a clipboard whose owner does not answer.
	patience = 5 * time.Second
	maxSize  = 64 << 20
)

// ErrNoImage is returned when the clipboard has none.
var ErrNoImage = errors.New("there is no image in the clipboard")

// reader is a program that prints the clipboard's image as a PNG.
type reader struct {
	program string
	args    []string
	// inHex says that it prints hex digits, after a tag that ends in "PNGf".
	inHex bool
}

const powerShellScript = `Add-Type -AssemblyName System.Windows.Forms
$image = [Windows.Forms.Clipboard]::GetImage()
if ($image) {
  $png = New-Object IO.MemoryStream
  $image.Save($png, [Drawing.Imaging.ImageFormat]::Png)
  $png.WriteTo([Console]::OpenStandardOutput())
}`

// readers lists those that could reach this session's clipboard, the best first.
func readers(env environ.Env) (all []reader) {
	if runtime.GOOS == "darwin" {
		all = append(all, reader{"osascript", []string{"-e", "the clipboard as «class PNGf»"}, true})
	}
	if runtime.GOOS == "windows" || env.Get("WSL_DISTRO_NAME") != "" {
		all = append(all, reader{program: "powershell.exe", args: []string{"-NoProfile", "-STA", "-Command", powerShellScript}})
	}
	if env.Get("WAYLAND_DISPLAY") != "" {
		all = append(all, reader{program: "wl-paste", args: []string{"--no-newline", "--type", "image/png"}})
	}
	if env.Get("DISPLAY") != "" {
		all = append(all, reader{program: "xclip", args: []string{"-selection", "clipboard", "-target", "image/png", "-out"}})
	}
	return all
}

// Image returns the clipboard's image, as a PNG.
func Image(ctx context.Context, env environ.Env) ([]byte, error) {
	all := readers(env)
	if len(all) == 0 {
		return nil, errors.New("this session has no clipboard, as over SSH; paste the path of an image file instead")
	}
	for _, r := range all {
		if path, err := env.LookPath(r.program); err == nil {
			return r.read(ctx, path, env)
		}
	}
	return nil, fmt.Errorf("reading the clipboard needs the program %s, which is not installed", all[0].program)
}

func (r reader) read(ctx context.Context, path string, env environ.Env) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := env.Command(ctx, path, r.args...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("the clipboard cannot be read: %w", err)
	}
	defer context.AfterFunc(ctx, func() { out.Close() })()
	data, _ := io.ReadAll(io.LimitReader(out, maxSize)) // What is cut short fails below.
	out.Close()
	// Each of these programs fails when the clipboard has no such type.
	failure := cmd.Wait()
	if r.inHex {
		_, digits, _ := bytes.Cut(data, []byte("PNGf"))
		data, _ = hex.DecodeString(string(bytes.TrimRight(digits, "»\n")))
	}
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the clipboard cannot be read: %s does not answer", r.program)
	case failure != nil || !bytes.HasPrefix(data, []byte("\x89PNG")):
		return nil, ErrNoImage
	}
	return data, nil
}
